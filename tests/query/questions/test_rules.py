import pytest
from support import memory_of, random_observations


def result_fields(answer, *fields):
    return [tuple(getattr(result, field) for field in fields) for result in answer.results]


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
    assert result_fields(small_memory.ask(question, **arguments), *fields.split()) == expected


def test_a_hand_over_is_not_a_putting_down(small_memory):
    small_memory.add(1, 9.5, 20, hand="left", to=1)
    assert result_fields(small_memory.ask("left", object=1), "start_s", "end_s", "place") == [(0, 20, 3), (25, 28, 3)]
    totals = small_memory.ask("where", object=1).totals
    assert [(total.id, total.seconds) for total in totals] == [(2, 14), (3, 5), (1, 4)]


def test_a_thing_taken_on_arriving_is_taken_there(small_memory):
    small_memory.adjust(interaction=2, start_s=4, end_s=18)
    assert [small_memory.ask(edge, object=2).results[0].place for edge in ("taken", "left")] == [2, 2]


def test_a_place_that_is_not_known_is_not_guessed(small_memory):
    small_memory.delete(place=2)
    assert result_fields(small_memory.ask("left", object=1), "place") == [(None,), (3,)]


@pytest.mark.parametrize("seed", range(5))
def test_overlaps_agree_with_comparing_every_pair(tmp_path, seed):
    memory = memory_of(tmp_path / "m", random_observations(seed), random_observations(seed + 50))
    interactions = memory.interactions()
    visits = memory.visits()

    def overlap(first, second):
        return first.recording == second.recording and first.start_s < second.end_s and second.start_s < first.end_s

    for object in memory.objects():
        holds = [hold for hold in interactions if hold.object == object.id]
        other_holds = [hold for hold in interactions if hold.object != object.id]
        pairs = [(hold.id, visit.id) for hold in holds for visit in visits if overlap(hold, visit)]
        assert sorted(result_fields(memory.ask("where", object=object.id), "interaction", "visit")) == sorted(pairs)
        others = {(other.id,) for hold in holds for other in other_holds if overlap(hold, other)}
        assert set(result_fields(memory.ask("with", object=object.id), "interaction")) == others


def test_before_is_what_was_let_go_last(small_memory):
    small_memory.add(1, 1, 2, hand="right", to=2)  # taken later than object 1, and let go earlier
    assert result_fields(small_memory.ask("before", object=3), "object") == [(1,)]


@pytest.mark.parametrize("seed", range(5))
def test_neighbours_agree_with_comparing_every_pair(tmp_path, seed):
    memory = memory_of(tmp_path / "m", random_observations(seed))
    holds = memory.interactions()
    for object in memory.objects():
        ends_before = set()
        starts_after = set()
        for use in memory.interactions(object=object.id):
            others = [hold for hold in holds if hold.hand == use.hand and hold.object != use.object]
            ends = [hold.end_s for hold in others if hold.start_s < use.start_s and hold.end_s < use.end_s]
            starts = [hold.start_s for hold in others if hold.start_s > use.start_s and hold.end_s > use.end_s]
            if ends:
                ends_before.add((use.hand, max(ends)))
            if starts:
                starts_after.add((use.hand, min(starts)))
        assert set(result_fields(memory.ask("before", object=object.id), "hand", "end_s")) == ends_before
        assert set(result_fields(memory.ask("after", object=object.id), "hand", "start_s")) == starts_after


def test_last_left_is_what_ended_last_where_recordings_overlap(study):
    study.set_start(1, "2026-05-01 09:00:00Z")
    study.set_start(2, "2026-05-01 09:00:05Z")
    study.delete(interaction=study.interactions(recording=2, object=1)[-1].id)
    assert result_fields(study.ask("last-left", object=1), "recording", "end_s") == [(1, 28)]


@pytest.mark.parametrize("subject", [{"object": "mug"}, {"text": "mug"}])
@pytest.mark.parametrize("seed", range(3))
def test_a_thing_with_several_ids_is_answered_as_if_they_were_merged(tmp_path, seed, subject):
    memory = memory_of(tmp_path / "m", random_observations(seed))
    memory.rename("mug", object=1)
    memory.rename("Mug", object=2)
    questions = ["left", "last-left", "taken", "after", "before"]
    fields = ("start_s", "end_s", "place")
    apart = [result_fields(memory.ask(question, **subject), *fields) for question in questions]
    assert {result.object for result in memory.ask("when", **subject).results} == {1, 2}
    assert not {result.object for result in memory.ask("with", **subject).results} & {1, 2}
    memory.merge(objects=[1, 2])
    merged = [result_fields(memory.ask(question, object=1), *fields) for question in questions]
    assert list(map(set, apart)) == list(map(set, merged))


@pytest.mark.parametrize(
    ("question", "place", "expected"),
    [("when", 2, [(0, 2)]), ("taken", 2, []), ("left", 2, [(0, 2)]), ("last-left", 2, [(0, 2)]), ("with", 3, [])],
)
def test_a_place_narrows_a_question_about_an_object(small_memory, question, place, expected):
    assert result_fields(small_memory.ask(question, object=1, place=place), "start_s", "place") == expected


def test_after_and_before_take_an_action(small_memory):
    for start_s, end_s, label in [(0, 5, "carry"), (5, 12, "mix"), (12, 14, "wait"), (24, 29, "carry")]:
        small_memory.add_action(1, start_s, end_s, label)
    fields = ("start_s", "object", "action")
    assert result_fields(small_memory.ask("after", action="carry"), *fields) == [(6, 2, "mix")]
    assert result_fields(small_memory.ask("after", action="mix"), *fields) == [(12, None, "wait"), (15, 3, None)]
    assert result_fields(small_memory.ask("before", action="wait", hand="right"), *fields) == [(0, 1, "mix")]
    assert result_fields(small_memory.ask("before", action="carry", at=0), *fields) == []
