"""Scoring a memory's interactions and visits against a true timeline."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from firsthand.base.geometry import SIDES
from firsthand.evaluation.coverage import Coverage

UNSURE = "?"
MOMENT_S = 0.5
Scores = dict[str, float | None]


class Span(NamedTuple):
    recording: int
    track: str  # left, right or place
    start_s: float
    end_s: float
    label: Hashable

    @property
    def lane(self) -> tuple[int, str]:
        return self.recording, self.track

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s


Lanes = defaultdict[tuple[int, str], list[Span]]


def score_timeline(predicted: Sequence[Span], truth: Sequence[Span], coverage: Coverage) -> dict[str, Scores]:
    """Score what lies within `coverage`. A true span labelled "?" is left out of every score."""
    predicted = _within(predicted, coverage)
    truth = _within(truth, coverage)
    unsure = _by_lane(span for span in truth if span.label == UNSURE)
    true = [span for span in truth if span.label != UNSURE]
    judged = [span for span in predicted if _shared_s(span, unsure[span.lane]).sum() <= span.length_s / 2]

    holds = _score_spans(_on_tracks(judged, SIDES), _on_tracks(true, SIDES))
    visits = _score_spans(_on_tracks(judged, ["place"]), _on_tracks(true, ["place"]))
    moments = _score_moments(_by_lane(predicted), _by_lane(true), unsure, coverage)
    return {"interactions": holds | moments, "visits": visits}


def _within(spans: Iterable[Span], coverage: Coverage) -> list[Span]:
    """Cut the spans down to the coded time."""
    return [
        span._replace(start_s=max(span.start_s, start_s), end_s=min(span.end_s, end_s))
        for span in _on_tracks(spans, coverage.tracks)
        for start_s, end_s in coverage.stretches.get(span.recording, ())
        if span.start_s < end_s and start_s < span.end_s
    ]


def _score_spans(predicted: list[Span], truth: list[Span]) -> Scores:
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


def _id_switches(predicted: list[Span], true_lanes: Lanes) -> list[int]:
    """Return how often each true label's id changes. A prediction stands for the label that it overlaps most."""
    ids_by_label = defaultdict(list)
    for span in sorted(predicted, key=lambda span: (span.recording, span.start_s)):
        shared_s = _shared_s(span, true_lanes[span.lane])
        if shared_s.any():
            ids_by_label[true_lanes[span.lane][shared_s.argmax()].label].append(span.label)
    return [sum(earlier != later for earlier, later in pairwise(ids)) for ids in ids_by_label.values()]


def _pair_f1(truth: list[Span], predicted_lanes: Lanes) -> float | None:
    """A true span stands for the id that covers most of it. One that nothing covers pairs with nothing."""
    ids: list[Hashable] = []
    for span in truth:
        others = predicted_lanes[span.lane]
        cover_s: defaultdict[Hashable, float] = defaultdict(float)
        for other, shared_s in zip(others, _shared_s(span, others), strict=True):
            cover_s[other.label] += shared_s
        ids.append(max(cover_s, key=cover_s.__getitem__) if any(cover_s.values()) else object())
    labels = [span.label for span in truth]
    pairs = _pairs(ids) + _pairs(labels)
    return 2 * _pairs(zip(ids, labels, strict=True)) / pairs if pairs else None


def _score_moments(predicted: Lanes, truth: Lanes, unsure: Lanes, coverage: Coverage) -> Scores:
    """For each coded hand and half second: is it holding anything?"""
    holding = []
    other = []
    sides = [side for side in SIDES if side in coverage.tracks]
    for recording, stretches in coverage.stretches.items():
        times_s = np.concatenate([np.arange(start_s + MOMENT_S / 2, end_s, MOMENT_S) for start_s, end_s in stretches])
        for side in sides:
            said, true, skipped = (_covers(lanes[recording, side], times_s) for lanes in (predicted, truth, unsure))
            holding += said[true].tolist()
            other += (~said[~true & ~skipped]).tolist()
    return {"holding_right": _mean(holding), "not_holding_right": _mean(other)}


def _on_tracks(spans: Iterable[Span], tracks: Sequence[str]) -> list[Span]:
    return [span for span in spans if span.track in tracks]


def _by_lane(spans: Iterable[Span]) -> Lanes:
    lanes: Lanes = defaultdict(list)
    for span in spans:
        lanes[span.lane].append(span)
    return lanes


def _shared_s(span: Span, others: list[Span]) -> np.ndarray:
    return np.array([max(0.0, min(span.end_s, other.end_s) - max(span.start_s, other.start_s)) for other in others])


def _best_iou(span: Span, others: list[Span]) -> float:
    shared_s = _shared_s(span, others)
    union_s = span.length_s + np.array([other.length_s for other in others]) - shared_s
    return float((shared_s / union_s).max(initial=0))


def _covers(spans: list[Span], times_s: np.ndarray) -> np.ndarray:
    covered = np.zeros(len(times_s), bool)
    for span in spans:
        covered[slice(*np.searchsorted(times_s, (span.start_s, span.end_s)))] = True
    return covered


def _pairs(labels: Iterable[Hashable]) -> int:
    return sum(count * (count - 1) // 2 for count in Counter(labels).values())


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values else None
