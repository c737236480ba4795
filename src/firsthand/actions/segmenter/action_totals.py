"""How often and how long each action is done in one video, and a bias on a segmentation towards that.

This is the setting `tally`. Transitions cannot know that the salt is in already, nor that a new person's hands look
like stirring all the time.

Totals are [2, classes]: the number of a class's segments, and the square root of its share of the time.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from firsthand.actions.data.dataset import UNLABELLED, Video, runs
from firsthand.actions.model_card import ModelCard
from firsthand.actions.segmenter.semi_markov import SampledPaths

FEWEST_VIDEOS = 10
NEARLY_ALL = 0.9
LENGTH_MARGIN = 1.25
ROUNDS = 4
# Each has a row for each of the two totals.
LEAST_VARIANCE = np.array([[0.1], [1e-4]])
UPDATE_RATE = np.array([[0.4], [0.3]])
STRONGEST_BIAS = np.array([[6.0], [3.0]])


def total_statistics(videos: Sequence[Video], card: ModelCard) -> dict[str, np.ndarray]:
    """Return the mean and the variance of each class's totals, over the videos that have the class.

    Return nothing unless enough videos are labelled nearly throughout.
    """
    class_count = len(card.classes)
    video_totals = []
    lengths_s = []
    for video in videos:
        labels = video.frame_labels(card.classes)
        known = labels[labels != UNLABELLED]
        if video.frames and len(known) >= NEARLY_ALL * video.frames:
            _, _, segment_labels = runs(known)
            segment_counts = np.bincount(segment_labels, minlength=class_count)
            time_shares = np.bincount(known, minlength=class_count) / len(known)
            video_totals.append([segment_counts, np.sqrt(time_shares)])
            lengths_s.append(video.duration_s)
    if len(video_totals) < FEWEST_VIDEOS:
        return {}

    totals = np.array(video_totals)
    has_class = totals[:, :1] > 0
    video_counts = has_class.sum(0).clip(1)
    mean = totals.sum(0) / video_counts
    variance = (has_class * (totals - mean) ** 2).sum(0) / video_counts
    return {
        "tally.mean": mean,
        "tally.variance": variance + LEAST_VARIANCE + mean**2 / video_counts**2,
        "tally.expected": has_class.mean(0)[0] >= NEARLY_ALL,
        "tally.lengths_s": np.array([min(lengths_s) / LENGTH_MARGIN, max(lengths_s) * LENGTH_MARGIN]),
    }


def biases_towards_totals(
    sample: Callable[[np.ndarray], SampledPaths],
    duration_s: float,
    class_count: int,
    statistics: Mapping[str, np.ndarray],
) -> np.ndarray:
    """Return [2, classes]: what to add to the log-odds of starting each class, and of each step in it.

    `sample` draws paths with such biases.
    """
    biases = np.zeros((2, class_count))
    shortest_s, longest_s = statistics.get("tally.lengths_s", (0, 0))
    if not shortest_s < duration_s < longest_s:  # a clip, or a whole shift, has other totals than the training videos
        return biases
    count_variance, share_variance = statistics["tally.variance"]
    stiffness = np.stack([1 / count_variance, 0.5 / np.sqrt(share_variance)])
    # An action that many videos do without is held back when there is too much of it, and never urged.
    upper_limit = STRONGEST_BIAS * statistics["tally.expected"]
    for _ in range(ROUNDS):
        paths = sample(biases)
        segment_counts = np.bincount(paths.segments[:, 2], minlength=class_count) / paths.count
        totals = np.stack([segment_counts, np.sqrt(paths.shares.mean(0))])
        wanted = (stiffness * (statistics["tally.mean"] - totals)).clip(-STRONGEST_BIAS, upper_limit)
        biases += UPDATE_RATE * (wanted - biases)
    return biases
