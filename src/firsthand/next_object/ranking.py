"""Ranking the candidates by a softmax over their weighted cues, and fitting the weights."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from firsthand.next_object.habits import PRIOR, PickUp, habits_of, pick_ups
from firsthand.store.past_spans import PastSpan

PRIOR_STRENGTH = 1.0
NEWTON_STEPS = 8


class ObjectGuess(NamedTuple):
    """An object that may be picked up next, and where."""

    object: int | None  # None for a thing that the memory does not know yet
    probability: float
    place: int | None


def rank_objects(
    past: Sequence[PastSpan], recording: int, at_s: float, weights: np.ndarray | None = None
) -> list[ObjectGuess]:
    """Return the candidates at a moment, the likeliest first. Without `weights`, they are fitted to this very past."""
    if weights is None:
        weights = fit_weights(list(pick_ups(past)))
    habits = habits_of(past)
    candidates, cues = habits.cues(recording, at_s)
    probabilities = _softmax(cues @ weights)
    return [
        ObjectGuess(candidates[row], float(probabilities[row]), habits.likeliest_place(candidates[row]))
        for row in np.argsort(-probabilities, kind="stable")
    ]


def fit_weights(examples: Sequence[PickUp]) -> np.ndarray:
    """Return the [cues] weights that best predict the examples. With no examples, they are the prior.

    Newton's method minimises the cross-entropy plus a penalty on the squared distance from the prior.
    """
    prior = np.array(list(PRIOR.values()))
    weights = prior
    for _ in range(NEWTON_STEPS):
        gradient = PRIOR_STRENGTH * (weights - prior)
        hessian = PRIOR_STRENGTH * np.eye(len(prior))
        for cues, answer, _ in examples:
            probabilities = _softmax(cues @ weights)
            expected_cues = probabilities @ cues
            gradient += expected_cues - cues[answer]
            hessian += (cues.T * probabilities) @ cues - np.outer(expected_cues, expected_cues)
        step = np.linalg.solve(hessian, gradient)
        weights = weights - step / max(1.0, np.abs(step).max())  # a full step can overshoot while far away
    return weights


def _softmax(scores: np.ndarray) -> np.ndarray:
    exponentials = np.exp(scores - scores.max())
    return exponentials / exponentials.sum()
