"""Leaving out every second sample while the hands go on as they were. The choice rests only on earlier frames."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np

from firsthand.base.geometry import Side, iou
from firsthand.base.observation import CHUNK_S, SAMPLE_HZ, SURE_HAND
from firsthand.perception.batching import PendingView, Queue, ahead
from firsthand.perception.decode import DetectedHand
from firsthand.perception.features import Projections, describe_object
from firsthand.perception.network import PerceivedFrame, patch_cover
from firsthand.video.frame import Frame, slot_of

PAIRS_A_STRETCH = round(CHUNK_S * SAMPLE_HZ / 2)
FIRM_HOLD = 0.9
SAME_THING = 0.5
FREE = 0.5
RESTING_IOU = 0.6

Hands = dict[Side, tuple[DetectedHand, np.ndarray | None]]  # each with the feature of what it holds firmly


class AdaptiveSampler:
    """Samples at SAMPLE_HZ come in pairs. The first of each is always looked at, and decides on the second."""

    def __init__(self, projections: Projections) -> None:
        self._projections, self._pair, self._hands, self._is_steady = projections, -1, Hands(), False

    def spares(self, frame: Frame) -> bool:
        return self._is_steady and _pair_of(frame) == self._pair

    def note(self, frame: Frame, view: PerceivedFrame) -> None:
        if (pair := _pair_of(frame)) > self._pair:
            follows, hands = pair == self._pair + 1 and pair % PAIRS_A_STRETCH > 0, _hands(view, self._projections)
            self._pair, self._hands, self._is_steady = pair, hands, follows and _is_steady(self._hands, hands)


def paced(frames: Iterable[Frame], queue: Queue, pace: AdaptiveSampler) -> Iterator[tuple[Frame, PendingView]]:
    """The frames that are not spared. The network works ahead on the first of each pair."""
    pairs = (list(pair) for _, pair in groupby(frames, _pair_of))
    for (first, *second), view in ahead(((pair, queue.add(pair[0].picture)) for pair in pairs), queue.depth):
        yield first, view
        pace.note(first, view())
        yield from ((frame, queue.add(frame.picture)) for frame in second if not pace.spares(frame))


def _pair_of(frame: Frame) -> int:
    return slot_of(frame.time_s, SAMPLE_HZ) // 2


def _hands(view: PerceivedFrame, projections: Projections) -> Hands:
    def feature(hand: DetectedHand) -> np.ndarray | None:
        if not hand.objects or hand.objects[0].score < FIRM_HOLD:
            return None
        return projections.objects(describe_object(view, patch_cover(hand.objects[0].mask)))

    return {hand.side: (hand, feature(hand)) for hand in view.hands if hand.score >= SURE_HAND}


def _is_steady(before: Hands, now: Hands) -> bool:
    """Each hand has stayed out of view, kept hold of one thing, or rested. One that moves freely may soon grasp."""

    def goes_on(side: Side) -> bool:
        (earlier, held), (hand, holds) = before[side], now[side]
        if held is not None and holds is not None:
            return bool(held @ holds >= SAME_THING)
        return max(earlier.holding, hand.holding) < FREE and iou(earlier.box, hand.box) >= RESTING_IOU

    return before.keys() == now.keys() and all(map(goes_on, now))
