import gzip
import json
import sqlite3
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import pytest

import firsthand
from firsthand.store import connection
from firsthand.store.schema import FORMAT_VERSION

FIXTURES = Path(__file__).with_name("fixtures")


def stored(version, folder):
    """Each was written by the code of its day, from the rendered scene, with its export beside it."""
    path = unpacked(f"format-{version}", folder)
    return path, json.loads((FIXTURES / f"format-{version}.json").read_text())


def assert_rows(memory, expected):
    memory.export(file := memory.path.with_suffix(".json"))
    now = json.loads(file.read_text())
    for table, rows in expected.items():
        assert [{name: row[name] for name in then} for row, then in zip(now[table], rows, strict=True)] == rows


def assert_whole(memory, expected):
    assert_rows(memory, expected)
    assert all(memory.object_picture(one["id"]) for one in expected["objects"])


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_opens_whole_and_can_be_corrected(version, tmp_path):
    path, expected = stored(version, tmp_path)
    assert_whole(memory := firsthand.open(path), expected)
    memory.rename("new name", object=1)
    memory.rebuild()
    assert memory.ask("when", object="new name").results


def test_an_older_file_that_cannot_be_written_is_read_from_a_copy(tmp_path, monkeypatch):
    path, expected = stored(1, tmp_path)
    before, connect = path.read_bytes(), sqlite3.connect

    def read_only(name, *rest, **options):  # file permissions do not bind root
        return connect(name.replace("mode=rw", "mode=ro"), *rest, **options)

    monkeypatch.setattr(connection.sqlite3, "connect", read_only)
    assert_whole(firsthand.open(path), expected)
    assert path.read_bytes() == before


def unpacked(name, folder):
    path = folder / "old.firsthand"
    path.write_bytes(gzip.decompress((FIXTURES / f"{name}.firsthand.gz").read_bytes()))
    return path


def states_of_the_corrected():
    """The exports by 0.3.0 of one memory, before and after each of 13 corrections."""
    return json.loads(gzip.decompress((FIXTURES / "corrected-2.json.gz").read_bytes()))


@pytest.mark.parametrize("settings", [None, firsthand.Settings(hindsight=False)])
def test_the_corrections_of_format_2_can_each_be_undone(tmp_path, settings):
    memory = firsthand.open(unpacked("corrected-2", tmp_path))
    memory.rebuild(settings)
    for expected in reversed(states_of_the_corrected()):
        assert_rows(memory, expected)
        memory.undo()


def test_corrections_of_format_2_that_its_settings_hid_come_back(tmp_path):
    def named_holds(timeline):
        names = {thing["id"]: thing["name"] for thing in timeline["objects"]}
        return [(hold["recording"], hold["start_s"], names[hold["object"]]) for hold in timeline["interactions"]]

    memory = firsthand.open(unpacked("dormant-2", tmp_path))
    memory.rebuild(firsthand.Settings())
    assert named_holds(asdict(memory.timeline())) == named_holds(states_of_the_corrected()[-1])


def test_an_upgrade_marks_the_holds_that_the_recording_cut_off(tmp_path):
    first, second, *_ = firsthand.open(unpacked("corrected-2", tmp_path)).interactions()
    assert (first.start_s, first.start_seen, second.start_seen) == (0, False, True)


def test_a_damaged_correction_of_format_2_stops_only_its_undo(tmp_path):
    path = unpacked("corrected-2", tmp_path)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE corrections SET steps = '[{}]', undo = '[[1'")
    memory = firsthand.open(path)
    assert_rows(memory, states_of_the_corrected()[-1])
    with pytest.raises(firsthand.MemoryFileError, match="damaged"):
        memory.undo()


def test_an_upgrade_gives_confidences_and_times_out_of_view(tmp_path):
    path = unpacked("corrected-2", tmp_path)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE observations SET hands = x'' WHERE recording = 1 AND time_s >= 2 AND time_s < 4")
    memory = firsthand.open(path)
    confidences = [hold.confidence for hold in memory.interactions()]
    assert 1 in confidences and len(set(confidences)) > 2
    upgraded = memory.timeline().out_of_view
    assert [(absence.hand, absence.start_s, absence.end_s) for absence in upgraded] == [("left", 2, 4), ("right", 2, 4)]

    while memory.undo():
        pass
    assert all(0 < hold.confidence < 1 for hold in memory.interactions())
    memory.rebuild()
    assert memory.timeline().out_of_view == upgraded


def test_what_a_user_drew_in_format_2_is_checked(tmp_path):
    def times(timeline, only_checked=False):
        spans = timeline.interactions + timeline.visits
        return {(getattr(span, "hand", ""), span.start_s, span.end_s) for span in spans if span.checked >= only_checked}

    memory = firsthand.open(unpacked("corrected-2", tmp_path))
    corrected = memory.timeline()
    while memory.undo():
        pass
    drawn = times(corrected) - times(memory.timeline())
    checked = times(corrected, only_checked=True)
    assert {time for time in drawn if time[0]} <= checked <= drawn
    assert checked
    assert not times(memory.timeline(), only_checked=True)
