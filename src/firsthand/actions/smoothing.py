"""The likeliest segments, given each moment's class probabilities and how actions follow each other and last."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from firsthand.actions.card import Card
from firsthand.actions.data import Video

MOST_SMOOTHED_CLASSES = 1000  # each step weighs every pair of them
EVIDENCE = 4.0  # neighbouring windows err together: a typical action counts as this many independent looks
LONGEST = 12  # in typical actions; a longer one is decoded as several of the same class
LEAST_SPREAD = 0.3


def segment_statistics(videos: Sequence[Video], card: Card) -> dict[str, np.ndarray]:
    """`bigrams` [pairs, 3]: a class, the next one and the count. `durations` [2, classes]: log-normal, in seconds."""
    labels = [[card.numbers[str(one.label)] for one in video.labelled] for video in videos]
    start = len(card.classes)
    pairs, counts = np.unique([pair for row in labels for pair in pairwise([start, *row])], axis=0, return_counts=True)
    flat = np.concatenate(labels)
    logs = np.log([one.end_s - one.start_s for video in videos for one in video.labelled])
    seen = np.bincount(flat, minlength=start) + 1  # each class starts with one segment like all others
    mean = (np.bincount(flat, logs, start) + logs.mean()) / seen
    spread = np.sqrt((np.bincount(flat, (logs - mean[flat]) ** 2, start) + logs.var()) / seen)
    return {"bigrams": np.c_[pairs, counts], "durations": np.stack([mean, np.maximum(spread, LEAST_SPREAD)])}


def transitions(bigrams: np.ndarray, classes: int) -> np.ndarray:
    """[classes + 1, classes]: the probability of each next class. The last row is the start of a video."""
    counts = np.zeros((classes + 1, classes), np.float32)
    counts[bigrams[:, 0], bigrams[:, 1]] = bigrams[:, 2]
    overall = counts.sum(0) + 0.1
    counts += overall / overall.sum()
    return counts / counts.sum(1, keepdims=True)


def smoothed(
    probabilities: np.ndarray, step_s: float, typical_s: float, statistics: Mapping[str, np.ndarray]
) -> np.ndarray:
    """A label for each row of [steps, classes], by semi-Markov Viterbi decoding."""
    classes = probabilities.shape[1]
    lengths_s = step_s * np.arange(1, max(round(LONGEST * typical_s / step_s), 1) + 1)[:, None]
    mean, spread = statistics["durations"]
    durations = -0.5 * ((np.log(lengths_s) - mean) / spread) ** 2 - np.log(spread)
    evidence = np.log(probabilities + 1e-4, dtype=np.float64) * min(EVIDENCE * step_s / typical_s, 1)
    return best_path(evidence, np.log(transitions(statistics["bigrams"], classes)), durations)


def best_path(evidence: np.ndarray, follows: np.ndarray, durations: np.ndarray) -> np.ndarray:
    """All are logarithms: [steps, classes], [classes + 1, classes] and [longest, classes]."""
    steps, classes = evidence.shape
    totals, each = np.vstack([np.zeros(classes), evidence.cumsum(0)]), np.arange(classes)
    opening = np.empty((steps + 1, classes))  # the best score of a segment that starts here, less the totals so far
    previous, length = np.zeros((2, steps + 1, classes), np.int32)
    opening[0] = follows[-1]
    for end in range(1, steps + 1):
        reach = min(end, len(durations))
        candidates = opening[end - reach : end][::-1] + durations[:reach]
        length[end] = candidates.argmax(0) + 1
        closing = candidates[length[end] - 1, each] + totals[end]
        followed = closing[:, None] + follows[:-1]
        previous[end] = followed.argmax(0)
        opening[end] = followed[previous[end], each] - totals[end]
    labels, end, label = np.empty(steps, int), steps, closing.argmax()
    while end:
        start = end - length[end, label]
        labels[start:end] = label
        end, label = start, previous[start, label]
    return labels
