"""Scoring a memory's interactions and visits against a true timeline."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from firsthand.geometry import SIDES

UNSURE = "?"
MOMENT_S = 0.5
Scores = dict[str, float | None]


class Span(NamedTuple):
    recording: int
    track: str  # left, right or place
    start_s: float
    end_s: float
    label: Hashable


def score_timeline(
    predicted: Sequence[Span], truth: Sequence[Span], durations_s: Mapping[int, float]
) -> dict[str, Scores]:
    """Only the recordings in `durations_s` count. A true span labelled "?" is left out of every score."""
    unsure = _by_lane(one for one in truth if one.label == UNSURE)
    true = [one for one in truth if one.label != UNSURE]
    predicted = [one for one in predicted if one.recording in durations_s]
    judged = [one for one in predicted if _shared_s(one, unsure[one[:2]]).sum() <= _length_s(one) / 2]
    holds, visits = (
        _score_spans([one for one in judged if one.track in tracks], [one for one in true if one.track in tracks])
        for tracks in (SIDES, ("place",))
    )
    moments = _score_moments(_by_lane(predicted), _by_lane(true), unsure, durations_s)
    return {"interactions": holds | moments, "visits": visits}


def _score_spans(predicted: list[Span], truth: list[Span]) -> Scores:
    predicted_lanes, true_lanes = _by_lane(predicted), _by_lane(truth)
    # Each prediction stands for the true label that it overlaps most.
    matches = []
    for one in sorted(predicted, key=lambda one: (one.recording, one.start_s)):
        if (shared := _shared_s(one, true_lanes[one[:2]])).any():
            matches.append((true_lanes[one[:2]][shared.argmax()], one.label))
    ids_by_label = defaultdict(list)
    for true, identity in matches:
        ids_by_label[true.label].append(identity)
    switches = [sum(a != b for a, b in pairwise(ids)) for ids in ids_by_label.values()]
    # And each true span for the id that covers most of it. One that nothing covers pairs with nothing.
    ids: list[Hashable] = []
    for one in truth:
        cover: defaultdict[Hashable, float] = defaultdict(float)
        for other, shared_s in zip(predicted_lanes[one[:2]], _shared_s(one, predicted_lanes[one[:2]]), strict=True):
            cover[other.label] += shared_s
        ids.append(max(cover, key=cover.__getitem__) if any(cover.values()) else object())
    labels = [one.label for one in truth]
    pairs = _pairs(ids) + _pairs(labels)
    return {
        "predicted": len(predicted),
        "true": len(truth),
        "delta_n": len(predicted) - len(truth),
        "aiou_p": _mean([_best_iou(one, true_lanes[one[:2]]) for one in predicted]),
        "aiou_gt": _mean([_best_iou(one, predicted_lanes[one[:2]]) for one in truth]),
        "id_switches": _mean(switches),
        "pair_f1": 2 * _pairs(zip(ids, labels, strict=True)) / pairs if pairs else None,
    }


Lanes = defaultdict[tuple[int, str], list[Span]]


def _score_moments(predicted: Lanes, truth: Lanes, unsure: Lanes, durations_s: Mapping[int, float]) -> Scores:
    """For each hand and half second: is it holding anything?"""
    holding, other = [], []
    for recording, duration_s in durations_s.items():
        times_s = np.arange(MOMENT_S / 2, duration_s, MOMENT_S)
        for side in SIDES:
            said, true, skipped = (_covers(lanes[recording, side], times_s) for lanes in (predicted, truth, unsure))
            holding += said[true].tolist()
            other += (~said[~true & ~skipped]).tolist()
    return {"holding_right": _mean(holding), "not_holding_right": _mean(other)}


def _by_lane(spans: Iterable[Span]) -> Lanes:
    lanes: Lanes = defaultdict(list)
    for span in spans:
        lanes[span.recording, span.track].append(span)
    return lanes


def _length_s(span: Span) -> float:
    return span.end_s - span.start_s


def _shared_s(span: Span, others: list[Span]) -> np.ndarray:
    return np.array([max(0.0, min(span.end_s, one.end_s) - max(span.start_s, one.start_s)) for one in others])


def _best_iou(span: Span, others: list[Span]) -> float:
    shared_s = _shared_s(span, others)
    return float((shared_s / (_length_s(span) + np.array([*map(_length_s, others)]) - shared_s)).max(initial=0))


def _covers(spans: list[Span], times_s: np.ndarray) -> np.ndarray:
    covered = np.zeros(len(times_s), bool)
    for span in spans:
        covered[slice(*np.searchsorted(times_s, (span.start_s, span.end_s)))] = True
    return covered


def _pairs(labels: Iterable[Hashable]) -> int:
    return sum(count * (count - 1) // 2 for count in Counter(labels).values())


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values else None
