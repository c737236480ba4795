"""Putting another detector's boxes in the place of our own detections."""

from dataclasses import replace

import numpy as np

from firsthand.base.geometry import Box, iou
from firsthand.importers.detections.given import GivenHand
from firsthand.perception.boxes import box_cells
from firsthand.perception.head_outputs import DetectedHand, HeldObject
from firsthand.perception.heads import MASK_CELLS
from firsthand.perception.network import PerceivedFrame

AGREEING_IOU = 0.5
LEAST_COVER = 0.01  # of each cell in a given box, so that its mask is never empty


def with_given_hands(perceived: PerceivedFrame, hands: list[GivenHand]) -> PerceivedFrame:
    """Return the frame with the given hands and objects in place of the detected ones.

    A hand's mask is its box. An object's is our own mask where we found the same object, and else all but the hands.
    """
    rows, columns = perceived.tokens.shape[:2]
    shape = (rows * MASK_CELLS, columns * MASK_CELLS)
    hand_masks = [hand.mask for hand in perceived.hands]
    not_skin = 1 - np.max([np.zeros(shape, np.float32), *hand_masks], axis=0)
    our_objects = [held for hand in perceived.hands for held in hand.objects]

    def held_object(score: float, box: Box) -> HeldObject:
        mask = next((held.mask for held in our_objects if iou(held.box, box) >= AGREEING_IOU), not_skin)
        return HeldObject(score, box, (mask + LEAST_COVER) * box_cells(box, *shape).numpy())

    def detected_hand(hand: GivenHand) -> DetectedHand:
        objects = tuple(held_object(score, box) for score, box in hand.objects)
        mask = box_cells(hand.box, *shape).float().numpy()
        return DetectedHand(hand.side, hand.score, hand.box, float(hand.holding), objects, mask)

    return replace(perceived, hands=[detected_hand(hand) for hand in hands])
