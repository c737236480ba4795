import random
import sqlite3
from contextlib import closing, suppress

import pytest
from support import ONLINE, during, kitchen, memory_of, observations, random_correction, random_observations, thing

import firsthand
from firsthand import SettingError


def holds(memory):
    names = {one.id: one.name or one.id for one in memory.objects()}
    return [(one.start_s, one.end_s, one.hand, names[one.object]) for one in memory.interactions()]


def stays(memory):
    return [(one.start_s, one.end_s, one.place) for one in memory.visits()]


FOUND = [(0, 10, "right", 1), (6, 12, "left", 2), (15, 18, "right", 3), (25, 28, "left", 1)]
A, B, C, D = FOUND


@pytest.mark.parametrize(
    ("correct", "expected"),
    [
        (lambda m: m.rename(" red  mug ", object=1), [(*A[:3], "red mug"), B, C, (*D[:3], "red mug")]),
        (lambda m: m.merge(objects=[3, 2]), [A, (*B[:3], 3), C, D]),
        (lambda m: m.split(interactions=[4]), [A, B, C, (*D[:3], 4)]),
        (lambda m: m.split(interactions=[4], to=2), [A, B, C, (*D[:3], 2)]),
        (lambda m: m.delete(interaction=2), [A, C, D]),
        (lambda m: m.delete(object=1), [B, C]),
        (lambda m: m.add(1, 1, 3, hand="right", name="lid"), [A, (1, 3, "right", "lid"), B, C, D]),
        (lambda m: m.adjust(interaction=3, start_s=8, end_s=17), [A, B, (8, 17, "right", 3), D]),
        (lambda m: m.adjust(interaction=4, hand="right"), [A, B, C, (25, 28, "right", 1)]),
        (lambda m: m.cut(5, interaction=1), [(0, 5, "right", 1), (5, 10, "right", 1), B, C, D]),
    ],
)
def test_a_correction_survives_a_rebuild_and_can_still_be_undone(small_memory, correct, expected):
    before = small_memory.timeline()
    correct(small_memory)
    assert holds(small_memory) == expected
    small_memory.rebuild()
    assert holds(small_memory) == expected
    assert small_memory.undo()
    assert small_memory.timeline() == before and small_memory.undo() is None


def test_a_changed_span_keeps_its_id_and_gets_the_boxes_that_were_seen(small_memory):
    boxes = small_memory.interactions()[0].boxes
    small_memory.adjust(interaction=1, end_s=5)
    small_memory.adjust(interaction=1, end_s=11)
    assert (small_memory.interactions()[0].id, small_memory.interactions()[0].boxes) == (1, boxes)


def test_visits_give_way_to_each_other(small_memory):
    small_memory.adjust(visit=1, end_s=15)
    added = small_memory.add(1, 20, 22, to=1)
    assert [one.start_s for one in small_memory.visits() if one.id == added] == [20]
    assert stays(small_memory) == [(0, 15, 1), (15, 18, 2), (18, 20, 3), (20, 22, 1), (22, 30, 3)]


def test_corrections_outlast_settings_that_find_something_else_or_nothing(small_memory):
    small_memory.rename("mug", object=1)
    small_memory.rename("knife", object=3)
    small_memory.delete(interaction=2)
    corrected = holds(small_memory)
    small_memory.rebuild(ONLINE.changed(object_similarity=-1, seen_together_differ=False))  # all things are one
    assert holds(small_memory) == corrected
    small_memory.rebuild(ONLINE.changed(object_score=1))
    assert holds(small_memory) == [] and small_memory.objects() == []
    small_memory.rebuild(ONLINE)
    assert holds(small_memory) == corrected


def test_a_hold_that_a_user_added_is_not_doubled_when_the_fold_finds_it(tmp_path):
    memory = memory_of(tmp_path / "m", observations(during(3, right=[thing(0, score=0.6)]), during(3, right=[])))
    memory.add(1, 0, 3, hand="right", name="spoon")
    memory.rebuild(ONLINE.changed(object_score=0.5))
    assert holds(memory) == [(0, 3, "right", "spoon")]


def test_later_video_follows_a_merge_and_its_undoing(small_memory):
    small_memory.rename("pan", object=3)
    small_memory.merge(objects=[1, 2, 3])
    memory_of(small_memory.path, kitchen())
    assert [one[3] for one in holds(small_memory)] == ["pan"] * 8
    small_memory.undo()
    assert [one[3] for one in holds(small_memory)] == [1, 2, "pan", 1] * 2


@pytest.mark.parametrize(
    "give_lid",
    [
        lambda m: m.rename("lid", object=m.split(interactions=[2, 3])),
        lambda m: (m.rename("lid", object=2), m.split(interactions=[3], to="lid")),
        lambda m: (m.delete(object=3), m.add(1, 15, 18, hand="right", name="lid")),
    ],
)
def test_later_video_stays_with_a_users_object_through_any_rebuild(small_memory, give_lid):
    give_lid(small_memory)
    memory_of(small_memory.path, kitchen())
    assert (2, 15) in [(hold.recording, hold.start_s) for hold in small_memory.ask("when", object="lid").results]
    before = small_memory.timeline()
    for settings in (None, ONLINE.changed(object_similarity=0.6)):
        small_memory.rebuild(settings)
        assert small_memory.timeline() == before


def test_later_video_goes_back_with_an_undone_split(small_memory):
    small_memory.merge(objects=[1, 3])
    small_memory.split(interactions=[3])
    memory_of(small_memory.path, kitchen())
    small_memory.undo()
    assert [hold[3] for hold in holds(small_memory)] == [1, 2, 1, 1] * 2


def test_a_named_hold_is_not_swallowed_by_a_longer_one(tmp_path):
    seen = observations(during(6, right=[thing(0)]), during(3, right=[thing(1)]), during(3, right=[]))
    memory = memory_of(tmp_path / "m", seen)
    memory.rename("glass", object=2)
    memory.rebuild(ONLINE.changed(follow_similarity=-1))  # one hold now slides from the first thing to the second
    assert holds(memory) == [(0, 6, "right", 1), (6, 9, "right", "glass")]


def test_no_id_of_a_forgotten_recording_comes_back(small_memory):
    before = small_memory.timeline()
    small_memory.delete_recording(1)
    after = memory_of(small_memory.path, kitchen()).timeline()
    for table in ("recordings", "interactions", "visits", "objects", "places"):
        assert not {row.id for row in getattr(before, table)} & {row.id for row in getattr(after, table)}


def test_the_names_of_a_forgotten_recording_leave_the_file(small_memory):
    memory_of(small_memory.path, observations(during(3, right=[thing(4)], place=5), during(3, right=[thing(0)])))
    secret = small_memory.interactions(recording=2)[0].object
    small_memory.rename("first secret", object=secret)
    small_memory.rename("second secret", object=secret)
    small_memory.rename("secret room", place=small_memory.visits(recording=2)[0].place)
    small_memory.add(2, 1, 2, hand="left", name="added secret")
    small_memory.delete(object="added secret")
    small_memory.add_action(2, 0, 2, "secret step")
    small_memory.rename("mug", object=1)
    small_memory.delete_recording(2)
    assert b"secret" not in small_memory.path.read_bytes()
    assert small_memory.corrections() == ["Rename object 1 to mug"]


def test_the_papers_method_is_refused_where_samples_were_left_out(tmp_path):
    memory = memory_of(tmp_path / "m", kitchen()[::2])
    with pytest.raises(SettingError, match="needs every sample"):
        memory.rebuild(firsthand.PAPER)
    assert memory.settings() == ONLINE


def test_a_name_outlives_the_recording_in_which_it_was_given(small_memory):
    small_memory.rename("mug", object=1)
    small_memory.adjust(interaction=2, end_s=13)
    memory_of(small_memory.path, kitchen())
    small_memory.delete_recording(1)
    small_memory.rebuild()
    assert [one[3] for one in holds(small_memory)] == ["mug", 2, 3, "mug"]


@pytest.mark.parametrize("seed", range(12))
def test_any_corrections_outlast_other_settings_and_are_undone_exactly(tmp_path, seed):
    rng, memory = random.Random(seed), memory_of(tmp_path / "m", *map(random_observations, (seed, seed + 50)))
    states = [memory.timeline()]
    while len(states) < 15:
        with suppress(SettingError):
            random_correction(memory, rng)
            states.append(memory.timeline())
    for settings in (ONLINE.changed(unseen_s=21), ONLINE):  # these find the same
        memory.rebuild(settings)
    while states:
        assert memory.timeline() == states.pop()
        memory.undo()


def test_corrections_to_an_unfinished_recording_survive_its_resumption(clip, detector, tmp_path):
    def stop(now):
        if now.done_s > 13.5:
            raise KeyboardInterrupt

    video, path = clip("a.mp4", 0, 16), tmp_path / "m"
    with pytest.raises(KeyboardInterrupt):
        firsthand.index(video, path, detector=detector, progress=stop, sample_hz=4)
    memory = firsthand.open(path)
    memory.rename("first", object=(first := memory.interactions()[0]).object)
    memory.add(1, 1, 2, hand="right", name="added")
    memory.add(1, 9, 10, name="corner")
    firsthand.index(video, path, detector=detector)
    assert memory.recordings()[0].complete
    assert [one[:2] for one in holds(memory) if one[3] == "added"] == [(1, 2)]
    assert memory.ask("when", object="first").results[0].start_s == first.start_s
    assert [one.place_name for one in memory.ask("at", at=9.5).results if not one.object] == ["corner"]


def test_a_deleted_recording_leaves_no_picture_in_the_file(run, own_memory, clip, detector):
    with closing(sqlite3.connect(own_memory.path)) as database:
        traces = [jpeg[-80:-40] for (jpeg,) in database.execute("SELECT jpeg FROM thumbnails")]
    assert sum(trace in own_memory.path.read_bytes() for trace in traces) > len(traces) / 2
    own_memory.delete(interaction=1)
    firsthand.index(clip("other.mp4", 0, 3), own_memory.path, detector=detector)
    assert run("forget", own_memory.path, "scene", "--yes").exit_code == 0
    content = own_memory.path.read_bytes()
    assert not any(trace in content for trace in traces) and b"scene.mp4" not in content
    assert [one.id for one in own_memory.recordings()] == [2] and own_memory.undo() is None
    assert own_memory.object_picture(own_memory.objects()[0].id)


@pytest.mark.parametrize(
    ("correct", "cause"),
    [
        (lambda m: m.rename("7", object=1), "taken for an id"),
        (lambda m: m.rename("a\0b", object=1), "control character"),
        (lambda m: m.rename("x"), "exactly one"),
        (lambda m: m.merge(objects=[1, 1]), "two different"),
        (lambda m: m.adjust(interaction=9, end_s=1), "no interaction 9"),
        (lambda m: m.adjust(interaction=2, end_s=1), "after the start"),
        (lambda m: m.adjust(interaction=2, end_s=float("nan")), "must be a number"),
        (lambda m: m.adjust(visit=1, hand="left"), "no hand"),
        (lambda m: m.add(1, 20, 99), "outside"),
        (lambda m: m.cut(11, interaction=1), "not at 11"),
    ],
)
def test_a_wrong_correction_says_why_and_changes_nothing(small_memory, correct, cause):
    before = small_memory.path.read_bytes()
    with pytest.raises(SettingError, match=cause):
        correct(small_memory)
    assert small_memory.path.read_bytes() == before
