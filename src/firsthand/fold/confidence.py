"""How likely an interaction is to be right: that a true hold of its hand overlaps it with a temporal IoU of 0.5.

A logistic model, which `benchmarks/confidence.py` fits. Most wrong interactions are pieces of a longer hold, so it
looks at what the hand held just before and after as well.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from firsthand.base.spans import Timed, length_s
from firsthand.fold.settings import Settings

CONTEXT_S = 3.0  # on each side of the interaction
SHORTEST_CONTEXT_S = 1.0
SHORT_S = 0.5
# A confidence of 1 is kept for what a user drew.
LOWEST = 0.01
HIGHEST = 0.99


class HandReading(NamedTuple):
    """What was detected of one hand in a sample, and the time for which that stands."""

    start_s: float
    end_s: float
    hand_score: float  # 0 if the hand was not detected
    object_score: float  # of the likeliest thing in it, or 0
    likeness: float  # the cosine between that thing and the interaction's


class Cues(NamedTuple):
    """The model's inputs. They are weighted by time and relative to the thresholds, to suit any rate and detector."""

    shortness: float  # 1 for no length at all, and ever less for longer
    hand_margin: float  # the hand's mean score while in view: 0 at the threshold, and 1 at certainty
    object_margin: float  # likewise for the thing, over the whole interaction
    held_around: float  # the log of the time held with the context, over the interaction's own length
    same_around: float  # the share of the nearest context in which the hand holds a thing like this one


WEIGHTS = Cues(shortness=-5.27, hand_margin=4.08, object_margin=2.19, held_around=-1.75, same_around=-3.73)
BIAS = -2.74


def confidence_of(cues: Cues, weights: Cues = WEIGHTS, bias: float = BIAS) -> float:
    """Return the probability, to two decimals."""
    log_odds = bias + sum(weight * cue for weight, cue in zip(weights, cues, strict=True))
    probability = (1 + math.tanh(log_odds / 2)) / 2
    return round(min(max(probability, LOWEST), HIGHEST), 2)


def cues_of(hold: Timed, readings: Sequence[HandReading], settings: Settings) -> Cues:
    """Return the cues of an interaction from its hand's readings, which reach CONTEXT_S beyond it if the video does."""
    starts_s, ends_s, hand_scores, object_scores, likenesses = np.reshape(readings, (-1, len(HandReading._fields))).T
    in_view = _passes(hand_scores, settings.hand_score)
    is_holding = in_view & _passes(object_scores, settings.object_score)

    def seconds_within(margin_s: float) -> np.ndarray:
        """Return how long each reading overlaps the interaction, once that is widened on both sides."""
        overlaps_s = np.minimum(ends_s, hold.end_s + margin_s) - np.maximum(starts_s, hold.start_s - margin_s)
        return np.maximum(overlaps_s, 0.0)

    hold_s = length_s(hold)
    near_s = min(max(hold_s, SHORTEST_CONTEXT_S), CONTEXT_S)
    inside_s = seconds_within(0.0)
    in_view_s = inside_s * in_view
    held_around_s = (seconds_within(CONTEXT_S) - inside_s) * is_holding
    held_near_s = (seconds_within(near_s) - inside_s) * is_holding
    return Cues(
        shortness=SHORT_S / (hold_s + SHORT_S),
        hand_margin=float(in_view_s @ _margins(hand_scores, settings.hand_score) / (in_view_s.sum() or 1.0)),
        object_margin=float(in_view_s @ _margins(object_scores, settings.object_score) / hold_s),
        held_around=math.log1p(held_around_s.sum() / hold_s),
        same_around=float(held_near_s @ np.maximum(likenesses, 0.0) / (2 * near_s)),
    )


def without_scores(readings: Sequence[HandReading], settings: Settings) -> list[HandReading]:
    """Return readings that say only whether each score passed, for a detector whose scale the model does not know."""
    return [
        reading._replace(
            hand_score=float(_passes(reading.hand_score, settings.hand_score)),
            object_score=float(_passes(reading.object_score, settings.object_score)),
        )
        for reading in readings
    ]


def _passes(scores: np.ndarray | float, threshold: float) -> np.ndarray | bool:
    return (scores > 0) & (scores >= threshold)


def _margins(scores: np.ndarray, threshold: float) -> np.ndarray:
    """Return how far each score has come from the threshold towards 1."""
    return np.where(scores >= 1, 1.0, np.maximum(scores - threshold, 0.0) / (1 - threshold or 1.0))
