"""Which action follows which, counted from the labels.

Counted pairs are [pairs, 3]: a class, the next class and the count. A further class stands for a video's start.
"""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from firsthand.actions.data.dataset import Video, number_names
from firsthand.actions.data.windows import Windows
from firsthand.actions.model_card import ModelCard


def count_bigrams(videos: Sequence[Video], card: ModelCard) -> np.ndarray:
    """Count the pairs of neighbouring labels."""
    pairs: list[tuple[int, int]] = []
    for video in videos:
        pairs += pairwise([len(card.classes), *card.class_numbers(video.labelled)])
    return count_pairs(pairs)


def count_pairs(pairs: Sequence[tuple[int, int]]) -> np.ndarray:
    distinct, counts = np.unique(np.array(pairs, int).reshape(-1, 2), axis=0, return_counts=True)
    return np.c_[distinct, counts]


def count_matrix(counted_pairs: np.ndarray, class_count: int) -> np.ndarray:
    """Return the counts as [classes + 1, classes]."""
    firsts, seconds, counts = counted_pairs.T
    matrix = np.zeros((class_count + 1, class_count), np.float32)
    matrix[firsts, seconds] = counts
    return matrix


def transition_probabilities(bigrams: np.ndarray, class_count: int) -> np.ndarray:
    """Return [classes + 1, classes]: the probability of each next class, smoothed by how common it is."""
    counts = count_matrix(bigrams, class_count)
    return normalise(counts + normalise(counts.sum(0) + 0.1))


def bigram_prediction(bigrams: np.ndarray, class_count: int, last: np.ndarray) -> np.ndarray:
    """Return [cuts, classes] from the `last` label before each cut. An unknown label counts as a video's start."""
    return transition_probabilities(bigrams, class_count)[last.clip(max=class_count)]


def last_labels(videos: Sequence[Video], cuts: Windows, classes: Sequence[str]) -> np.ndarray:
    """Return the class of the last segment to start before each cut, or len(classes) where there is none."""
    number_of_class = number_names(classes)
    starts = []
    labels = []
    for video in videos:
        starts.append([video.span(segment)[0] for segment in video.labelled])
        labels.append([len(classes)] + [number_of_class[str(segment.label)] for segment in video.labelled])
    last = [labels[video][bisect_left(starts[video], cut)] for video, cut in zip(cuts.video, cuts.end, strict=True)]
    return np.array(last)


def normalise(counts: np.ndarray) -> np.ndarray:
    """Return the counts divided by their sum along the last axis."""
    return counts / counts.sum(-1, keepdims=True)
