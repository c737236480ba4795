"""The confidence of interactions and each hand's time out of view, as the file keeps them."""

import random
from dataclasses import asdict, replace

import pytest
from support import ONLINE, STEP_S, during, memory_of, observations, random_observations, thing

import firsthand
from firsthand.base.observation import Observation
from firsthand.base.records import RecordedFile
from firsthand.fold.settings import PAPER, Settings
from firsthand.indexing.folding import RecordingFold, ResumedFold, reopen
from firsthand.store.filing import SpanFiler
from firsthand.store.writer import writing


def clear_and_muddled():
    """The right hand holds one thing firmly; later it seems to change things every 1.5 s."""
    muddle = [during(1.5, right=[thing(number, score=0.75)]) for number in (1, 2, 3, 1, 2)]
    free = during(4, right=[])
    return observations(free, during(10, right=[thing(0, score=0.99)]), free, *muddle, free)


def confidences(memory):
    return [hold.confidence for hold in memory.interactions()]


def absences(memory):
    return [(absence.hand, absence.start_s, absence.end_s) for absence in memory.timeline().out_of_view]


def indexed_in_batches(path, seen, settings, rng, resumed_at_s=None):
    """A memory whose spans were filed after each of many small batches, and perhaps resumed part of the way."""
    duration_s = seen[-1].time_s + STEP_S

    def add(fold, remaining):
        while remaining:
            count = rng.randint(1, 6)
            fold.add(remaining[:count])
            fold.file_spans()
            remaining = remaining[count:]

    with writing(path, create=True) as writer:
        writer.set_meta("settings", asdict(settings))
        recording = writer.add_recording()
        writer.set_files(recording, [RecordedFile("/gone/video.mp4", "0", 0, duration_s)])
        fold = RecordingFold.begin(writer, recording, SpanFiler(writer))
        if resumed_at_s:
            add(fold, [sample for sample in seen if sample.time_s < resumed_at_s + 3])
            writer.set_progress(recording, resumed_at_s + 3)
            resume_s = reopen(writer, recording, resumed_at_s)
            fold = ResumedFold(writer, recording)
            seen = [sample for sample in seen if sample.time_s >= resume_s]
        add(fold, seen)
        fold.finish(duration_s)
        writer.set_progress(recording, duration_s, "complete")
        writer.commit()
    return firsthand.open(path)


@pytest.mark.parametrize("settings", [Settings(), ONLINE, PAPER])
def test_a_clear_hold_is_sure_and_pieces_of_a_muddle_are_doubtful(tmp_path, settings):
    clear, *muddled = confidences(memory_of(tmp_path / "m", clear_and_muddled(), settings=settings))
    assert 0.9 <= clear < 1
    assert muddled and all(0 < confidence < 0.5 for confidence in muddled)


def test_leaving_out_every_second_sample_hardly_changes_the_confidence(tmp_path):
    seen = clear_and_muddled()
    even = memory_of(tmp_path / "even", seen, settings=Settings())
    halved = memory_of(tmp_path / "halved", seen[::2], settings=Settings())
    assert confidences(halved) == pytest.approx(confidences(even), abs=0.03)


def test_the_scale_of_another_detectors_scores_does_not_count(tmp_path):
    def rated(score):
        seen = [
            replace(
                sample,
                hands=tuple(replace(hand, score=score) for hand in sample.hands),
                candidates=tuple(replace(candidate, score=score) for candidate in sample.candidates),
            )
            for sample in clear_and_muddled()
        ]
        memory = memory_of(tmp_path / str(score), seen)
        with writing(memory.path) as writer:
            writer.set_meta("detections_1", True)
            writer.rate_interactions(1)
            writer.commit()
        return confidences(memory)

    assert rated(0.72) == rated(1.0)


def test_what_a_user_drew_or_changed_is_certain_until_that_is_undone(tmp_path):
    memory = memory_of(tmp_path / "m", clear_and_muddled())
    before = confidences(memory)
    memory.adjust(interaction=2, start_s=17.5)
    memory.add(1, 1, 2, hand="left")
    assert confidences(memory) == [1, before[0], 1, *before[2:]]

    memory.rebuild(ONLINE.changed(place_similarity=0.1))
    assert confidences(memory) == [1, before[0], 1, *before[2:]]
    memory.undo()
    memory.undo()
    assert confidences(memory) == before


def test_answers_give_the_confidence_of_their_interaction(tmp_path):
    memory = memory_of(tmp_path / "m", clear_and_muddled())
    (result,) = memory.ask("when", object=1).plain()["results"]
    assert result["confidence"] == confidences(memory)[0]


def test_flickers_are_ignored_and_a_gap_is_not_time_out_of_view(tmp_path):
    both = during(2, left=[], right=[])
    seen = observations(
        both,
        during(0.5, right=[]),  # the left hand is only missed
        both,
        during(2, right=[]),
        during(0.25, left=[], right=[]),  # and here only glimpsed
        during(1.25, right=[]),
        both,
        during(8),
    )
    seen = [sample for sample in seen if not 12 <= sample.time_s < 15]
    seen = sorted([*seen, Observation.gap(12, seen[0])], key=lambda sample: sample.time_s)
    memory = memory_of(tmp_path / "m", seen)
    assert absences(memory) == [
        ("left", 4.5, 8),
        ("left", 10, 12),
        ("right", 10, 12),
        ("left", 15, 18),
        ("right", 15, 18),
    ]

    memory.rebuild(ONLINE.changed(hand_score=0.95))
    assert absences(memory) == [("left", 0, 12), ("right", 0, 12), ("left", 15, 18), ("right", 15, 18)]


@pytest.mark.parametrize("settings", [Settings(), ONLINE, PAPER])
@pytest.mark.parametrize("seed", range(2))
def test_batches_and_resuming_change_neither(tmp_path, seed, settings):
    def doubts(memory):
        holds = sorted((hold.start_s, hold.end_s, hold.hand, hold.confidence) for hold in memory.interactions())
        return holds, absences(memory), memory.recordings()[0].gaps

    rng = random.Random(seed)
    seen = [sample for sample in random_observations(seed) if not 8 <= sample.time_s < 15]
    whole = doubts(memory_of(tmp_path / "whole", seen, settings=settings))
    assert all(whole)
    assert doubts(indexed_in_batches(tmp_path / "batches", seen, settings, rng)) == whole
    assert doubts(indexed_in_batches(tmp_path / "resumed", seen, settings, rng, resumed_at_s=30)) == whole
