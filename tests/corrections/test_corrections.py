import random
import sqlite3
from contextlib import closing, suppress
from itertools import pairwise

import pytest
from support import during, kitchen, memory_of, observations, random_observations, thing

import firsthand
from firsthand import SettingError, Settings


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
    small_memory.rebuild(Settings(object_similarity=-1, seen_together_differ=False))  # all things are one
    assert holds(small_memory) == corrected
    small_memory.rebuild(Settings(object_score=1))
    assert holds(small_memory) == [] and small_memory.objects() == []
    small_memory.rebuild(Settings())
    assert holds(small_memory) == corrected


def test_a_hold_that_a_user_added_is_not_doubled_when_the_fold_finds_it(tmp_path):
    memory = memory_of(tmp_path / "m", observations(during(3, right=[thing(0, score=0.6)]), during(3, right=[])))
    memory.add(1, 0, 3, hand="right", name="spoon")
    memory.rebuild(Settings(object_score=0.5))
    assert holds(memory) == [(0, 3, "right", "spoon")]


def test_later_video_follows_a_merge_and_its_undoing(small_memory):
    small_memory.rename("pan", object=3)
    small_memory.merge(objects=[1, 2, 3])
    memory_of(small_memory.path, kitchen())
    assert [one[3] for one in holds(small_memory)] == ["pan"] * 8
    small_memory.undo()
    assert [one[3] for one in holds(small_memory)] == [1, 2, "pan", 1] * 2


def test_a_name_outlives_the_recording_in_which_it_was_given(small_memory):
    small_memory.rename("mug", object=1)
    small_memory.adjust(interaction=2, end_s=13)
    memory_of(small_memory.path, kitchen())
    small_memory.delete_recording(1)
    small_memory.rebuild()
    assert [one[3] for one in holds(small_memory)] == ["mug", 2, 3, "mug"]


def random_correction(memory, rng):
    recording = rng.choice(memory.recordings())
    kind, owner, spans = rng.choice(
        [("interaction", "object", memory.interactions()), ("visit", "place", memory.visits())]
    )
    span, other, time_s = rng.choice(spans), rng.choice(spans), rng.uniform(0, recording.duration_s)
    hand = rng.choice(["left", "right"]) if owner == "object" else None
    rng.choice(
        [
            lambda: memory.rename(f"name {rng.random()}", **{owner: getattr(span, owner)}),
            lambda: memory.merge(**{f"{owner}s": [getattr(one, owner) for one in (span, other)]}),
            lambda: memory.split(**{f"{kind}s": [span.id, other.id]}, to=rng.choice([None, getattr(other, owner)])),
            lambda: memory.adjust(**{kind: span.id}, end_s=span.end_s + rng.uniform(-1, 5), hand=hand),
            lambda: memory.cut(rng.uniform(span.start_s, span.end_s), **{kind: span.id}),
            lambda: memory.add(
                recording.id, time_s, time_s + 3, hand=hand, to=rng.choice([None, getattr(span, owner)])
            ),
            lambda: memory.delete(**{kind: span.id}),
        ]
    )()


@pytest.mark.parametrize("seed", range(12))
def test_any_corrections_are_made_again_alike_and_undone_exactly(tmp_path, seed):
    rng, memory = random.Random(seed), memory_of(tmp_path / "m", *map(random_observations, (seed, seed + 50)))
    states = [memory.timeline()]
    while len(states) < 15:
        with suppress(SettingError):
            random_correction(memory, rng)
            states.append(memory.timeline())
    for settings in (firsthand.PAPER, Settings()):
        memory.rebuild(settings)
        assert all(a.end_s <= b.start_s for a, b in pairwise(memory.visits()) if a.recording == b.recording)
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
        (lambda m: m.adjust(interaction=2, end_s=float("nan")), "outside"),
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
