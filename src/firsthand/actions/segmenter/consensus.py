"""The one segmentation that agrees best with many drawn ones.

The likeliest path bets on exact boundaries. This one keeps the segments that most paths have in about that place.
"""

from collections.abc import Collection

import numpy as np

from firsthand.actions.segmenter.semi_markov import SampledPaths

WORTHWHILE = 0.25  # a segment raises F1 if its chance of a match is above half of F1
FIT = (0.35, 0.65)  # over these overlaps, by intersection over union, two segments come to match
FRAME_WORTH = 0.2  # of a typical action's right frames, beside that of a matched segment
CHUNK = 256


def consensus(paths: SampledPaths, typical_steps: float, background: Collection[int]) -> np.ndarray:
    """A label for each step. The classes in `background` count by their frames alone."""
    steps, classes = paths.shares.shape
    shape = (steps, steps + 1, classes)
    keys, counts = np.unique(np.ravel_multi_index(tuple(paths.segments.T), shape), return_counts=True)
    starts, ends, labels = np.unravel_index(keys, shape)
    totals = np.vstack([np.zeros(classes), paths.shares.cumsum(0)])
    gains = FRAME_WORTH * (totals[ends, labels] - totals[starts, labels]) / typical_steps
    for label in set(labels.tolist()) - set(background):
        own = labels == label
        gains[own] += _matches(starts[own], ends[own], counts[own]) / paths.count - WORTHWHILE
    return _best_tiling(starts, ends, labels, gains, classes)


def _matches(starts: np.ndarray, ends: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """How many of the drawn segments each one fits. They are of one class, and sorted by their starts."""
    reached, found = np.maximum.accumulate(ends), []
    for first in range(0, len(starts), CHUNK):
        start, end = starts[first : first + CHUNK, None], ends[first : first + CHUNK, None]
        near = slice(np.searchsorted(reached, start.min()), np.searchsorted(starts, end.max()))
        shared = np.minimum(end, ends[near]) - np.maximum(start, starts[near])
        fit = shared / (np.maximum(end, ends[near]) - np.minimum(start, starts[near]))
        found.append(((fit - FIT[0]) / (FIT[1] - FIT[0])).clip(0, 1) @ counts[near])
    return np.concatenate(found)


def _best_tiling(
    starts: np.ndarray, ends: np.ndarray, labels: np.ndarray, gains: np.ndarray, classes: int
) -> np.ndarray:
    """Of these segments, those that cover all steps with the most gain, and never one class twice in a row."""
    best = np.full((ends.max() + 1, classes + 1), -np.inf)  # by the end and class of the last segment
    best[0, classes] = 0
    chosen, before = np.zeros(best.shape, int), np.zeros(len(starts), int)
    for same in np.split(np.arange(len(starts)), np.flatnonzero(np.diff(starts)) + 1):
        so_far = best[starts[same[0]]]
        second, first = np.argsort(so_far)[-2:]
        before[same] = np.where(labels[same] == first, second, first)
        scores = so_far[before[same]] + gains[same]
        is_better = scores > best[ends[same], labels[same]]
        places = ends[same[is_better]], labels[same[is_better]]
        best[places], chosen[places] = scores[is_better], same[is_better]
    tiling, end, label = np.empty(len(best) - 1, int), len(best) - 1, best[-1].argmax()
    while end:
        one = chosen[end, label]
        tiling[starts[one] : end] = label
        end, label = starts[one], before[one]
    return tiling
