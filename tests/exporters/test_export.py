import json
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import av
import numpy as np
import pandas
import pytest
from support import ROOT, greys, write_video

from firsthand import InputError, OutputError, SettingError
from firsthand.exporters.export import export
from firsthand.exporters.registry import FORMATS
from firsthand.perception.drawing import COLOURS
from firsthand.store.schema import migrate


def pictures(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="rgb24").astype(int) for frame in container.decode(video=0)]


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_the_annotated_video_has_boxes_between_the_samples(study, tmp_path):
    steps = []
    export(study, tmp_path / "a.mp4", recording=1, progress=steps.append)
    frames = pictures(tmp_path / "a.mp4")

    def columns(number, hand):
        return np.flatnonzero(np.abs(frames[number][120] - COLOURS[hand][0]).max(axis=1) < 60)

    assert len(frames) == 34 and (steps[-1].done_s, steps[-1].total_s) == (4, 4)
    assert not columns(4, "left").size and not columns(21, "left").size
    assert columns(9, "left")[[0, -1]] == pytest.approx([0.09 * 320, 0.34 * 320], abs=2)
    assert columns(31, "right")[[0, -1]] == pytest.approx([0.31 * 320, 0.56 * 320], abs=2)


def test_clips_join_both_hands_and_cover_every_recording(study, tmp_path):
    *clips, listing = export(study, tmp_path / "new" / "clips", object="<B>=1+1")
    listed = pandas.read_csv(listing)
    assert listed[["recording", "start_s", "end_s", "hands"]].values.tolist() == [
        [1, 0.5, 2.5, "left; right"],
        [2, 0.0, 1.0, "right"],
    ]
    assert listed.file.tolist() == [clip.name for clip in clips] and clips[0].name.startswith("_b_=1+1_day 1")
    assert [round(frame.mean() / 5) for frame in pictures(clips[0])] == pytest.approx(range(5, 25), abs=1)


def test_a_recording_and_an_object_narrow_an_export(run, study, tmp_path):
    result = run("export", study, "-o", tmp_path / "a.json", "--recording", "day 2", "--object", "1")
    assert (result.exit_code, result.stdout) == (0, "")
    document = json.loads((tmp_path / "a.json").read_text("utf-8"))
    assert {absence["recording"] for absence in document.pop("out_of_view")} <= {2}
    assert document.pop("checked_time") == []
    ids = {name: [row["id"] for row in rows] for name, rows in document.items()}
    assert ids == {"recordings": [2], "interactions": [5], "visits": [3], "objects": [1], "places": [2], "actions": []}


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.eaf", {}, "has 2; choose one with --recording"),
        ("a.docx", {}, "cannot export as 'docx'; the formats are csv, json"),
        ("a", {}, "give --format"),
        ("a", {"format": "clips"}, "--object"),
        ("a.mp4", {"format": "clips", "object": 1}, "writes a folder"),
        ("a.html", {"object": 1}, "all objects"),
        ("a.csv", {"object": "<b>=1+2"}, "nearest are '<b>=1\\+1'"),
        ("a.csv", {"recording": 3}, "no recording 3"),
    ],
)
def test_a_wrong_call_is_explained_and_writes_nothing(study, tmp_path, name, options, cause):
    with pytest.raises(SettingError, match=cause):
        export(study, tmp_path / name, **options)
    assert not contents(tmp_path)


@pytest.mark.parametrize("name", ["old", "new/deeper"])
def test_an_interrupted_export_changes_nothing(study, tmp_path, name):
    def interrupt(step):
        if "day 2" in step.files[0]:
            raise KeyboardInterrupt

    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "day 1.mp4").write_text("earlier", "utf-8")
    before = contents(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        export(study, tmp_path / name, "mp4", overwrite=True, progress=interrupt)
    assert contents(tmp_path) == before


def test_only_a_video_that_was_exported_is_replaced(study, tmp_path):
    others = [write_video(tmp_path / name, greys(20)) for name in ("a.mp4", "a.mkv", "a.ts", "a.h264")]
    before = contents(study.parent) | contents(tmp_path)
    for target in (study, study.parent, study.with_name("day 1.mp4"), *others):
        with pytest.raises(OutputError, match="not overwritten"):
            export(study, target, "mp4", recording=1 if target.is_dir() else 2)
    assert contents(study.parent) | contents(tmp_path) == before
    for recording in (1, 2):
        export(study, tmp_path / "b.mp4", recording=recording)
    assert len(pictures(tmp_path / "b.mp4")) == 20


@pytest.mark.parametrize("name", FORMATS)
def test_a_missing_video_stops_only_the_formats_that_need_it(study, tmp_path, name):
    memory = shutil.copy(study, tmp_path)
    format = FORMATS[name]
    with closing(sqlite3.connect(memory)) as database, database:
        database.execute("UPDATE files SET path = ? WHERE recording = 2", [json.dumps(f"{tmp_path}/gone\udce9\n.mp4")])
    call = tmp_path / study.name, tmp_path / "out", name
    if format.needs_video:
        with pytest.raises(InputError, match="NEW_PATH"):
            export(*call, object=1)
        assert list(contents(tmp_path)) == [call[0]]
    else:
        assert all(file.read_text("utf-8") for file in export(*call))


@pytest.mark.parametrize("name", [name for name, format in FORMATS.items() if format.file and not format.one_recording])
def test_an_empty_memory_can_be_exported(tmp_path, name):
    with closing(sqlite3.connect(tmp_path / "empty")) as database, database:
        migrate(database)
    assert all(file.read_text("utf-8") for file in export(tmp_path / "empty", tmp_path / "out", name))


def test_no_export_loads_torch(study, tmp_path):
    code = f"""import sys, pathlib
from firsthand.exporters.export import export
export(pathlib.Path({str(study)!r}), pathlib.Path("a.html"))
assert "av" not in sys.modules
export(pathlib.Path({str(study)!r}), pathlib.Path("a.mp4"), recording=2)
assert "torch" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True, cwd=tmp_path)


def test_the_manual_lists_each_format_as_it_is():
    manual = (ROOT / "docs" / "guides" / "exports.md").read_text("utf-8")
    for name, format in FORMATS.items():
        (row,) = re.findall(rf"^\| `{name}` \| (.*)$", manual, re.MULTILINE)
        assert (format.suffix or "A folder") in row and row.endswith("Yes |") == format.needs_video


@pytest.mark.parametrize("name", [name for name, format in FORMATS.items() if format.file and name != "mp4"])
def test_a_days_coding_survives_the_next_export(run, study, tmp_path, name):
    output = tmp_path / f"a{FORMATS[name].suffix}"
    command = ["report"] if name == "report" else ["export", "--format", name]
    command += [study, "-o", output, "--recording", "2"]
    assert [run(*command).exit_code for _ in range(2)] == [0, 0]

    output.write_bytes(output.read_bytes() + b"coded")
    before = contents(tmp_path)
    refused = run(*command)
    assert refused.exit_code == 1 and "has changed" in refused.stderr
    assert contents(tmp_path) == before

    assert run(*command, "--overwrite").exit_code == 0
    assert not output.read_bytes().endswith(b"coded")


@pytest.mark.parametrize("name", ["report", "label-studio"])
@pytest.mark.parametrize("overwrite", [False, True])
def test_an_edited_companion_is_left_alone(study, tmp_path, name, overwrite):
    output, companion = export(study, tmp_path / f"a{FORMATS[name].suffix}", name)
    edited = companion.read_bytes() + b"my notes"
    companion.write_bytes(edited)
    for _ in range(2):
        assert export(study, output, name, overwrite=overwrite)[1].name == f"a.{name}{companion.suffix}"
    assert companion.read_bytes() == edited


def test_a_csv_beyond_ascii_tells_excel_that_it_is_utf8(study, tmp_path):
    assert export(study, tmp_path / "plain.csv")[0].read_bytes().startswith(b"kind,")
    memory = Path(shutil.copy(study, tmp_path))
    with closing(sqlite3.connect(memory)) as database, database:
        database.execute("UPDATE objects SET name = 'Löffel' WHERE id = 2")
    for _ in range(2):
        (spans,) = export(memory, tmp_path / "a.csv")
        _, figures = export(memory, tmp_path / "b.html")
    assert figures.name == "b.csv"
    for file, first_column, column in ((spans, "kind", "object_name"), (figures, "scope", "name")):
        table = pandas.read_csv(file)
        assert file.read_bytes().startswith(b"\xef\xbb\xbf")
        assert table.columns[0] == first_column and "Löffel" in set(table[column])


def test_what_was_not_seen_reaches_the_json_the_csv_and_the_report(study, tmp_path):
    memory = Path(shutil.copy(study, tmp_path))
    with closing(sqlite3.connect(memory)) as database, database:
        database.execute("UPDATE interactions SET start_seen = 1, end_seen = id != 5")
        database.execute("INSERT INTO gaps (recording, start_s, end_s) VALUES (2, 1.5, 2.0)")
    files = [export(memory, tmp_path / name, recording=2)[-1] for name in ("a.json", "b.csv", "c.html")]

    document = json.loads(files[0].read_text("utf-8"))
    assert document["recordings"][0]["gaps"] == [[1.5, 2.0]]
    assert [(hold["start_seen"], hold["end_seen"]) for hold in document["interactions"]] == [
        (True, False),
        (True, True),
    ]
    assert pandas.read_csv(files[1]).query("kind == 'interaction'").end_seen.tolist() == [False, True]
    figures = pandas.read_csv(files[2]).query("scope == 'overall'").set_index("name")
    assert figures.loc["right", ["seen_s", "cut_off", "per_hour"]].tolist() == [1.5, 1, 4800]
    assert figures.loc["neither", "share"] == pytest.approx(1 / 3, abs=1e-3)
