"""Deciding a hand's side over time, since one frame of a lone hand often looks like either. Not in the paper."""

from dataclasses import replace
from typing import NamedTuple

from firsthand.base.geometry import Box, Side, iou, other_side
from firsthand.base.observation import Hand, Observation
from firsthand.fold.timed_observation import TimedObservation

SAME_HAND_IOU = 0.4
# A side that has held for this long takes as long to overturn.
LONGEST_EVIDENCE_S = 0.75


class _PreviousHand(NamedTuple):
    box: Box
    evidence_s: float  # how long it was detected as this side, less how long as the other


class SteadySides:
    """Corrects the side of a lone hand that lies where the other hand just was. Give it the samples in order."""

    def __init__(self, hand_score: float) -> None:
        self._hand_score = hand_score
        self._previous: dict[Side, _PreviousHand] = {}

    def corrected(self, sample: TimedObservation) -> TimedObservation:
        """Return the sample, with left and right swapped if its lone hand has the wrong side."""
        hands = [hand for hand in sample.observation.hands if hand.score >= self._hand_score]
        previous = self._previous
        seconds = sample.seconds
        if len(hands) == 1 and self._continues_other_hand(hands[0], seconds):
            side = other_side(hands[0].side)
            self._previous = {side: _PreviousHand(hands[0].box, previous[side].evidence_s - seconds)}
            return replace(sample, observation=_with_sides_swapped(sample.observation))
        self._previous = {}
        for hand in hands:
            earlier_s = previous[hand.side].evidence_s if hand.side in previous else 0.0
            self._previous[hand.side] = _PreviousHand(hand.box, min(seconds + earlier_s, LONGEST_EVIDENCE_S))
        return sample

    def _continues_other_hand(self, hand: Hand, seconds: float) -> bool:
        """Return whether a hand fits the other side's last box far better, and that side's evidence outlasts it."""
        other = self._previous.get(other_side(hand.side))
        if other is None:
            return False
        same = self._previous.get(hand.side)
        same_overlap = iou(hand.box, same.box) if same else 0.0
        return iou(hand.box, other.box) > max(SAME_HAND_IOU, 2 * same_overlap) and other.evidence_s > seconds


def _with_sides_swapped(observation: Observation) -> Observation:
    hands = tuple(replace(hand, side=other_side(hand.side)) for hand in observation.hands)
    candidates = tuple(
        replace(candidate, hand=other_side(candidate.hand)) if candidate.hand else candidate
        for candidate in observation.candidates
    )
    return replace(observation, hands=hands, candidates=candidates)
