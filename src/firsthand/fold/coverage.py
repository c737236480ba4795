"""What the camera did not see: gaps in a recording, hands out of view, and the grasps and releases that they hide."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from firsthand.base.geometry import Side
from firsthand.base.spans import Interval, length_s, overlap_s, union
from firsthand.fold.settings import Settings
from firsthand.fold.timed_observation import reaches

# Nothing is known across a longer time between samples.
LONGEST_GAP_S = 5.0
# How long the last sample before a gap stands.
BEFORE_GAP_S = 0.25
# A grasp counts as seen if the hand is in view for IN_VIEW_S of the EDGE_WINDOW_S before it, and a release likewise.
IN_VIEW_S = 0.5
EDGE_WINDOW_S = 1.0
# The detector flickers: a hand is out of view only if it is missed this long, and is back only if seen for longer.
SHORTEST_ABSENCE_S = 1.0
LONGEST_GLIMPSE_S = 0.6


class Sample(NamedTuple):
    """The part of an observation that says what was in view."""

    time_s: float
    hand_scores: Mapping[Side, float]  # of the hands that were detected
    is_gap: bool

    def shows(self, side: Side, settings: Settings) -> bool:
        """Return whether a hand is in view."""
        return side in self.hand_scores and self.hand_scores[side] >= settings.hand_score


def with_intervals(samples: Sequence[Sample]) -> Iterator[tuple[Sample, Interval]]:
    """Yield each of consecutive samples with the time for which it stands."""
    for sample, following in zip_longest(samples, samples[1:]):
        yield sample, Interval(sample.time_s, _seen_until_s(sample, following))


def find_gaps(samples: Sequence[Sample]) -> Iterator[tuple[float, float]]:
    """Yield the (start_s, end_s) between consecutive samples in which there is no picture."""
    for sample, following in pairwise(samples):
        seen_until_s = _seen_until_s(sample, following)
        if seen_until_s < following.time_s:
            yield seen_until_s, following.time_s


def find_absences(samples: Sequence[Sample], side: Side, settings: Settings) -> list[Interval]:
    """Return, in order, the long stretches between consecutive samples in which there is a picture without the hand."""
    missed = union(
        Interval(sample.time_s, _seen_until_s(sample, following))
        for sample, following in pairwise(samples)
        if not sample.is_gap and not sample.shows(side, settings)
    )
    return [absence for absence in missed if reaches(length_s(absence), SHORTEST_ABSENCE_S)]


def without_glimpses(absences: Iterable[Interval]) -> list[Interval]:
    """Join the absences of a hand between which it only flickered into view."""
    return union(absences, across_s=LONGEST_GLIMPSE_S)


def is_edge_seen(samples: Sequence[Sample], side: Side, start_s: float, end_s: float, settings: Settings) -> bool:
    """Return whether a hand is in view long enough from `start_s` to `end_s`, the window beside a grasp or release."""
    in_view_s = 0.0
    for sample, interval in with_intervals(samples):
        if sample.shows(side, settings):
            in_view_s += overlap_s(interval, Interval(start_s, end_s))
    return reaches(in_view_s, min(IN_VIEW_S, settings.free_s, settings.replaced_s))


def _seen_until_s(sample: Sample, following: Sample | None) -> float:
    """Return the time until which a sample stands for what was in view."""
    if sample.is_gap:
        return sample.time_s
    if following is None or following.time_s - sample.time_s > LONGEST_GAP_S:
        return sample.time_s + BEFORE_GAP_S
    return following.time_s
