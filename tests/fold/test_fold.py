from dataclasses import replace
from itertools import pairwise

import pytest
from support import HAND_BOXES, during, folded, observations, random_observations, thing

from firsthand import PAPER, SettingError, Settings
from firsthand.fold.fold import Fold, Galleries


@pytest.mark.parametrize("settings", [Settings(), PAPER, PAPER.changed(start_s=0, start_window_s=0, free_s=0)])
@pytest.mark.parametrize("seed", range(15))
def test_any_observations_give_a_well_formed_timeline(seed, settings):
    seen = random_observations(seed)
    interactions, visits = folded(seen, settings)
    assert interactions and visits
    for spans, key in ((interactions, "object"), (visits, "place")):
        assert all(0 <= one.start_s < one.end_s <= seen[-1].time_s + 0.25 for one in spans)
        assert sorted(one.id for one in spans) == list(range(1, len(spans) + 1))
        identities = {getattr(one, key) for one in spans}
        assert identities == set(range(1, len(identities) + 1))
    assert all(a.end_s <= b.start_s for a, b in pairwise(visits))
    for one in interactions:
        times_s = [box[0] for box in one.boxes]
        assert times_s == sorted(set(times_s)) and one.start_s == times_s[0] and times_s[-1] < one.end_s


@pytest.mark.parametrize("seed", range(5))
def test_the_fold_is_online(seed):
    seen = random_observations(seed)
    whole = Fold(1, Settings(), Galleries()).update(seen)
    fold = Fold(1, Settings(), Galleries())
    assert whole and [found for one in seen for found in fold.update([one])] == whole


def test_nothing_spans_a_gap_in_the_video():
    seen = observations(during(4, right=[thing(0)]))
    seen[8:] = [replace(one, time_s=one.time_s + 60) for one in seen[8:]]
    for spans in folded(seen):
        assert [(one.start_s, one.end_s) for one in spans] == [(0, 2), (62, 64)]


def test_a_lone_hand_keeps_its_side_through_a_doubtful_moment():
    ((hands, *rest),) = during(0.25, left=[thing(0)])
    mistaken = [((replace(hands[0], box=HAND_BOXES["right"]),), *rest)] * 2
    seen = observations(during(2, right=[thing(0)]), mistaken, during(2, right=[thing(0)]))
    assert [one.hand for one in folded(seen, PAPER.changed(steady_sides=True))[0]] == ["right"]
    assert [one.hand for one in folded(seen, PAPER)[0]] == ["right", "left"]


@pytest.mark.parametrize(
    "change",
    [{"nonsense": 1}, {"free_s": -1}, {"free_s": float("nan")}, {"match_iou": 2}, {"use_tracker": 1.0}],
)
def test_a_wrong_setting_is_named(change):
    with pytest.raises(SettingError, match=next(iter(change))):
        Settings().changed(**change)
