"""Reading the heads' dense output as hands and held objects."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from firsthand.base.geometry import SIDES, Box, Side, area, clipped, iou
from firsthand.base.observation import SURE_HAND, SURE_OBJECT
from firsthand.perception.boxes import box_cells, box_iou, mask_boxes
from firsthand.perception.heads import MASK_CELLS, VOTE_CELLS, Prediction

WEAKEST_HAND = 0.2
WEAKEST_OBJECT = 0.1
OBJECTS_A_HAND = 2
VOTERS = 128  # the cells whose votes for a box are counted
AGREEMENT_IOU = 0.5
DISTINCT_IOU = 0.3  # a further box is elected only by votes that overlap the earlier ones by less
MASK_SEARCH = 0.15  # how far beyond a box its mask is followed, as a share of its size
MASK_PULL = 0.35  # how far the box then moves towards the mask's bounds
# Two hands are one hand found twice if their boxes overlap this much, and their masks share this much of the smaller.
SAME_HAND_IOU = 0.7
SAME_HAND_MASK_SHARE = 0.4


@dataclass(frozen=True)
class HeldObject:
    """A thing that a hand holds in one picture."""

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
        """The box of the main thing that it holds, or None."""
        return self.objects[0].box if self.objects else None

    @property
    def parts(self) -> "tuple[DetectedHand | HeldObject, ...]":
        """The hand itself, and then what it holds."""
        return self, *self.objects


class _Channel(NamedTuple):
    """The heads' output for one hand, or for what one hand holds, in one frame."""

    mask: Tensor  # [rows * MASK_CELLS, columns * MASK_CELLS] probabilities
    votes: Tensor  # [cell, 4]
    cover: Tensor  # [cell]: the mask's mean over each voting cell
    trust: Tensor  # [cell]: the predicted IoU of each vote


def decode_hands(prediction: Prediction, frame: int) -> list[DetectedHand]:
    """Return the hands in one frame of a batch, weak hands and weak objects included."""
    scores = prediction.present[frame].sigmoid().tolist()
    holdings = prediction.holding[frame].sigmoid().tolist()
    masks = prediction.masks[frame].sigmoid()
    covers = F.avg_pool2d(masks, MASK_CELLS // VOTE_CELLS).flatten(1)
    trusts = prediction.trust[frame].sigmoid()
    channels = list(map(_Channel, masks, prediction.boxes[frame], covers, trusts))

    hands = []
    for index, side in enumerate(SIDES):
        if scores[index] < WEAKEST_HAND:
            continue
        for box in _elect_boxes(channels[index], count=1):
            objects = _decode_objects(channels[len(SIDES) + index], holdings[index])
            mask = _mask_within(channels[index].mask, box)
            hands.append(DetectedHand(side, scores[index], box, holdings[index], objects, mask))
    if len(hands) == 2 and _are_one_hand(*hands):
        return [max(hands, key=lambda hand: hand.score)]
    return hands


def confident(hands: list[DetectedHand]) -> list[DetectedHand]:
    """Return the hands that are believed by default, each with only the objects that are."""
    kept = []
    for hand in hands:
        if hand.score >= SURE_HAND:
            objects = tuple(held for held in hand.objects if held.score >= SURE_OBJECT)
            kept.append(replace(hand, objects=objects))
    return kept


def _decode_objects(channel: _Channel, holding: float) -> tuple[HeldObject, ...]:
    """Return what one hand holds, given the probability that it holds anything."""
    objects: list[HeldObject] = []
    for rank, elected in enumerate(_elect_boxes(channel, OBJECTS_A_HAND)):
        box = _pull_to_mask(elected, channel.mask)
        mask = _mask_within(channel.mask, box)
        # That the hand holds something speaks for the best box; any further one needs a mask of its own.
        score = holding if rank == 0 else holding * _mask_strength(mask, objects)
        if score >= WEAKEST_OBJECT:
            objects.append(HeldObject(score, box, mask))
    return tuple(objects)


def _elect_boxes(channel: _Channel, count: int) -> list[Box]:
    """Return up to `count` boxes that most cells agree on, best first, each the weighted mean of its votes."""
    weights, voters = (channel.cover.square() * channel.trust).topk(min(VOTERS, len(channel.cover)))
    votes = channel.votes[voters].clamp(0, 1)
    overlaps = box_iou(votes[:, None], votes[None])
    agreement = overlaps * (overlaps > AGREEMENT_IOU)
    elected = []
    for _ in range(count):
        # The root keeps a large, doubtful thing from outvoting a small, sure one.
        leader = ((agreement @ weights).sqrt() * weights).argmax()
        support = agreement[leader] * weights
        if support.sum() <= 0:
            break
        mean_vote = support @ votes / support.sum()
        elected.append(clipped(mean_vote.tolist()))
        weights = weights * (overlaps[leader] < DISTINCT_IOU)
    return [box for box in elected if area(box) > 0]


def _pull_to_mask(box: Box, mask: Tensor) -> Box:
    """Move a box part of the way to its mask's bounds. The two err in different ways, so this is better than either."""
    x0, y0, x1, y1 = box
    dx = MASK_SEARCH * (x1 - x0)
    dy = MASK_SEARCH * (y1 - y0)
    nearby = (mask > mask.max() / 2) & box_cells((x0 - dx, y0 - dy, x1 + dx, y1 + dy), *mask.shape)
    if not nearby.any():
        return box
    return clipped(torch.tensor(box).lerp(mask_boxes(nearby), MASK_PULL).tolist())


def _mask_within(mask: Tensor, box: Box) -> np.ndarray:
    return (mask * box_cells(box, *mask.shape)).numpy()


def _mask_strength(mask: np.ndarray, others: list[HeldObject]) -> float:
    """Return the typical probability of a mask's cells, counting as 0 those that other objects have."""
    unshared = mask * np.all([other.mask == 0 for other in others], axis=0)
    return float(np.square(unshared).sum() / (mask.sum() + 1))


def _are_one_hand(left: DetectedHand, right: DetectedHand) -> bool:
    if iou(left.box, right.box) <= SAME_HAND_IOU:
        return False
    shared = np.minimum(left.mask, right.mask).sum()
    return bool(shared > SAME_HAND_MASK_SHARE * min(left.mask.sum(), right.mask.sum()))
