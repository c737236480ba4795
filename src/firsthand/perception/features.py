"""The compact features that tell one object, or one place, from another."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from firsthand.perception.network import PerceivedFrame, patch_cover

FEATURE_SIZE = 128
SURROUNDINGS_SHARE = 0.45


class Projection(nn.Module):
    """A fitted linear map from descriptions to features.

    It removes what all things share, and plays down what changes between views of one thing.
    """

    centre: Tensor
    axes: Tensor

    def __init__(self, inputs: int, outputs: int = FEATURE_SIZE) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(inputs))
        self.register_buffer("axes", torch.eye(inputs, outputs))

    def forward(self, description: Tensor) -> np.ndarray:
        """Turn descriptions [..., inputs] into features [..., outputs] of unit length."""
        return F.normalize((description - self.centre) @ self.axes, dim=-1).numpy()


class Projections(nn.Module):
    """The projections for objects and for places, from tokens of `width` channels."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.objects = Projection(width)
        self.places = Projection(width)


def foreground(perceived: PerceivedFrame) -> Tensor:
    """Return how much of each patch [rows, columns] moves with the camera: a hand, something held, a black rim."""
    covered = perceived.black.float()
    for hand in perceived.hands:
        for part in hand.parts:
            covered = torch.maximum(covered, part.score * patch_cover(part.mask))
    return covered


def describe_object(perceived: PerceivedFrame, cover: Tensor) -> Tensor:
    """Return the description [width] of the object that covers the patches by `cover` [rows, columns].

    It is the mean token of its purest patches, less what they share with their neighbours: the hand, the light, the
    table.
    """
    cover = cover / cover.max().clamp(min=1e-6)
    around = F.max_pool2d(cover[None], 5, stride=1, padding=2)[0] * (1 - cover) ** 4
    inside = F.normalize(perceived.pooled(cover**4), dim=0)
    surroundings = F.normalize(perceived.pooled(around), dim=0)
    return inside - SURROUNDINGS_SHARE * surroundings


def describe_place(perceived: PerceivedFrame, covered: Tensor) -> Tensor:
    """Return the mean token [width] of the background, at unit length, given the `foreground` of the frame."""
    background = (1 - 2 * covered).clamp(min=1e-3)
    return F.normalize(perceived.pooled(background), dim=0)
