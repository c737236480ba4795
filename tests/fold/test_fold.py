"""What holds for the fold of any observations."""

from dataclasses import replace
from itertools import pairwise

import pytest
from support import during, folded, observations, random_observations, thing

from firsthand import PAPER, Settings
from firsthand.fold.fold import Fold, Galleries


@pytest.mark.parametrize("settings", [Settings(), PAPER, PAPER.changed(start_s=0, start_window_s=0, free_s=0)])
@pytest.mark.parametrize("seed", range(15))
def test_any_observations_give_a_well_formed_timeline(seed, settings):
    seen = random_observations(seed)
    interactions, visits = folded(seen, settings)
    assert interactions and visits
    for spans, key in ((interactions, "object"), (visits, "place")):
        assert all(0 <= span.start_s < span.end_s <= seen[-1].time_s + 0.25 for span in spans)
        assert sorted(span.id for span in spans) == list(range(1, len(spans) + 1))
        identities = {getattr(span, key) for span in spans}
        assert identities == set(range(1, len(identities) + 1))
    assert all(a.end_s <= b.start_s for a, b in pairwise(visits))
    for interaction in interactions:
        times_s = [box[0] for box in interaction.boxes]
        assert times_s == sorted(set(times_s))
        assert interaction.start_s == times_s[0]
        assert times_s[-1] < interaction.end_s


@pytest.mark.parametrize("seed", range(5))
def test_the_fold_is_online(seed):
    seen = random_observations(seed)
    whole = Fold(1, Settings(), Galleries()).update(seen)
    fold = Fold(1, Settings(), Galleries())
    assert whole
    assert [span for observation in seen for span in fold.update([observation])] == whole


def test_nothing_spans_a_gap_in_the_video():
    seen = observations(during(4, right=[thing(0)]))
    seen[8:] = [replace(late, time_s=late.time_s + 60) for late in seen[8:]]
    for spans in folded(seen):
        assert [(span.start_s, span.end_s) for span in spans] == [(0, 2), (62, 64)]
