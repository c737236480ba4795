"""Reading the heads' dense output as hands and held objects."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from firsthand.base.geometry import SIDES, Box, Side, area, clipped, in_pixels, iou
from firsthand.base.observation import SURE_HAND, SURE_OBJECT
from firsthand.perception.boxes import box_iou, mask_boxes
from firsthand.perception.heads import MASK_CELLS, VOTE_CELLS, Prediction

WEAKEST_HAND = 0.2
WEAKEST_OBJECT = 0.1
OBJECTS_A_HAND = 2
VOTERS = 128
AGREEMENT_IOU = 0.5
MASK_SEARCH = 0.15
MASK_PULL = 0.35
SAME_HAND_IOU = 0.7


@dataclass(frozen=True)
class HeldObject:
    score: float
    box: Box
    mask: np.ndarray = field(repr=False, compare=False)  # [rows, columns] probabilities over the picture


@dataclass(frozen=True)
class DetectedHand:
    """One of the wearer's hands. `box` covers the hand and the visible forearm."""

    side: Side
    score: float
    box: Box
    holding: float  # the probability that it holds anything
    objects: tuple[HeldObject, ...]  # the main one first
    mask: np.ndarray = field(repr=False, compare=False)

    @property
    def object_box(self) -> Box | None:
        return self.objects[0].box if self.objects else None

    @property
    def parts(self) -> "tuple[DetectedHand | HeldObject, ...]":
        return self, *self.objects


def decode_hands(prediction: Prediction, frame: int) -> list[DetectedHand]:
    """The hands in one frame of a batch, weak hands and weak objects included."""
    present, holding, masks, boxes, trust = (part[frame] for part in prediction)
    masks, trust = masks.sigmoid(), trust.sigmoid()
    cover = F.avg_pool2d(masks, MASK_CELLS // VOTE_CELLS).flatten(1)
    hands = []
    scores = zip(present.sigmoid().tolist(), holding.sigmoid().tolist(), strict=True)
    for hand, (score, holds) in enumerate(scores):
        if score < WEAKEST_HAND or not (elected := _elect(boxes[hand], cover[hand], trust[hand], 1)):
            continue
        held, objects = hand + 2, list[HeldObject]()
        for rank, box in enumerate(_elect(boxes[held], cover[held], trust[held], OBJECTS_A_HAND)):
            box = _drawn_to_mask(box, masks[held])
            mask = _within(masks[held], box)
            # That the hand holds something speaks for the best box; any further one needs a mask of its own.
            chance = holds * (_strength(mask, objects) if rank else 1.0)
            if chance >= WEAKEST_OBJECT:
                objects.append(HeldObject(chance, box, mask))
        mask = _within(masks[hand], elected[0])
        hands.append(DetectedHand(SIDES[hand], score, elected[0], holds, tuple(objects), mask))
    if len(hands) == 2 and iou(hands[0].box, hands[1].box) > SAME_HAND_IOU and _share_a_mask(*hands):
        return [max(hands, key=lambda one: one.score)]
    return hands


def confident(hands: list[DetectedHand]) -> list[DetectedHand]:
    return [
        replace(hand, objects=tuple(one for one in hand.objects if one.score >= SURE_OBJECT))
        for hand in hands
        if hand.score >= SURE_HAND
    ]


def _elect(votes: Tensor, cover: Tensor, trust: Tensor, count: int) -> list[Box]:
    """The boxes that most cells agree on, each the mean of its votes."""
    weights, voters = (cover.square() * trust).topk(min(VOTERS, len(cover)))
    votes = votes[voters].clamp(0, 1)
    overlaps = box_iou(votes[:, None], votes[None])
    agreement = overlaps * (overlaps > AGREEMENT_IOU)
    elected = []
    for _ in range(count):
        # The root keeps a large, doubtful thing from outvoting a small, sure one.
        leader = ((agreement @ weights).sqrt() * weights).argmax()
        support = agreement[leader] * weights
        if support.sum() <= 0:
            break
        elected.append(clipped((support @ votes / support.sum()).tolist()))
        weights = weights * (overlaps[leader] < 0.3)
    return [box for box in elected if area(box) > 0]


def _drawn_to_mask(box: Box, mask: Tensor) -> Box:
    """Votes and masks err in different ways, so a box between the two is better than either."""
    dx, dy = MASK_SEARCH * (box[2] - box[0]), MASK_SEARCH * (box[3] - box[1])
    nearby = (mask > mask.max() / 2) & box_cells((box[0] - dx, box[1] - dy, box[2] + dx, box[3] + dy), *mask.shape)
    return clipped(torch.tensor(box).lerp(mask_boxes(nearby), MASK_PULL).tolist()) if nearby.any() else box


def _within(mask: Tensor, box: Box) -> np.ndarray:
    return (mask * box_cells(box, *mask.shape)).numpy()


def box_cells(box: Box, rows: int, columns: int) -> Tensor:
    """Boolean [rows, columns]: the cells that a box touches."""
    x0, y0, x1, y1 = (max(value, 0.0) for value in in_pixels(box, (columns, rows)))
    cells = np.zeros((rows, columns), bool)
    cells[int(y0) : math.ceil(y1), int(x0) : math.ceil(x1)] = True
    return torch.from_numpy(cells)


def _strength(mask: np.ndarray, others: list[HeldObject]) -> float:
    """The typical probability of a mask's cells, leaving out those that other objects have."""
    own = mask * np.all([other.mask == 0 for other in others], axis=0)
    return float(np.square(own).sum() / (mask.sum() + 1))


def _share_a_mask(a: DetectedHand, b: DetectedHand) -> bool:
    return bool(np.minimum(a.mask, b.mask).sum() > 0.4 * min(a.mask.sum(), b.mask.sum()))
