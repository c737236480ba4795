"""How actions follow each other and how long they last, as a semi-Markov model."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from firsthand.actions.bigrams import count_matrix, count_pairs, normalise, transition_probabilities
from firsthand.actions.data.dataset import Video
from firsthand.actions.model_card import ModelCard
from firsthand.actions.segmenter.semi_markov import SemiMarkovModel
from firsthand.base.spans import length_s

LONGEST_ACTION = 12  # in typical actions; a longer one is decoded as several of the same class
SELF_TRANSITION = 0.01  # ... each of which is followed by another with at least this probability
LEAST_SPREAD = 0.3
MOST_BRIDGED_CLASSES = 200


def grammar_statistics(videos: Sequence[Video], card: ModelCard) -> dict[str, np.ndarray]:
    """Return what the model needs beside the bigrams.

    `durations` [2, classes] are the mean and the spread of the logarithm of each class's length in seconds.
    `bridges` are the bigrams across the commonest class, which is usually the pause between two actions.
    """
    class_count = len(card.classes)
    sequences = [card.class_numbers(video.labelled) for video in videos]
    labels = np.concatenate(sequences)
    log_lengths = np.log([length_s(segment) for video in videos for segment in video.labelled])

    counts = np.bincount(labels, minlength=class_count) + 1  # each class starts with one segment like all others
    mean = (np.bincount(labels, log_lengths, class_count) + log_lengths.mean()) / counts
    variance = (np.bincount(labels, (log_lengths - mean[labels]) ** 2, class_count) + log_lengths.var()) / counts
    statistics = {"durations": np.stack([mean, np.maximum(np.sqrt(variance), LEAST_SPREAD)])}
    if card.settings.task == "segment" and 2 < class_count <= MOST_BRIDGED_CLASSES:
        statistics["bridges"] = _count_bridges(sequences, pause=int(counts.argmax()))
    return statistics


def semi_markov_model(statistics: Mapping[str, np.ndarray], step_s: float, typical_s: float) -> SemiMarkovModel:
    """Return the model for steps of `step_s` seconds."""
    mean, spread = statistics["durations"]
    class_count = len(mean)
    if "bridges" in statistics:
        state_classes, transitions = _bridged_states(statistics["bigrams"], statistics["bridges"], class_count)
    else:
        state_classes = np.arange(class_count)
        transitions = transition_probabilities(statistics["bigrams"], class_count)
    transitions = transitions + SELF_TRANSITION * np.eye(*transitions.shape) + 1e-9

    most_steps = max(round(LONGEST_ACTION * typical_s / step_s), 1)
    edges_s = step_s * np.r_[1e-3, np.arange(1, most_steps + 1) + 0.5]
    deviations = (np.log(edges_s)[:, None] - mean) / spread
    cumulative = torch.special.ndtr(torch.from_numpy(deviations)).numpy()
    log_durations = np.log(np.diff(cumulative, axis=0) + 1e-12)
    return SemiMarkovModel(state_classes, transitions, log_durations[:, state_classes])


def _count_bridges(sequences: Sequence[Sequence[int]], pause: int) -> np.ndarray:
    bridges = []
    for labels in sequences:
        for before, label, after in zip([pause, *labels], labels, labels[1:], strict=False):
            if label == pause:
                bridges.append((before, after))
    return count_pairs(bridges)


def _bridged_states(bigrams: np.ndarray, bridges: np.ndarray, class_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each state's class, and the transitions [states + 1, states].

    The pause gets a state for each class before it, and so does not forget what is due next.
    """
    counts = count_matrix(bigrams, class_count)
    pause = counts.sum(0).argmax()
    is_action = np.arange(class_count) != pause
    pause_probability = ((counts[:-1, pause] + 1) / (counts[:-1].sum(1) + 2))[:, None]

    direct = counts[:-1] * is_action
    across_pause = count_matrix(bridges, class_count)[:-1] * is_action
    either_way = normalise(direct + across_pause + 2 * normalise((counts.sum(0) + 0.1) * is_action))
    opening = transition_probabilities(bigrams, class_count)[-1:]

    # Each is a pair of blocks: to an action, and to a pause.
    from_action = [
        normalise(direct + 5 * either_way) * (1 - pause_probability),
        np.eye(class_count) * pause_probability,
    ]
    from_pause = [normalise(across_pause + 5 * either_way), np.zeros((class_count, class_count))]
    from_start = [opening * is_action, opening * ~is_action]
    state_classes = np.r_[np.arange(class_count), np.full(class_count, pause)]
    return state_classes, np.block([from_action, from_pause, from_start])
