"""Sampling whole segmentations, or paths, from a semi-Markov model: forward filtering, then backward sampling."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class SemiMarkovModel:
    """States that follow each other and last for some steps. Several states may show the same class."""

    state_classes: np.ndarray
    transitions: np.ndarray  # [states + 1, states]: probabilities, of which none is 0. The last row opens a video.
    log_durations: np.ndarray  # [longest, states]: log-probabilities of 1, 2, ... steps


@dataclass(frozen=True)
class SampledPaths:
    """Several segmentations of one video. Neighbouring segments of a path differ in class."""

    count: int
    segments: np.ndarray  # [segments of all paths, 3]: the start, the end and the class
    shares: np.ndarray  # [steps, classes]: the share of the paths that have the class there


def sample_paths(model: SemiMarkovModel, evidence: np.ndarray, start_evidence: np.ndarray, count: int) -> SampledPaths:
    """Draw `count` paths from the exact posterior.

    Both arrays are logarithms, [steps, classes]: the evidence that a step lies in a class, and that it starts one.
    """
    classes = model.state_classes
    start_weights, end_odds = _filter_forward(model, evidence[:, classes], start_evidence[:, classes])
    paths, starts, ends, states = _sample_backward(model, start_weights, end_odds, count).T
    order = np.lexsort((starts, paths))
    starts = starts[order]
    ends = ends[order]
    labels = classes[states[order]]

    # Neighbours of one class are joined.
    is_first = (starts == 0) | (labels != np.roll(labels, 1))
    starts = starts[is_first]
    ends = ends[np.roll(is_first, -1)]
    labels = labels[is_first]

    changes = np.zeros((len(evidence) + 1, evidence.shape[1]))
    np.add.at(changes, (starts, labels), 1)
    np.add.at(changes, (ends, labels), -1)
    return SampledPaths(count, np.c_[starts, ends, labels], changes.cumsum(0)[:-1] / count)


def _filter_forward(
    model: SemiMarkovModel, evidence: np.ndarray, start_evidence: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights of starts [steps, states], and the odds of ends [steps + 1, states].

    A start's weight is a logarithm, less the state's evidence so far, so that it holds for a segment of any length.
    """
    step_count, state_count = evidence.shape
    longest_first = model.log_durations[::-1].copy()
    start_weights = start_evidence.astype(float)
    start_weights[0] += np.log(model.transitions[-1])
    end_odds = np.zeros((step_count + 1, state_count))
    for end, evidence_so_far in enumerate(evidence.cumsum(0), 1):
        reach = min(end, len(longest_first))
        by_start = start_weights[end - reach : end] + longest_first[-reach:]
        best = by_start.max(0)
        end_weights = np.log(np.exp(by_start - best).sum(0)) + best + evidence_so_far
        top = end_weights.max()
        end_odds[end] = np.exp(end_weights - top)
        if end < step_count:
            start_weights[end] += np.log(end_odds[end] @ model.transitions[:-1]) + top - evidence_so_far
    return start_weights, end_odds


def _sample_backward(model: SemiMarkovModel, start_weights: np.ndarray, end_odds: np.ndarray, count: int) -> np.ndarray:
    """Draw all paths at once, last segment first. Return [segments, 4]: the path, the start, the end and the state."""
    rng = np.random.default_rng(0)
    lengths = np.arange(1, len(model.log_durations) + 1)
    paths = np.arange(count)
    ends = np.full(count, len(start_weights))
    state_odds = np.tile(end_odds[-1], (count, 1))
    rows = []
    while len(paths):
        states = _draw_columns(state_odds, rng)
        possible_starts = ends[:, None] - lengths
        weights = start_weights[possible_starts.clip(0), states[:, None]] + model.log_durations.T[states]
        weights = np.where(possible_starts >= 0, weights, -np.inf)
        length_odds = np.exp(weights - weights.max(1, keepdims=True))
        starts = ends - lengths[_draw_columns(length_odds, rng)]
        rows.append(np.c_[paths, starts, ends, states])

        is_unfinished = starts > 0
        paths = paths[is_unfinished]
        ends = starts[is_unfinished]
        state_odds = end_odds[ends] * model.transitions[:-1].T[states[is_unfinished]]
    return np.concatenate(rows)


def _draw_columns(odds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw a column for each row, in proportion to its odds."""
    cumulative = odds.cumsum(1)
    return (cumulative < rng.random((len(odds), 1)) * cumulative[:, -1:]).sum(1)
