from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from support import STEP_S, contents, during, kitchen, memory_of, observations, random_observations, thing

from firsthand import Interaction, Settings
from firsthand.base.observation import unit
from firsthand.fold.fold import Galleries
from firsthand.fold.hindsight import recording
from firsthand.indexing.folding import RecordingFold, ResumedFold
from firsthand.store.filing import SpanFiler
from firsthand.store.writer import writing

AXES = np.eye(16, dtype=np.float32)


def settled(seen, galleries=None, **changes):
    """Return the (start, end, hand, object) of the holds, and the (start, end, place) of the stays."""
    folded = recording.settle(1, seen, seen[-1].time_s + STEP_S, Settings(**changes), galleries or Galleries())
    spans = [span for span, _ in folded]
    holds = [(span.start_s, span.end_s, span.hand, span.object) for span in spans if isinstance(span, Interaction)]
    stays = [(span.start_s, span.end_s, span.place) for span in spans if not isinstance(span, Interaction)]
    return holds, stays


def test_the_kitchen():
    holds, stays = settled(kitchen())
    assert holds == [(0, 10, "right", 1), (6, 12, "left", 2), (15, 18, "right", 3), (25, 28, "left", 1)]
    assert stays == [(0, 4, 1), (4, 18, 2), (18, 30, 3)]


def test_a_release_that_our_detector_estimates_lies_between_two_samples():
    seen = observations(during(3, right=[thing(0)]), during(3, right=[]))
    seen = [replace(sample, hands=(replace(sample.hands[0], holding=0.9),)) for sample in seen]
    assert settled(seen)[0] == [(0, 2.875, "right", 1)]


def test_a_hold_that_slides_from_one_thing_to_another_is_cut():
    box = (0.4, 0.4, 0.6, 0.6)
    between = thing(0, box=box, feature=unit(AXES[0] + 0.9 * AXES[1]))
    seen = observations(
        during(4, right=[thing(0, box=box)]), during(0.5, right=[between]), during(4, right=[thing(1, box=box)])
    )
    assert settled(seen)[0] == [(0, 4.5, "right", 1), (4.5, 8.5, "right", 2)]


@pytest.mark.parametrize(
    ("interruption", "count"),
    [
        (during(0.5, right=[]), 1),
        (during(0.5, right=[thing(1)]), 1),
        (during(8), 1),
        (during(2, right=[]), 2),
        (during(25), 2),
    ],
)
def test_a_hold_outlasts_a_flicker_and_time_out_of_view(interruption, count):
    holds, _ = settled(observations(during(3, right=[thing(0)]), interruption, during(3, right=[thing(0)])))
    assert [hold[3] for hold in holds] == [1] * count


def test_two_things_in_one_hand_are_two_holds():
    seen = observations(
        during(2, right=[thing(0)]), during(3, right=[thing(1), thing(0, score=0.8)]), during(2, right=[thing(1)])
    )
    assert settled(seen)[0] == [(0, 5, "right", 1), (2, 7, "right", 2)]


def test_look_alikes_that_are_held_at_once_are_two_objects():
    seen = observations(during(3, left=[thing(0)], right=[thing(3, feature=AXES[0])]))
    assert [hold[3] for hold in settled(seen)[0]] == [1, 2]
    assert [hold[3] for hold in settled(seen, seen_together_differ=False)[0]] == [1, 1]


def test_a_thing_is_known_again_in_its_room_but_not_in_another():
    def held_at(place, feature):
        return observations(during(3, right=[thing(0, feature=feature)], place=place))

    alike = unit(AXES[0] + AXES[1])
    for place, expected in ((0, 1), (5, 2)):
        galleries = Galleries()
        settled(held_at(0, AXES[0]), galleries)
        assert settled(held_at(place, alike), galleries)[0][0][3] == expected


def test_no_span_crosses_a_gap_and_none_is_cut_by_a_section(monkeypatch):
    monkeypatch.setattr(recording, "SECTION_S", 4.0)
    seen = [sample for sample in observations(during(30, right=[thing(0)])) if not 10 <= sample.time_s < 16]
    assert settled(seen) == ([(0, 10, "right", 1), (16, 30, "right", 1)], [(0, 10, 1), (16, 30, 1)])


@pytest.mark.parametrize("seed", range(10))
def test_any_observations_give_sound_spans(seed):
    seen = random_observations(seed)
    holds, stays = settled(seen)
    assert holds and all(0 <= start_s < end_s <= len(seen) * STEP_S for start_s, end_s, *_ in holds + stays)
    assert all(earlier[1] <= later[0] for earlier, later in pairwise(stays))
    by_object = sorted(holds, key=lambda hold: (hold[2:], hold[0]))
    assert all(earlier[1] < later[0] for earlier, later in pairwise(by_object) if earlier[2:] == later[2:])


@pytest.mark.parametrize("seed", range(4))
def test_one_run_many_runs_and_resumed_runs_give_the_same_memory(tmp_path, seed):
    def index(path, is_broken_off):
        memory = memory_of(path, random_observations(seed), settings=Settings())
        memory.rename("mug", object=memory.objects()[0].id)
        with writing(path) as writer:
            filer = SpanFiler(writer)
            for seen in map(random_observations, (seed + 10, seed + 20)):
                id = writer.add_recording()
                fold = RecordingFold.begin(writer, id, SpanFiler(writer) if is_broken_off else filer)
                for first in range(0, len(seen), 40):
                    fold.add(seen[first : first + 40])
                    fold.file_spans()
                    fold = ResumedFold(writer, id) if is_broken_off else fold
                fold.finish(len(seen) * STEP_S)
            writer.commit()
        return contents(path) | {"files": None}

    assert index(tmp_path / "undisturbed", False) == index(tmp_path / "resumed", True)
