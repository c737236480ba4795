"""The one segmentation that agrees best with many sampled ones.

The likeliest path bets on exact boundaries. This one keeps the segments that most paths have in about that place.
"""

from collections.abc import Collection

import numpy as np

from firsthand.actions.data.dataset import span_ious
from firsthand.actions.segmenter.semi_markov import SampledPaths

SEGMENT_COST = 0.25  # a segment raises F1 if its chance of a match is above half of F1
NO_MATCH_IOU = 0.35  # between these two overlaps, two segments match in part
FULL_MATCH_IOU = 0.65
FRAME_WORTH = 0.2  # of a typical action's right frames, beside that of a matched segment
SEGMENTS_AT_A_TIME = 256


def consensus_labels(paths: SampledPaths, typical_steps: float, background: Collection[int]) -> np.ndarray:
    """Return a label for each step. The classes in `background` count by their frames alone."""
    step_count, class_count = paths.shares.shape
    shape = (step_count, step_count + 1, class_count)
    keys, counts = np.unique(np.ravel_multi_index(tuple(paths.segments.T), shape), return_counts=True)
    starts, ends, labels = np.unravel_index(keys, shape)  # the distinct segments, sorted by their starts

    shares_so_far = np.vstack([np.zeros(class_count), paths.shares.cumsum(0)])
    gains = FRAME_WORTH * (shares_so_far[ends, labels] - shares_so_far[starts, labels]) / typical_steps
    for label in set(labels.tolist()) - set(background):
        in_class = labels == label
        matches = _count_matches(starts[in_class], ends[in_class], counts[in_class])
        gains[in_class] += matches / paths.count - SEGMENT_COST
    return _best_tiling(starts, ends, labels, gains, class_count)


def _count_matches(starts: np.ndarray, ends: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return how many sampled segments each segment matches. They are of one class, and sorted by their starts."""
    furthest_ends = np.maximum.accumulate(ends)
    matches = []
    for first in range(0, len(starts), SEGMENTS_AT_A_TIME):
        block = slice(first, first + SEGMENTS_AT_A_TIME)
        near = slice(np.searchsorted(furthest_ends, starts[block].min()), np.searchsorted(starts, ends[block].max()))
        ious = span_ious(starts[block, None], ends[block, None], starts[near], ends[near])
        degrees = ((ious - NO_MATCH_IOU) / (FULL_MATCH_IOU - NO_MATCH_IOU)).clip(0, 1)
        matches.append(degrees @ counts[near])
    return np.concatenate(matches)


def _best_tiling(
    starts: np.ndarray, ends: np.ndarray, labels: np.ndarray, gains: np.ndarray, class_count: int
) -> np.ndarray:
    """Return each step's label, from the segments that cover all steps with most gain and no class twice in a row."""
    step_count = ends.max()
    # Both are by the end and the class of a tiling's last segment. A further class stands for the empty tiling.
    best_gain = np.full((step_count + 1, class_count + 1), -np.inf)
    last_segment = np.zeros(best_gain.shape, int)
    best_gain[0, class_count] = 0
    previous_label = np.zeros(len(starts), int)

    with_same_start = np.split(np.arange(len(starts)), np.flatnonzero(np.diff(starts)) + 1)
    for segments in with_same_start:
        gain_before = best_gain[starts[segments[0]]]
        runner_up, winner = np.argsort(gain_before)[-2:]
        previous_label[segments] = np.where(labels[segments] == winner, runner_up, winner)
        totals = gain_before[previous_label[segments]] + gains[segments]
        is_better = totals > best_gain[ends[segments], labels[segments]]
        better = segments[is_better]
        best_gain[ends[better], labels[better]] = totals[is_better]
        last_segment[ends[better], labels[better]] = better

    tiling = np.empty(step_count, int)
    end = step_count
    label = best_gain[end].argmax()
    while end:
        segment = last_segment[end, label]
        tiling[starts[segment] : end] = label
        end = starts[segment]
        label = previous_label[segment]
    return tiling
