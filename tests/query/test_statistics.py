import random
from itertools import pairwise

import pytest

from firsthand import Interaction, Recording, Visit
from firsthand.query.statistics import statistics
from firsthand.query.timeline import Timeline

LENGTHS_S = {1: 60, 2: 20, 3: 0}


def random_timeline(rng):
    recordings = [Recording(id, ("a.mp4",), LENGTHS_S[id], True, ("odd",) * (id % 2)) for id in LENGTHS_S]
    interactions, visits = [], []
    for id in (1, 2):
        for start_s in sorted(rng.choices(range(LENGTHS_S[id]), k=10)):
            end_s, hand = min(start_s + rng.randint(1, 9), LENGTHS_S[id]), rng.choice(["left", "right"])
            interactions.append(Interaction(len(interactions), id, start_s, end_s, hand, rng.randint(1, 3), ()))
        edges = sorted(rng.sample(range(LENGTHS_S[id]), 10))
        visits += [Visit(0, id, *span, rng.randint(1, 3)) for span in zip(edges[::2], edges[1::2], strict=True)]
    return Timeline(recordings, interactions, visits, [], [])


@pytest.mark.parametrize("seed", range(30))
def test_figures_equal_a_count_of_each_second(seed):
    timeline = random_timeline(random.Random(seed))
    figures = statistics(timeline)
    assert [[one.id for one in usage.recordings] for usage in figures.tags] == [[1, 3]]
    for usage in (figures.overall, *figures.tags, *figures.recordings[:2]):
        ids = [one.id for one in usage.recordings]
        spans = [one for one in timeline.interactions if one.recording in ids]
        seconds = [
            [
                {
                    one.object
                    for one in spans
                    if (one.recording, one.hand) == (id, side) and one.start_s <= at < one.end_s
                }
                for side in ("left", "right")
            ]
            for id in ids
            for at in range(LENGTHS_S[id])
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
        left, lengths = usage.tallies["hand"]["left"], [one.end_s - one.start_s for one in spans if one.hand == "left"]
        assert usage.share(left) == sum(bool(left) for left, _ in seconds) / len(seconds)
        assert (left.mean_s, usage.per_hour(left)) == (sum(lengths) / len(lengths), 3600 * len(lengths) / len(seconds))
        visits = [one for one in timeline.visits if one.recording in ids]
        moves = [(a.place, b.place) for a, b in pairwise(visits) if a.recording == b.recording and a.place != b.place]
        assert {route: tally.count for route, tally in usage.tallies["move"].items()} == {
            route: moves.count(route) for route in moves
        }
        assert sum(one.time_s for one in usage.tallies["place"].values()) == sum(
            one.end_s - one.start_s for one in visits
        )


def test_a_recording_without_length_has_no_rates():
    empty = statistics(random_timeline(random.Random(0))).recordings[2]
    left = empty.tallies["hand"]["left"]
    assert (left.count, left.mean_s, empty.share(left), empty.per_hour(left)) == (0, None, None, None)
