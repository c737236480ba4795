"""Scoring a memory's interactions and visits against a true timeline."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from firsthand.base.geometry import SIDES
from firsthand.base.spans import grouped, intersection, length_s, overlap_s, temporal_iou
from firsthand.evaluation.coverage import Coverage

UNSURE = "?"
MOMENT_S = 0.5
TimelineScores = dict[str, float | None]


class TrackSpan(NamedTuple):
    """A hold or a visit, true or predicted. Its `label` is a name, or the id of an object or a place."""

    recording: int
    track: str  # left, right or place
    start_s: float
    end_s: float
    label: Hashable

    @property
    def lane(self) -> tuple[int, str]:
        return self.recording, self.track


SpansByLane = defaultdict[tuple[int, str], list[TrackSpan]]


def score_timeline(
    predicted: Sequence[TrackSpan], truth: Sequence[TrackSpan], coverage: Coverage
) -> dict[str, TimelineScores]:
    """Score what lies within `coverage`. A true span labelled "?" is left out of every score."""
    predicted = within(predicted, coverage)
    truth = within(truth, coverage)
    unsure = _by_lane(span for span in truth if span.label == UNSURE)
    true = [span for span in truth if span.label != UNSURE]
    judged = [span for span in predicted if _shared_s(span, unsure[span.lane]).sum() <= length_s(span) / 2]

    holds = _score_spans(_on_tracks(judged, SIDES), _on_tracks(true, SIDES))
    visits = _score_spans(_on_tracks(judged, ["place"]), _on_tracks(true, ["place"]))
    moments = _score_moments(_by_lane(predicted), _by_lane(true), unsure, coverage)
    return {"interactions": holds | moments, "visits": visits}


def within(spans: Iterable[TrackSpan], coverage: Coverage) -> list[TrackSpan]:
    """Cut the spans down to the coded time."""
    return [
        span._replace(start_s=start_s, end_s=end_s)
        for span in _on_tracks(spans, coverage.tracks)
        for start_s, end_s in intersection([span], coverage.intervals.get(span.recording, ()))
    ]


def _score_spans(predicted: list[TrackSpan], truth: list[TrackSpan]) -> TimelineScores:
    """Return the paper's measures (counts, mean best IoU from either side, id switches) and the pair F1."""
    predicted_lanes = _by_lane(predicted)
    true_lanes = _by_lane(truth)
    return {
        "predicted": len(predicted),
        "true": len(truth),
        "delta_n": len(predicted) - len(truth),
        "aiou_p": _mean([_best_iou(span, true_lanes[span.lane]) for span in predicted]),
        "aiou_gt": _mean([_best_iou(span, predicted_lanes[span.lane]) for span in truth]),
        "id_switches": _mean(_id_switches(predicted, true_lanes)),
        "pair_f1": _pair_f1(truth, predicted_lanes),
    }


def _id_switches(predicted: list[TrackSpan], true_lanes: SpansByLane) -> list[int]:
    """Return how often each true label's id changes. A prediction stands for the label that it overlaps most."""
    ids_by_label = defaultdict(list)
    for span in sorted(predicted, key=lambda span: (span.recording, span.start_s)):
        shared_s = _shared_s(span, true_lanes[span.lane])
        if shared_s.any():
            true_span = true_lanes[span.lane][shared_s.argmax()]
            ids_by_label[true_span.label].append(span.label)
    return [sum(earlier != later for earlier, later in pairwise(ids)) for ids in ids_by_label.values()]


def _pair_f1(truth: list[TrackSpan], predicted_lanes: SpansByLane) -> float | None:
    """Return the F1, over pairs of true spans, of giving the two the same id.

    A true span has the id that covers most of it. One that nothing covers pairs with nothing.
    """
    ids: list[Hashable] = []
    for span in truth:
        others = predicted_lanes[span.lane]
        cover_s: defaultdict[Hashable, float] = defaultdict(float)
        for other, shared_s in zip(others, _shared_s(span, others), strict=True):
            cover_s[other.label] += shared_s
        ids.append(max(cover_s, key=cover_s.__getitem__) if any(cover_s.values()) else object())
    labels = [span.label for span in truth]
    pairs = _count_equal_pairs(ids) + _count_equal_pairs(labels)
    return 2 * _count_equal_pairs(zip(ids, labels, strict=True)) / pairs if pairs else None


def _score_moments(
    predicted: SpansByLane, truth: SpansByLane, unsure: SpansByLane, coverage: Coverage
) -> TimelineScores:
    """Return how often a coded hand is rightly said to hold, and rightly said not to, judged each half second."""
    holding_right = []
    not_holding_right = []
    sides = [side for side in SIDES if side in coverage.tracks]
    for recording, intervals in coverage.intervals.items():
        times_s = np.concatenate([np.arange(start_s + MOMENT_S / 2, end_s, MOMENT_S) for start_s, end_s in intervals])
        for side in sides:
            said_holding = _covers(predicted[recording, side], times_s)
            is_holding = _covers(truth[recording, side], times_s)
            is_unsure = _covers(unsure[recording, side], times_s)
            holding_right += said_holding[is_holding].tolist()
            not_holding_right += (~said_holding[~is_holding & ~is_unsure]).tolist()
    return {"holding_right": _mean(holding_right), "not_holding_right": _mean(not_holding_right)}


def _on_tracks(spans: Iterable[TrackSpan], tracks: Sequence[str]) -> list[TrackSpan]:
    return [span for span in spans if span.track in tracks]


def _by_lane(spans: Iterable[TrackSpan]) -> SpansByLane:
    return grouped(spans, lambda span: span.lane)


def _shared_s(span: TrackSpan, others: list[TrackSpan]) -> np.ndarray:
    return np.array([overlap_s(span, other) for other in others])


def _best_iou(span: TrackSpan, others: list[TrackSpan]) -> float:
    return max((temporal_iou(span, other) for other in others), default=0.0)


def _covers(spans: list[TrackSpan], times_s: np.ndarray) -> np.ndarray:
    """Return whether each of the times, which are in order, lies in a span."""
    covered = np.zeros(len(times_s), bool)
    for span in spans:
        first, stop = np.searchsorted(times_s, (span.start_s, span.end_s))
        covered[first:stop] = True
    return covered


def _count_equal_pairs(labels: Iterable[Hashable]) -> int:
    return sum(count * (count - 1) // 2 for count in Counter(labels).values())


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values else None
