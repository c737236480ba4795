"""Drawing whole segmentations from a semi-Markov model. A segment is a row of its start, its end and its class."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class SemiMarkovModel:
    """Several states may show the same class."""

    classes: np.ndarray  # of each state
    follows: np.ndarray  # [states + 1, states]: probabilities, of which none is 0. The last row opens a video.
    durations: np.ndarray  # [longest, states]: log-probabilities of 1, 2, ... steps


@dataclass(frozen=True)
class SampledPaths:
    count: int
    segments: np.ndarray  # of all paths together; neighbours in a path differ in class
    shares: np.ndarray  # [steps, classes]: of the paths that have the class there


def drawn_paths(chain: SemiMarkovModel, evidence: np.ndarray, openings: np.ndarray, count: int) -> SampledPaths:
    """Exact draws. Both arrays are logarithms, [steps, classes]: for lying in a class, and for starting it."""
    rows = _backward(chain, *_forward(chain, evidence[:, chain.classes], openings[:, chain.classes]), count)
    _, starts, ends, states = rows[np.lexsort((rows[:, 1], rows[:, 0]))].T
    labels = chain.classes[states]
    is_new = (starts == 0) | (labels != np.roll(labels, 1))
    starts, ends, labels = starts[is_new], ends[np.roll(is_new, -1)], labels[is_new]
    changes = np.zeros((len(evidence) + 1, evidence.shape[1]))
    np.add.at(changes, (starts, labels), 1)
    np.add.at(changes, (ends, labels), -1)
    return SampledPaths(count, np.c_[starts, ends, labels], changes.cumsum(0)[:-1] / count)


def _forward(chain: SemiMarkovModel, evidence: np.ndarray, openings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log-weight of each state's start at each step, less its evidence so far, and the odds of its end there."""
    totals, backwards = evidence.cumsum(0), chain.durations[::-1].copy()
    opening, closing = openings.astype(float), np.zeros((len(evidence) + 1, evidence.shape[1]))
    opening[0] += np.log(chain.follows[-1])
    for end, total in enumerate(totals, 1):
        reach = min(end, len(backwards))
        candidates = opening[end - reach : end] + backwards[-reach:]
        best = candidates.max(0)
        weights = np.log(np.exp(candidates - best).sum(0)) + best + total
        closing[end] = np.exp(weights - (top := weights.max()))
        if end < len(opening):
            opening[end] += np.log(closing[end] @ chain.follows[:-1]) + top - total
    return opening, closing


def _backward(chain: SemiMarkovModel, opening: np.ndarray, closing: np.ndarray, count: int) -> np.ndarray:
    """Rows of a path's number, a start, an end and a state."""
    rng, lengths = np.random.default_rng(0), np.arange(1, len(chain.durations) + 1)

    def drawn(odds: np.ndarray) -> np.ndarray:
        below = odds.cumsum(1)
        return (below < rng.random((len(odds), 1)) * below[:, -1:]).sum(1)

    paths, ends, odds, rows = np.arange(count), np.full(count, len(opening)), np.tile(closing[-1], (count, 1)), []
    while len(paths):
        states, firsts = drawn(odds), ends[:, None] - lengths
        weights = np.where(firsts >= 0, opening[firsts.clip(0), states[:, None]] + chain.durations.T[states], -np.inf)
        starts = ends - lengths[drawn(np.exp(weights - weights.max(1, keepdims=True)))]
        rows.append(np.c_[paths, starts, ends, states])
        paths, ends, states = (one[starts > 0] for one in (paths, starts, states))
        odds = closing[ends] * chain.follows[:-1].T[states]
    return np.concatenate(rows)
