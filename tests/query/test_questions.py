import json
from datetime import UTC, date, datetime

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
