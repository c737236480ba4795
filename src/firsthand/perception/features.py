"""The compact features that tell one object, or one place, from another."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from firsthand.perception.network import PerceivedFrame, patch_cover

FEATURE_SIZE = 128
SURROUNDINGS_SHARE = 0.45


class Projection(nn.Module):
    """Removes what all things share, and plays down what changes between views of one thing."""

    centre: Tensor
    axes: Tensor

    def __init__(self, inputs: int, outputs: int = FEATURE_SIZE) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(inputs))
        self.register_buffer("axes", torch.eye(inputs, outputs))

    def forward(self, description: Tensor) -> np.ndarray:
        return F.normalize((description - self.centre) @ self.axes, dim=-1).numpy()


class Projections(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.objects = Projection(width)
        self.places = Projection(width)


def foreground(view: PerceivedFrame) -> Tensor:
    """[rows, columns]: how much of each patch travels with the camera: a hand, something held, a black rim."""
    covered = view.black.float()
    for hand in view.hands:
        for part in hand.parts:
            covered = torch.maximum(covered, part.score * patch_cover(part.mask))
    return covered


def describe_object(view: PerceivedFrame, cover: Tensor) -> Tensor:
    """Its purest patches, less what they share with their neighbours: the hand, the light, the table."""
    cover = cover / cover.max().clamp(min=1e-6)
    around = F.max_pool2d(cover[None], 5, stride=1, padding=2)[0] * (1 - cover) ** 4
    own, surroundings = (F.normalize(view.pooled(weights), dim=0) for weights in (cover**4, around))
    return own - SURROUNDINGS_SHARE * surroundings


def describe_place(view: PerceivedFrame, covered: Tensor) -> Tensor:
    return F.normalize(view.pooled((1 - 2 * covered).clamp(min=1e-3)), dim=0)
