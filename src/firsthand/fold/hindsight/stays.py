"""Cutting the wearer's time into stays: where they work at one spot, and where that spot changes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from firsthand.fold.hindsight.sequences import SampleRange, cosine, cut_at_changes, join_neighbours, likeliest_runs
from firsthand.fold.settings import Settings
from firsthand.fold.timed_observation import TimedObservation, reaches

# A second of work at a spot counts as 1 for a stay, and these count against one.
NO_HANDS_EVIDENCE = -0.3
MOVING_EVIDENCE = -1.0
SWITCH_COST = 0.8  # of the setting `visit_end_s`
# Frames on the move, or without hands, say less about the spot.
PASSING_WEIGHT = 0.3

# The spot changes where the pieces on both sides differ this much. See `cut_at_changes`.
LEAST_CHANGE_S = 0.4
CHANGED_BELOW = 0.7


@dataclass(frozen=True, eq=False)
class DecodedStay:
    start_s: float
    end_s: float
    feature_sum: np.ndarray


def find_stays(samples: Sequence[TimedObservation], settings: Settings) -> list[DecodedStay]:
    """Return the stays in samples that follow each other without a gap, in order."""
    seconds = np.array([sample.seconds for sample in samples])
    is_still = _speeds(samples) < settings.still_speed
    has_hands = np.array([_has_hands(sample, settings) for sample in samples])
    evidence = np.ones(len(samples))
    if settings.need_hands:
        evidence[~has_hands] = NO_HANDS_EVIDENCE
    if settings.need_still_camera:
        evidence[~is_still] = MOVING_EVIDENCE
    weights = np.where(evidence > 0, 1.0, PASSING_WEIGHT) * seconds
    features = np.array([sample.observation.scene for sample in samples]) * weights[:, None]

    def times(piece: SampleRange) -> tuple[float, float]:
        return samples[piece.first].start_s, samples[piece.stop - 1].end_s

    def affinity(earlier: SampleRange, later: SampleRange) -> float:
        """A glance away does not end a stay."""
        away_s = samples[later.first].start_s - samples[earlier.stop - 1].end_s
        if away_s >= settings.return_s:
            return -1.0
        return cosine(earlier.feature_sum, later.feature_sum) - CHANGED_BELOW

    pieces = []
    for first, stop in likeliest_runs(evidence * seconds, SWITCH_COST * settings.visit_end_s):
        for piece in cut_at_changes(features, first, stop, LEAST_CHANGE_S, CHANGED_BELOW):
            start_s, end_s = times(piece)
            if reaches(end_s - start_s, settings.visit_start_s):
                pieces.append(piece)
    return [DecodedStay(*times(stay), stay.feature_sum) for stay in join_neighbours(pieces, affinity)]


def _speeds(samples: Sequence[TimedObservation]) -> np.ndarray:
    """Return the camera's speed at each sample. One that has no motion of its own keeps the speed before it."""
    speeds = []
    speed = 0.0
    for sample in samples:
        if sample.observation.motion:
            speed = sample.observation.motion.speed
        speeds.append(speed)
    return np.array(speeds)


def _has_hands(sample: TimedObservation, settings: Settings) -> bool:
    return any(hand.score >= settings.hand_score for hand in sample.observation.hands)
