"""How far a prediction is from a batch's labels."""

import torch
from torch import Tensor
from torch.nn import functional as F

from firsthand.heads.augment import AugmentedBatch
from firsthand.heads.examples import UNKNOWN
from firsthand.perception.boxes import box_iou
from firsthand.perception.heads import MASK_CELLS, VOTE_CELLS, Prediction

CHANNEL_OF_SLOT = [0, 1, 2, 3, 2, 3]
# Labelled footage favours busy hands: about one in seven is free.
FREE_WEIGHT = 2.5
UNKNOWN_WEIGHT = 0.5


def detection_loss(prediction: Prediction, batch: AugmentedBatch) -> Tensor:
    """Return the scalar loss: whether each hand is there and holds, the masks, and the boxes."""
    present = batch.visible[:, :2]
    known = batch.holding != UNKNOWN
    known_weight = 1 + (FREE_WEIGHT - 1) * (batch.holding == 0)
    holding_weight = present * torch.where(known, known_weight, UNKNOWN_WEIGHT)
    state_loss = F.binary_cross_entropy_with_logits(prediction.present, present.float())
    state_loss += F.binary_cross_entropy_with_logits(prediction.holding, batch.holding, holding_weight)

    # A hand's mask always has a target. That of its object has one if the hold is known, or neither is in view.
    out_of_view = ~present & ~batch.visible[:, 2:4]
    has_target = torch.cat([torch.ones_like(present), known | out_of_view], dim=1)
    return 0.5 * state_loss + _mask_loss(prediction.masks, batch, has_target) + 2 * _box_loss(prediction, batch)


def _mask_loss(logits: Tensor, batch: AugmentedBatch, has_target: Tensor) -> Tensor:
    """Return cross-entropy plus Dice loss, over the channels [batch, channel] that have a target."""
    target = torch.cat([batch.masks[:, :2], torch.maximum(batch.masks[:, 2:4], batch.masks[:, 4:])], dim=1)
    per_cell = F.binary_cross_entropy_with_logits(logits, target, reduction="none").mean((2, 3))
    found = logits.sigmoid()
    dice = 1 - (2 * (found * target).sum((2, 3)) + 1) / ((found + target).sum((2, 3)) + 1)
    return ((5 * per_cell + 1.5 * dice * batch.visible[:, :4]) * has_target).mean()


def _box_loss(prediction: Prediction, batch: AugmentedBatch) -> Tensor:
    """Return the loss of each cell's vote for the box of the thing that covers it. Each thing weighs the same."""
    cover = F.avg_pool2d(batch.masks, MASK_CELLS // VOTE_CELLS).flatten(2)
    weight = batch.visible[..., None] * cover / cover.sum(2, keepdim=True).clamp(min=1e-6)
    votes = prediction.boxes[:, CHANNEL_OF_SLOT]
    truth = batch.boxes[:, :, None]
    overlap = box_iou(votes, truth)
    trust = prediction.trust[:, CHANNEL_OF_SLOT]
    trust_loss = F.binary_cross_entropy_with_logits(trust, overlap.detach(), reduction="none")
    errors = 1 - overlap + 2 * (votes - truth).abs().mean(-1) + 0.3 * trust_loss
    return (weight * errors).sum() / batch.visible.sum().clamp(min=1)
