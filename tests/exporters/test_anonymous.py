import csv
import shutil
from datetime import date

import pytest

import firsthand
from firsthand.exporters.registry import FORMATS


@pytest.mark.parametrize("format", FORMATS.values(), ids=FORMATS)
def test_no_format_tells_who_or_when(study, tmp_path, format):
    memory = firsthand.open(shutil.copy(study, tmp_path / "jane-doe.firsthand"))
    memory.check(recording=2, start_s=1.5, end_s=2, coder="jane")
    folder = tmp_path / "out"
    folder.mkdir()
    output = folder if format.folder or format.one_recording else folder / f"shared{format.suffix}"
    if format.writes_video:
        with pytest.raises(firsthand.SettingError, match="cannot be anonymous"):
            memory.export(output, format.name, object=1, anonymous=True)
        assert not list(folder.iterdir())
        return

    memory.export(output, format.name, anonymous=True)
    private = ["jane", "day 1", "day%20", "day 2", ".mp4", "2.mov", "2026-05", "14:00", str(date.today())]
    private += [study.parent.name, tmp_path.name, "image/jpeg", "file:/"]
    private += [part.fingerprint for recording in memory.recordings() for part in recording.parts]
    written = [path for path in folder.rglob("*") if path.is_file()]
    assert written
    for path in written:
        content = str(path.relative_to(folder)).encode() + path.read_bytes()
        assert not [word for word in private if word.encode() in content]


def test_the_commands_keep_the_coding_itself(study, tmp_path, run):
    tables = []
    for name, options in (("plain.csv", []), ("shared.csv", ["--anonymous"])):
        assert not run("export", study, "-o", tmp_path / name, *options).exit_code
        tables.append(list(csv.DictReader((tmp_path / name).read_text("utf-8-sig").splitlines())))
    for plain, shared in zip(*tables, strict=True):
        assert {key for key in plain if plain[key] != shared[key]} == {"started_at", "ended_at", "recording_name"}

    assert not run("report", study, "-o", tmp_path / "page.html", "--anonymous").exit_code
    assert "recording-2" in (tmp_path / "page.html").read_text("utf-8")
