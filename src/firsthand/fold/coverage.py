"""What the camera did not see: gaps in a recording, and grasps and releases that lie out of view."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from firsthand.base.geometry import Side
from firsthand.base.observation import Hand
from firsthand.fold.settings import Settings
from firsthand.fold.timed_observation import reaches

# Nothing is known across a longer time between samples.
LONGEST_GAP_S = 5.0
# How long the last sample before a gap stands.
BEFORE_GAP_S = 0.25
# A grasp counts as seen if the hand is in view for IN_VIEW_S of the EDGE_WINDOW_S before it, and a release likewise.
IN_VIEW_S = 0.5
EDGE_WINDOW_S = 1.0


class Sample(NamedTuple):
    """The part of an observation that says what was in view."""

    time_s: float
    hands: tuple[Hand, ...]
    is_gap: bool


def find_gaps(samples: Sequence[Sample]) -> Iterator[tuple[float, float]]:
    """Yield the (start_s, end_s) between consecutive samples in which there is no picture."""
    for sample, following in pairwise(samples):
        seen_until_s = _seen_until_s(sample, following)
        if seen_until_s < following.time_s:
            yield seen_until_s, following.time_s


def is_edge_seen(samples: Sequence[Sample], side: Side, start_s: float, end_s: float, settings: Settings) -> bool:
    """Return whether a hand is in view long enough from `start_s` to `end_s`, the window beside a grasp or release."""
    in_view_s = 0.0
    for sample, following in zip(samples, [*samples[1:], None], strict=False):
        if any(hand.side == side and hand.score >= settings.hand_score for hand in sample.hands):
            seen_until_s = _seen_until_s(sample, following)
            in_view_s += max(0.0, min(seen_until_s, end_s) - max(sample.time_s, start_s))
    return reaches(in_view_s, min(IN_VIEW_S, settings.free_s, settings.replaced_s))


def _seen_until_s(sample: Sample, following: Sample | None) -> float:
    """Return the time until which a sample stands for what was in view."""
    if sample.is_gap:
        return sample.time_s
    if following is None or following.time_s - sample.time_s > LONGEST_GAP_S:
        return sample.time_s + BEFORE_GAP_S
    return following.time_s
