import random
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import pytest

from firsthand import Action, Interaction, Recording, Visit
from firsthand.query.statistics import statistics
from firsthand.query.timeline import Timeline

LENGTHS_S = {1: 60, 2: 20, 3: 0}


def random_timeline(rng):
    recordings = [Recording(id, ("a.mp4",), LENGTHS_S[id], True, ("odd",) * (id % 2)) for id in LENGTHS_S]
    interactions = []
    visits = []
    for id in (1, 2):
        for start_s in sorted(rng.choices(range(LENGTHS_S[id]), k=10)):
            end_s = min(start_s + rng.randint(1, 9), LENGTHS_S[id])
            hand = rng.choice(["left", "right"])
            interactions.append(Interaction(len(interactions), id, start_s, end_s, hand, rng.randint(1, 3), ()))
        edges = sorted(rng.sample(range(LENGTHS_S[id]), 10))
        visits += [Visit(0, id, *span, rng.randint(1, 3)) for span in zip(edges[::2], edges[1::2], strict=True)]
    return Timeline(recordings, interactions, visits, [], [])


def objects_held(holds, recording, side, time_s):
    holds = [hold for hold in holds if hold.recording == recording and hold.hand == side]
    return {hold.object for hold in holds if hold.start_s <= time_s < hold.end_s}


@pytest.mark.parametrize("seed", range(30))
def test_figures_equal_a_count_of_each_second(seed):
    timeline = random_timeline(random.Random(seed))
    figures = statistics(timeline)
    assert [[recording.id for recording in usage.recordings] for usage in figures.tags] == [[1, 3]]
    for usage in (figures.overall, *figures.tags, *figures.recordings[:2]):
        ids = [recording.id for recording in usage.recordings]
        holds = [hold for hold in timeline.interactions if hold.recording in ids]
        seconds = [
            (objects_held(holds, id, "left", time_s), objects_held(holds, id, "right", time_s))
            for id in ids
            for time_s in range(LENGTHS_S[id])
        ]
        assert {use: tally.time_s for use, tally in usage.tallies["hands"].items()} == {
            "left only": sum(bool(left and not right) for left, right in seconds),
            "both": sum(bool(left and right) for left, right in seconds),
            "right only": sum(bool(right and not left) for left, right in seconds),
            "neither": sum(not left and not right for left, right in seconds),
            "both on one object": sum(bool(left & right) for left, right in seconds),
        }
        for id, tally in usage.tallies["object"].items():
            assert tally.time_s == sum(id in left | right for left, right in seconds)

        left_tally = usage.tallies["hand"]["left"]
        lengths_s = [hold.end_s - hold.start_s for hold in holds if hold.hand == "left"]
        assert usage.share(left_tally) == sum(bool(left) for left, _ in seconds) / len(seconds)
        assert left_tally.mean_s == sum(lengths_s) / len(lengths_s)
        assert usage.per_hour(left_tally) == 3600 * len(lengths_s) / len(seconds)

        visits = [visit for visit in timeline.visits if visit.recording in ids]
        moves = Counter(
            (before.place, after.place)
            for before, after in pairwise(visits)
            if before.recording == after.recording and before.place != after.place
        )
        assert {route: tally.count for route, tally in usage.tallies["move"].items()} == moves
        visited_s = sum(visit.end_s - visit.start_s for visit in visits)
        assert sum(tally.time_s for tally in usage.tallies["place"].values()) == visited_s


def test_a_recording_without_length_has_no_rates():
    empty = statistics(random_timeline(random.Random(0))).recordings[2]
    left = empty.tallies["hand"]["left"]
    assert (left.count, left.mean_s, empty.share(left), empty.per_hour(left)) == (0, None, None, None)


@pytest.mark.parametrize("seed", range(30))
def test_time_that_was_not_seen_changes_no_share_and_no_rate(seed):
    rng = random.Random(seed)
    timeline = random_timeline(rng)
    gap_s = rng.randint(1, 500)

    def delayed(spans):
        return [replace(span, start_s=span.start_s + gap_s, end_s=span.end_s + gap_s) for span in spans]

    recordings = []
    for recording in timeline.recordings:
        end_s = recording.duration_s + 2 * gap_s
        recordings.append(replace(recording, duration_s=end_s, gaps=((0, gap_s), (end_s - gap_s, end_s))))
    plain = statistics(timeline)
    with_gaps = statistics(Timeline(recordings, delayed(timeline.interactions), delayed(timeline.visits), [], []))
    assert with_gaps.overall.tallies == plain.overall.tallies
    assert (with_gaps.overall.seen_s, with_gaps.overall.unseen_s) == (80, 6 * gap_s)
    left = plain.overall.tallies["hand"]["left"]
    assert with_gaps.overall.share(left) == plain.overall.share(left)
    assert with_gaps.overall.per_hour(left) == plain.overall.per_hour(left)
    assert with_gaps.recordings[2].share(left) is None


def test_spans_in_and_across_a_gap():
    recording = Recording(1, ("a.mp4",), 100, True, gaps=((10, 90),))
    holds = [
        Interaction(1, 1, 5, 10, "left", 1, (), end_seen=False),
        Interaction(2, 1, 8, 92, "right", 2, ()),
        Interaction(3, 1, 20, 30, "left", 1, ()),
    ]
    usage = statistics(Timeline([recording], holds, [Visit(1, 1, 0, 9, 1), Visit(2, 1, 91, 99, 2)], [], [])).overall
    left, right = usage.tallies["hand"].values()
    assert (left.count, left.cut_off, usage.share(left), usage.per_hour(left)) == (1, 1, 0.25, 180)
    assert (right.cut_off, usage.share(right), right.mean_s) == (0, 0.2, 84)
    assert [tally.time_s for tally in usage.tallies["hands"].values()] == [3, 2, 2, 13, 0]
    assert usage.tallies["move"][1, 2].mean_s == 2


def test_the_predicted_rest_of_a_labelled_action_is_no_further_occurrence():
    actions = [Action(1, 1, 0, 4, "pour", False), Action(2, 1, 4, 5, "pour", True), Action(3, 1, 6, 9, "pour", True)]
    tallies = statistics(Timeline([Recording(1, ("a.mp4",), 10, True)], [], [], [], [], actions)).overall.tallies
    pours = [tallies[measure]["pour"] for measure in ("action", "marked action", "predicted action")]
    assert [(tally.count, tally.time_s, tally.mean_s) for tally in pours] == [(2, 8, 4), (1, 4, 4), (1, 4, 3)]
