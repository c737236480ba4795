"""How actions follow each other and how long they last, counted from the labels."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import torch

from firsthand.actions.data.dataset import Video
from firsthand.actions.model_card import ModelCard
from firsthand.actions.segmenter.semi_markov import SemiMarkovModel

LONGEST = 12  # in typical actions; a longer one is decoded as several of the same class
GOES_ON = 0.01  # ... each of which is followed by another with at least this chance
LEAST_SPREAD = 0.3
MOST_BRIDGED_CLASSES = 200


def segment_statistics(videos: Sequence[Video], card: ModelCard) -> dict[str, np.ndarray]:
    """`bigrams` [pairs, 3]: a class, the next one and the count. `durations` [2, classes]: log-normal, in seconds.

    `bridges` are the bigrams across the commonest class, which is usually the pause between two actions.
    """
    labels = [[card.numbers[str(one.label)] for one in video.labelled] for video in videos]
    start, flat = len(card.classes), np.concatenate(labels)
    logs = np.log([one.end_s - one.start_s for video in videos for one in video.labelled])
    seen = np.bincount(flat, minlength=start) + 1  # each class starts with one segment like all others
    mean = (np.bincount(flat, logs, start) + logs.mean()) / seen
    spread = np.sqrt((np.bincount(flat, (logs - mean[flat]) ** 2, start) + logs.var()) / seen)
    statistics = {
        "bigrams": _counted([pair for row in labels for pair in pairwise([start, *row])]),
        "durations": np.stack([mean, np.maximum(spread, LEAST_SPREAD)]),
    }
    if card.settings.task == "segment" and 2 < start <= MOST_BRIDGED_CLASSES:
        pause = int(seen.argmax())
        triples = [one for row in labels for one in zip([pause, *row], row, row[1:], strict=False)]
        statistics["bridges"] = _counted([(before, after) for before, one, after in triples if one == pause])
    return statistics


def transitions(bigrams: np.ndarray, classes: int) -> np.ndarray:
    """[classes + 1, classes]: the probability of each next class. The last row is the start of a video."""
    counts = _table(bigrams, classes)
    return _normalised(counts + _normalised(counts.sum(0) + 0.1))


def chain_of(statistics: Mapping[str, np.ndarray], step_s: float, typical_s: float) -> SemiMarkovModel:
    mean, spread = statistics["durations"]
    if "bridges" in statistics:
        classes, follows = _bridged(statistics["bigrams"], statistics["bridges"], len(mean))
    else:
        classes, follows = np.arange(len(mean)), transitions(statistics["bigrams"], len(mean))
    follows = follows + GOES_ON * np.eye(*follows.shape) + 1e-9
    edges_s = step_s * np.r_[1e-3, np.arange(1, max(round(LONGEST * typical_s / step_s), 1) + 1) + 0.5]
    shorter = torch.special.ndtr(torch.from_numpy((np.log(edges_s)[:, None] - mean) / spread)).numpy()
    return SemiMarkovModel(classes, follows, np.log(np.diff(shorter, axis=0) + 1e-12)[:, classes])


def _bridged(bigrams: np.ndarray, bridges: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The pause gets a state for each class before it, and so does not forget what is due next."""
    pairs, across = _table(bigrams, count), _table(bridges, count)[:-1]
    pause = pairs.sum(0).argmax()
    is_action = np.arange(count) != pause
    pauses = ((pairs[:-1, pause] + 1) / (pairs[:-1].sum(1) + 2))[:, None]
    direct, across = pairs[:-1] * is_action, across * is_action
    either = _normalised(direct + across + 2 * _normalised((pairs.sum(0) + 0.1) * is_action))
    opening = transitions(bigrams, count)[-1:]
    follows = [
        [_normalised(direct + 5 * either) * (1 - pauses), np.eye(count) * pauses],
        [_normalised(across + 5 * either), np.zeros((count, count))],
        [opening * is_action, opening * ~is_action],
    ]
    return np.r_[np.arange(count), np.full(count, pause)], np.block(follows)


def _counted(pairs: Sequence[tuple[int, int]]) -> np.ndarray:
    distinct, counts = np.unique(np.array(pairs, int).reshape(-1, 2), axis=0, return_counts=True)
    return np.c_[distinct, counts]


def _table(counted: np.ndarray, classes: int) -> np.ndarray:
    counts = np.zeros((classes + 1, classes), np.float32)
    counts[counted[:, 0], counted[:, 1]] = counted[:, 2]
    return counts


def _normalised(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(-1, keepdims=True)
