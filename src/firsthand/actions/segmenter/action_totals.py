"""How often and how long each action is done in one video, and a pull on a segmentation towards that.

Transitions cannot know that the salt is in already, nor that a new person's hands look like stirring all the time.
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
# For the count of a class's segments, and for the root of its share of the time.
LEAST_VARIANCE, RATES, STRONGEST = np.array([[[0.1], [1e-4]], [[0.4], [0.3]], [[6], [3]]])


def tally_statistics(videos: Sequence[Video], card: ModelCard) -> dict[str, np.ndarray]:
    """Nothing, unless enough videos are labelled throughout. Only those that have a class count for it."""
    tallies, lengths_s, classes = [], [], len(card.classes)
    for video in videos:
        labels = video.frame_labels(card.classes)
        if len(known := labels[labels != UNLABELLED]) >= NEARLY_ALL * video.frames > 0:
            counts, frames = (np.bincount(one, minlength=classes) for one in (runs(known)[2], known))
            tallies.append([counts, np.sqrt(frames / len(known))])
            lengths_s.append(video.duration_s)
    if len(tallies) < FEWEST_VIDEOS:
        return {}
    is_done = np.array(tallies)[:, :1] > 0
    mean = np.sum(tallies, 0) / is_done.sum(0).clip(1)
    variance = (is_done * (tallies - mean) ** 2).sum(0) / is_done.sum(0).clip(1)
    return {
        "tally.mean": mean,
        "tally.variance": variance + LEAST_VARIANCE + mean**2 / is_done.sum(0).clip(1) ** 2,
        "tally.expected": is_done.mean(0)[0] >= NEARLY_ALL,
        "tally.lengths_s": np.array([min(lengths_s) / LENGTH_MARGIN, max(lengths_s) * LENGTH_MARGIN]),
    }


def tally_pulls(
    draw: Callable[[np.ndarray], SampledPaths], duration_s: float, classes: int, statistics: Mapping[str, np.ndarray]
) -> np.ndarray:
    """[2, classes]: what to add to the log-odds of starting each class, and of each step in it. `draw` tries some."""
    pulls = np.zeros((2, classes))
    shortest_s, longest_s = statistics.get("tally.lengths_s", (0, 0))
    if not shortest_s < duration_s < longest_s:  # a clip, or a whole shift, is not tallied like the training videos
        return pulls
    variance = statistics["tally.variance"]
    stiffness = np.stack([1 / variance[0], 0.5 / np.sqrt(variance[1])])
    for _ in range(ROUNDS):
        paths = draw(pulls)
        tally = [np.bincount(paths.segments[:, 2], minlength=classes) / paths.count, np.sqrt(paths.shares.mean(0))]
        # An action that many videos do without is held back when there is too much of it, and never urged.
        wanted = (stiffness * (statistics["tally.mean"] - tally)).clip(
            -STRONGEST, STRONGEST * statistics["tally.expected"]
        )
        pulls += RATES * (wanted - pulls)
    return pulls
