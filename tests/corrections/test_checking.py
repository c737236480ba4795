import csv
import json

import pytest
from support import kitchen, memory_of

from firsthand import CheckedTime, SettingError, Settings


@pytest.fixture
def memory(tmp_path):
    return memory_of(tmp_path / "m", kitchen())


def checked_ids(spans):
    return [span.id for span in spans if span.checked]


def test_a_check_keeps_its_coder_and_is_undone(memory):
    before = memory.timeline()
    hold = before.interactions[0]
    memory.check(interactions=[hold.id], coder="Ana")
    assert checked_ids(memory.interactions()) == [hold.id]
    assert memory.timeline().checked_time == [CheckedTime(1, hold.start_s, hold.end_s, hold.hand, "Ana")]
    assert memory.undo() == "Check 1 span (Ana)"
    assert memory.timeline() == before


def test_what_is_drawn_is_checked_but_not_the_neighbour_that_made_room(memory):
    first, second, *_ = memory.visits()
    memory.adjust(visit=first.id, end_s=second.start_s + 1)
    assert checked_ids(memory.visits()) == [first.id]


def test_checked_empty_time_stays_empty(memory):
    usual = memory.settings()
    memory.rebuild(Settings(object_score=1))
    memory.check(recording=1, end_s=15, tracks="right")
    memory.rebuild(usual)
    assert [hold.start_s for hold in memory.interactions(hand="right")] == [15]
    assert memory.interactions(hand="left")[0].start_s < 15


@pytest.mark.parametrize(
    "arguments",
    [{}, {"interactions": [1], "recording": 1}, {"visits": [1], "end_s": 3}, {"recording": 1, "tracks": "x"}],
)
def test_a_wrong_call_is_refused(memory, arguments):
    with pytest.raises(SettingError):
        memory.check(**arguments)


def test_exports_tell_checked_from_unchecked(memory, tmp_path):
    memory.check(recording=1, end_s=3, tracks="right")
    for name in ("m.json", "m.eaf", "m.boris"):
        memory.export(tmp_path / name)
    holds = json.loads((tmp_path / "m.json").read_text())["interactions"]
    assert [hold["checked"] for hold in holds] == memory.tables()["interactions"]["checked"] == [True, *[False] * 3]
    assert "right hand checked" in (tmp_path / "m.eaf").read_text()
    assert "right hand checked" in (tmp_path / "m.boris").read_text()


def test_the_report_can_be_limited_to_the_checked(memory, tmp_path):
    memory.check(recording=1, end_s=18)
    memory.export(tmp_path / "report.html", checked=True)
    rows = csv.DictReader((tmp_path / "report.csv").read_text().splitlines())
    left = next(row for row in rows if (row["measure"], row["name"]) == ("hand", "left"))
    assert (left["count"], left["checked"], float(left["seen_s"])) == ("1", "1", pytest.approx(18, abs=1))
    assert "only what was checked" in (tmp_path / "report.html").read_text()


def test_forgetting_a_time_leaves_the_rest_checked(memory):
    memory.check(recording=1, tracks="left")
    memory.forget(1, 10, 14)
    assert [(time.start_s, time.end_s) for time in memory.timeline().checked_time] == [(0, 10), (14, 30)]
    memory.undo()
    assert not memory.timeline().checked_time
