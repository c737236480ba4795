import json
import sqlite3
import time
from contextlib import closing
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
from support import kitchen, memory_of, random_observations

from firsthand import SettingError


def told(answer, *fields):
    return [tuple(getattr(one, field) for field in fields) for one in answer.results]


@pytest.mark.parametrize(
    ("question", "arguments", "fields", "expected"),
    [
        ("sequence", {}, "start_s object", [(0, 1), (6, 2), (15, 3), (25, 1)]),
        ("sequence", {"hand": "left"}, "start_s object", [(6, 2), (25, 1)]),
        ("after", {"object": 1}, "hand object", [("right", 3)]),
        ("after", {"object": 1, "at": 20}, "object", []),
        ("after", {"object": 3, "hand": "left"}, "hand object", [("left", 1)]),
        ("before", {"object": 1}, "hand object", [("left", 2)]),
        ("before", {"object": 1, "at": "0:00"}, "object", []),
        ("before", {"object": 1, "at": 0, "hand": "left"}, "object", [(2,)]),
        ("taken", {"object": 1}, "start_s place", [(0, 1), (25, 3)]),
        ("left", {"object": 1}, "end_s place", [(10, 2), (28, 3)]),
        ("last-left", {"object": 1}, "end_s place", [(28, 3)]),
        ("with", {"object": 1}, "start_s end_s object", [(6, 10, 2)]),
        ("where", {"object": 1}, "start_s end_s place", [(0, 4, 1), (4, 10, 2), (25, 28, 3)]),
        ("when", {"object": 1}, "start_s end_s hand", [(0, 10, "right"), (25, 28, "left")]),
        ("when", {"place": 2}, "start_s end_s", [(4, 18)]),
        ("visited", {"place": "Place 3"}, "start_s end_s", [(18, 30)]),
        ("used-at", {"place": 2}, "start_s object", [(4, 1), (6, 2), (15, 3)]),
        ("at", {"at": 7}, "hand object place", [("right", 1, 2), ("left", 2, 2), (None, None, 2)]),
        ("at", {"at": 10, "hand": "right"}, "object place", [(None, 2)]),
    ],
)
def test_each_question(small_memory, question, arguments, fields, expected):
    assert told(small_memory.ask(question, **arguments), *fields.split()) == expected


def test_a_hand_over_is_not_a_putting_down(small_memory):
    small_memory.add(1, 9.5, 20, hand="left", to=1)
    assert told(small_memory.ask("left", object=1), "start_s", "end_s", "place") == [(0, 20, 3), (25, 28, 3)]
    assert [(one.id, one.seconds) for one in small_memory.ask("where", object=1).totals] == [(2, 14), (3, 5), (1, 4)]


def test_a_thing_taken_on_arriving_is_taken_there(small_memory):
    small_memory.adjust(interaction=2, start_s=4, end_s=18)
    assert [small_memory.ask(edge, object=2).results[0].place for edge in ("taken", "left")] == [2, 2]


def test_a_place_that_is_not_known_is_not_guessed(small_memory):
    small_memory.delete(place=2)
    assert told(small_memory.ask("left", object=1), "place") == [(None,), (3,)]


@pytest.mark.parametrize("seed", range(5))
def test_overlaps_agree_with_comparing_every_pair(tmp_path, seed):
    memory = memory_of(tmp_path / "m", random_observations(seed), random_observations(seed + 50))
    interactions, visits = memory.interactions(), memory.visits()

    def overlap(a, b):
        return a.recording == b.recording and a.start_s < b.end_s and b.start_s < a.end_s

    for object in memory.objects():
        own = [one for one in interactions if one.object == object.id]
        pairs = [(a.id, b.id) for a in own for b in visits if overlap(a, b)]
        assert sorted(told(memory.ask("where", object=object.id), "interaction", "visit")) == sorted(pairs)
        others = {(b.id,) for a in own for b in interactions if overlap(a, b) and b.object != object.id}
        assert set(told(memory.ask("with", object=object.id), "interaction")) == others


@pytest.fixture
def study(tmp_path):
    started = [datetime(2026, 5, 2, 23, 59, 40, tzinfo=UTC), datetime(2026, 5, 1, 9, 0, tzinfo=UTC)]
    memory = memory_of(tmp_path / "m", kitchen(), kitchen(), started=started)
    memory.set_tags(1, ["participant=P01", "night"])
    memory.set_tags("VIDEO2", ["participant=P02"])
    return memory


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        ({}, [(2, 0), (2, 25), (1, 0), (1, 25)]),
        ({"recording": "video1.mp4"}, [(1, 0), (1, 25)]),
        ({"tag": "p02"}, [(2, 0), (2, 25)]),
        ({"tag": ["participant=P02", "night"]}, []),
        ({"date": date(2026, 5, 3)}, [(1, 25)]),
        ({"date": "..2026-05-02"}, [(2, 0), (2, 25), (1, 0)]),
    ],
)
def test_recordings_go_by_the_wall_clock_and_can_be_filtered(study, scope, expected):
    assert told(study.ask("when", object=1, **scope), "recording", "start_s") == expected


def test_a_time_of_day_finds_its_recording(study):
    (last,) = study.ask("last-left", object=1).results
    assert last.ended_at == datetime(2026, 5, 3, 0, 0, 8, tzinfo=UTC)
    assert told(study.ask("at", at="2026-05-01 09:00:16"), "recording", "object") == [(2, 3), (2, None)]
    study.set_start(2, "2026-06-01 10:00")
    assert study.ask("last-left", object=1).results[0].ended_at == datetime(2026, 6, 1, 10, 0, 28)


@pytest.mark.parametrize(
    ("question", "arguments", "cause"),
    [
        ("when", {"object": "red mog"}, "nearest are 'Red Mug', 'knife'"),
        ("when", {"object": 99}, "no object 99"),
        ("when", {"object": 10**30}, "no object 1000"),
        ("when", {}, "needs one subject"),
        ("with", {"place": 1}, "needs one subject: object or image or text"),
        ("wher", {"object": 1}, "'where'"),
        ("at", {"at": 5}, "which recording"),
        ("at", {"at": 500, "recording": 1}, "outside recording 1"),
        ("at", {"at": "soon"}, "not a time"),
        ("at", {"at": "9" * 400 + ":00", "recording": 1}, "not a time"),
        ("at", {"at": "1e400", "recording": 1}, "a time must be"),
        ("at", {"at": 10**400, "recording": 1}, "a time must be"),
        ("at", {"at": "0001-01-01 00:00"}, "the year must be"),
        ("when", {"object": 1, "tag": "P03"}, "participant=P0"),
        ("when", {"object": 1, "date": "5/1/26"}, "not a day"),
        ("when", {"object": 1, "recording": "vid"}, "video1.mp4"),
    ],
)
def test_a_wrong_question_says_why(study, question, arguments, cause):
    study.rename("Red Mug", object=1)
    study.rename("knife", object=2)
    with pytest.raises(SettingError, match=cause):
        study.ask(question, **arguments)


def test_the_command_prints_a_table_or_json_with_pictures(run, own_memory, tmp_path):
    own_memory.rename("\u202e<b>=1+1", object=1)
    assert "\\u202e<b>=1+1" in run("ask", own_memory.path, "when", "--object", 1).stdout
    printed = run("ask", own_memory.path, "left", "--object", 1, "--json", "--pictures", tmp_path / "p")
    answer = json.loads(printed.stdout)
    assert answer["match"]["object"] == 1 and {"recording", "start_s", "end_s"} < set(answer["results"][0])
    with open(answer["results"][0]["picture"], "rb") as file:  # noqa: PTH123
        assert file.read() == own_memory.ask("left", object=1).results[0].picture()


def test_a_picture_that_was_edited_is_replaced_only_on_request(run, own_memory, tmp_path):
    command = ["ask", own_memory.path, "last-left", "--object", 1, "--json", "--pictures", tmp_path / "p"]
    file = Path(json.loads(run(*command).stdout)["results"][0]["picture"])
    picture = file.read_bytes()
    assert run(*command).exit_code == 0
    file.write_bytes(b"with an arrow drawn on it")
    assert "--overwrite" in run(*command).stderr and file.read_bytes() != picture
    assert run(*command, "--overwrite").exit_code == 0 and file.read_bytes() == picture


def test_a_match_and_a_total_have_the_fields_of_their_json(small_memory):
    answer = small_memory.ask("where", object=1)
    assert (answer.match.object, answer.match.place, answer.totals[0].place) == (1, None, 2)
    assert small_memory.ask("visited", place=3).match.place == 3


def test_before_is_what_was_let_go_last(small_memory):
    small_memory.add(1, 1, 2, hand="right", to=2)  # taken later than object 1, and let go earlier
    assert told(small_memory.ask("before", object=3), "object") == [(1,)]


@pytest.mark.parametrize("seed", range(5))
def test_neighbours_agree_with_comparing_every_pair(tmp_path, seed):
    memory = memory_of(tmp_path / "m", random_observations(seed))
    holds = memory.interactions()
    for object in memory.objects():
        ends_before, starts_after = set(), set()
        for use in memory.interactions(object=object.id):
            others = [hold for hold in holds if hold.hand == use.hand and hold.object != use.object]
            ends = [hold.end_s for hold in others if hold.start_s < use.start_s and hold.end_s < use.end_s]
            starts = [hold.start_s for hold in others if hold.start_s > use.start_s and hold.end_s > use.end_s]
            ends_before |= {(use.hand, max(ends))} if ends else set()
            starts_after |= {(use.hand, min(starts))} if starts else set()
        assert set(told(memory.ask("before", object=object.id), "hand", "end_s")) == ends_before
        assert set(told(memory.ask("after", object=object.id), "hand", "start_s")) == starts_after


def test_last_left_is_what_ended_last_where_recordings_overlap(study):
    study.set_start(1, "2026-05-01 09:00:00Z")
    study.set_start(2, "2026-05-01 09:00:05Z")
    study.delete(interaction=study.interactions(recording=2, object=1)[-1].id)
    assert told(study.ask("last-left", object=1), "recording", "end_s") == [(1, 28)]


def test_a_date_names_the_recordings_that_it_cannot_search(run, tmp_path):
    memory = memory_of(tmp_path / "m", kitchen(), kitchen(), started=[datetime(2026, 5, 1, 9, tzinfo=UTC)])
    assert memory.ask("sequence").undated_recordings == []
    assert memory.ask("sequence", date="2026-05-01", recording=1).undated_recordings == []
    assert memory.ask("at", at="2026-05-01 09:00:05").undated_recordings == [2]
    printed = run("ask", memory.path, "sequence", "--date", "2026-05-01", "--json")
    assert "recording 2" in printed.stderr and json.loads(printed.stdout)["undated_recordings"] == [2]


@pytest.fixture(params=["UTC0", "EAST-13", "WEST+11"])
def computer_zone(request):
    if not hasattr(time, "tzset"):
        pytest.skip("a process cannot change its time zone here")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(("start", "last"), [("2026-05-01 08:30", 2), ("2026-05-01 09:30", 1)])
def test_no_answer_depends_on_the_computers_zone(study, computer_zone, start, last):
    study.set_start(2, "2026-05-01 09:00+02:00")
    study.set_start(1, start)
    assert told(study.ask("last-left", object=1), "recording") == [(last,)]
    for at in (f"{start}:16", f"{start}:16+02:00"):
        assert told(study.ask("at", at=at), "recording", "object") == [(1, 3), (1, None)]


@pytest.mark.parametrize("start", ["9999-12-31T23:59:59", "0001-01-01T00:00:00", "0001-01-01T00:00:00+14:00"])
def test_an_absurd_year_is_refused_and_one_in_the_file_counts_as_no_date(run, study, start):
    refused = run("tag", study.path, 1, "--started", start)
    assert refused.exit_code == 2 and "the year must be" in refused.stderr

    with closing(sqlite3.connect(study.path)) as database, database:
        database.execute("UPDATE recordings SET started = ? WHERE id = 1", (start,))
    assert told(study.ask("when", object=1, recording=1), "started_at") == [(None,), (None,)]
    assert study.ask("last-left", object=1, date="2026-05-01").undated_recordings == [1]
    assert run("show", study.path, "--json").exit_code == 0
