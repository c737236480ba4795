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
    present = batch.visible[:, :2]
    known = batch.holding != UNKNOWN
    weight = present * torch.where(known, 1 + (FREE_WEIGHT - 1) * (batch.holding == 0), UNKNOWN_WEIGHT)
    states = F.binary_cross_entropy_with_logits(prediction.present, present.float())
    states += F.binary_cross_entropy_with_logits(prediction.holding, batch.holding, weight)
    taught = torch.cat([torch.ones_like(present), known | ~present & ~batch.visible[:, 2:4]], dim=1)
    return 0.5 * states + _mask_loss(prediction.masks, batch, taught) + 2 * _box_loss(prediction, batch)


def _mask_loss(logits: Tensor, batch: AugmentedBatch, taught: Tensor) -> Tensor:
    target = torch.cat([batch.masks[:, :2], torch.maximum(batch.masks[:, 2:4], batch.masks[:, 4:])], dim=1)
    per_cell = F.binary_cross_entropy_with_logits(logits, target, reduction="none").mean((2, 3))
    found = logits.sigmoid()
    dice = 1 - (2 * (found * target).sum((2, 3)) + 1) / ((found + target).sum((2, 3)) + 1)
    return ((5 * per_cell + 1.5 * dice * batch.visible[:, :4]) * taught).mean()


def _box_loss(prediction: Prediction, batch: AugmentedBatch) -> Tensor:
    """Each cell votes for the box of the thing that covers it; each thing weighs the same."""
    cover = F.avg_pool2d(batch.masks, MASK_CELLS // VOTE_CELLS).flatten(2)
    weight = batch.visible[..., None] * cover / cover.sum(2, keepdim=True).clamp(min=1e-6)
    votes, truth = prediction.boxes[:, CHANNEL_OF_SLOT], batch.boxes[:, :, None]
    overlap = box_iou(votes, truth)
    trust = prediction.trust[:, CHANNEL_OF_SLOT]
    honesty = F.binary_cross_entropy_with_logits(trust, overlap.detach(), reduction="none")
    errors = 1 - overlap + 2 * (votes - truth).abs().mean(-1) + 0.3 * honesty
    return (weight * errors).sum() / batch.visible.sum().clamp(min=1)
