"""Deciding a hand's side over its track: one frame of a lone hand often looks like either."""

from dataclasses import replace

from firsthand.base.geometry import Box, Side, iou, other_side
from firsthand.base.observation import Observation
from firsthand.fold.timed_observation import TimedObservation

SAME_HAND_IOU = 0.4
# A side that has held for this long takes as long to overturn.
LONGEST_CONVICTION_S = 0.75


class SteadySides:
    def __init__(self, hand_score: float) -> None:
        self._hand_score = hand_score
        self._last: dict[Side, tuple[Box, float]] = {}  # each side's box, and the conviction in it

    def corrected(self, moment: TimedObservation) -> TimedObservation:
        hands = [hand for hand in moment.observation.hands if hand.score >= self._hand_score]
        last = self._last
        if len(hands) == 1 and (other := other_side(hands[0].side)) in last:
            hand, (box, conviction_s) = hands[0], last[other]
            own_overlap = iou(hand.box, last[hand.side][0]) if hand.side in last else 0.0
            if iou(hand.box, box) > max(SAME_HAND_IOU, 2 * own_overlap) and conviction_s > moment.seconds:
                self._last = {other: (hand.box, conviction_s - moment.seconds)}
                return replace(moment, observation=_with_sides_swapped(moment.observation))
        self._last = {}
        for hand in hands:
            conviction_s = moment.seconds + (last[hand.side][1] if hand.side in last else 0.0)
            self._last[hand.side] = hand.box, min(conviction_s, LONGEST_CONVICTION_S)
        return moment


def _with_sides_swapped(observation: Observation) -> Observation:
    return replace(
        observation,
        hands=tuple(replace(hand, side=other_side(hand.side)) for hand in observation.hands),
        candidates=tuple(replace(one, hand=one.hand and other_side(one.hand)) for one in observation.candidates),
    )
