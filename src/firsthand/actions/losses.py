"""The loss that all the networks share."""

from collections.abc import Mapping

from torch import Tensor
from torch.nn import functional

from firsthand.actions.data.dataset import UNLABELLED

NamedTensors = Mapping[str, Tensor]  # a batch's targets, or a network's weights


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """Return the mean loss of logits [..., classes] over the labels [...] that are known, or zero if none is."""
    total = functional.cross_entropy(logits.flatten(0, -2), labels.flatten(), ignore_index=UNLABELLED, reduction="sum")
    return total / (labels != UNLABELLED).sum().clamp(min=1)
