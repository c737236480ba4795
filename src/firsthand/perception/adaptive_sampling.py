"""Leaving out every second sample while the hands go on as they were. The choice rests only on earlier frames."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from firsthand.base.geometry import Side, iou
from firsthand.base.observation import CHUNK_S, SAMPLE_HZ, SURE_HAND
from firsthand.perception.batching import BatchQueue, PendingResult, read_ahead
from firsthand.perception.features import Projections, describe_object
from firsthand.perception.head_outputs import DetectedHand
from firsthand.perception.network import PerceivedFrame, patch_cover
from firsthand.video.frame import Frame, slot_of

PAIRS_A_CHUNK = round(CHUNK_S * SAMPLE_HZ / 2)
FIRM_HOLD_SCORE = 0.9
SAME_THING_SIMILARITY = 0.5
FREE_BELOW = 0.5  # the probability of holding anything
RESTING_IOU = 0.6


class _HandWithFeature(NamedTuple):
    hand: DetectedHand
    held_feature: np.ndarray | None  # of what it holds firmly


class AdaptiveSampler:
    """Decides which samples to skip. They come in pairs at SAMPLE_HZ; the first is kept, and decides on the second."""

    def __init__(self, projections: Projections) -> None:
        self._projections = projections
        self._pair = -1
        self._hands: dict[Side, _HandWithFeature] = {}
        self._is_steady = False

    def skips(self, frame: Frame) -> bool:
        """Return whether a frame need not go through the network."""
        return self._is_steady and _pair_of(frame) == self._pair

    def update(self, frame: Frame, perceived: PerceivedFrame) -> None:
        """Take in a frame that went through the network. Only the first of a pair counts."""
        pair = _pair_of(frame)
        if pair <= self._pair:
            return
        hands = {hand.side: self._state(hand, perceived) for hand in perceived.hands if hand.score >= SURE_HAND}
        # A chunk's first pair is compared with nothing, so that each chunk can be made alone.
        follows = pair == self._pair + 1 and pair % PAIRS_A_CHUNK > 0
        self._is_steady = follows and _are_steady(self._hands, hands)
        self._pair = pair
        self._hands = hands

    def _state(self, hand: DetectedHand, perceived: PerceivedFrame) -> _HandWithFeature:
        if not hand.objects or hand.objects[0].score < FIRM_HOLD_SCORE:
            return _HandWithFeature(hand, None)
        description = describe_object(perceived, patch_cover(hand.objects[0].mask))
        return _HandWithFeature(hand, self._projections.objects(description))


def sample_adaptively(
    frames: Iterable[Frame], queue: BatchQueue, sampler: AdaptiveSampler
) -> Iterator[tuple[Frame, PendingResult]]:
    """Queue and yield the frames that are not skipped. The network works ahead on the first of each pair."""
    pairs = (list(pair) for _, pair in groupby(frames, _pair_of))
    started = ((pair, queue.add(pair[0].picture)) for pair in pairs)
    for (first, *rest), wait_for_first in read_ahead(started, queue.depth):
        yield first, wait_for_first
        sampler.update(first, wait_for_first())
        for frame in rest:
            if not sampler.skips(frame):
                yield frame, queue.add(frame.picture)


def _pair_of(frame: Frame) -> int:
    return slot_of(frame.time_s, SAMPLE_HZ) // 2


def _are_steady(before: dict[Side, _HandWithFeature], now: dict[Side, _HandWithFeature]) -> bool:
    """Return whether the same hands are in view, and each is steady."""
    return before.keys() == now.keys() and all(_is_steady(before[side], now[side]) for side in now)


def _is_steady(before: _HandWithFeature, now: _HandWithFeature) -> bool:
    """Return whether a hand has kept hold of one thing, or rested. A free hand that moves may soon grasp."""
    if before.held_feature is not None and now.held_feature is not None:
        return bool(before.held_feature @ now.held_feature >= SAME_THING_SIMILARITY)
    is_free = max(before.hand.holding, now.hand.holding) < FREE_BELOW
    return is_free and iou(before.hand.box, now.hand.box) >= RESTING_IOU
