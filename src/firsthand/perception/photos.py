"""How a thing looks in a crop. A user's photo and a stored thumbnail go through the very same steps."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional as F

from firsthand.base.hardware import choose_hardware
from firsthand.perception.backbone import PATCH, load_backbone, prepare
from firsthand.perception.features import Projection
from firsthand.perception.models import backbone_file
from firsthand.perception.weights import load_weights, trained_file, weights_id

GRID = 8  # patches a side; more found no more
BATCH = 16
LOOK_SIZE = 256
# The range and the number of bins of brightness, red against green, and green against blue.
COLOUR_AXES = ((0.0, 1.0, 4), (-0.2, 0.4, 7), (-0.2, 0.4, 7))
COLOUR_BINS = 4 * 7 * 7
COLOUR_WEIGHT = 1.5


class CropDescriber:
    """The published backbone, not the detector's adapted one: a search works whichever heads made the memory."""

    def __init__(self, backbone: Path | None = None) -> None:
        self._hardware = choose_hardware()
        self.backbone = load_backbone(backbone_file(backbone))
        self.size = 4 * self.backbone.width + COLOUR_BINS
        prepare(self.backbone, self._hardware, BATCH * GRID * GRID)

    @torch.no_grad()
    def describe(self, pictures: Sequence[Image.Image]) -> Tensor:
        """[pictures, size]: the class token, the middle's tokens at three depths, and the middle's colours."""
        described = []
        for first in range(0, len(pictures), BATCH):
            squares = [one.resize((GRID * PATCH,) * 2, Image.Resampling.BICUBIC) for one in pictures[first:][:BATCH]]
            pixels = torch.from_numpy(np.stack([np.asarray(one) for one in squares])).permute(0, 3, 1, 2) / 255
            taps = self._hardware.run(self._taps, pixels)
            tokens = [taps[-1][:, 0], *(_middle(GRID) @ tap[:, 1:] for tap in taps)]
            parts = [*(F.normalize(one) for one in tokens), COLOUR_WEIGHT * _colours(pixels)]
            described.append(torch.cat(parts, 1))
        return torch.cat(described)

    @torch.no_grad()
    def _taps(self, pixels: Tensor) -> list[Tensor]:
        return [tap.float().cpu() for tap in self.backbone(pixels.to(self._hardware.device))]


class PhotoEncoder(CropDescriber):
    def __init__(self, backbone: Path | None = None) -> None:
        super().__init__(backbone)
        self._projection = Projection(self.size, LOOK_SIZE)
        file = trained_file("looks")
        load_weights(self._projection, file)
        self.id = "looks-" + weights_id(file, self.backbone)

    def embed(self, pictures: Sequence[Image.Image]) -> np.ndarray:
        """[pictures, LOOK_SIZE], of unit length."""
        return self._projection(self.describe(pictures))


def _middle(side: int) -> Tensor:
    """Weights over a square, which fall towards its edges, where the background is."""
    window = torch.hann_window(side + 2, periodic=False)[1:-1]
    return F.normalize(torch.outer(window, window).flatten(), p=1, dim=0)


def _colours(pixels: Tensor) -> Tensor:
    """The root of a soft histogram. The backbone was trained to ignore colour, which tells two mugs apart."""
    small = F.avg_pool2d(pixels, 4)
    red, green, blue = small.flatten(2).unbind(1)
    total = red + green + blue + 0.1
    memberships = []
    for values, (low, high, bins) in zip(
        (total / 3, (red - green) / total, (green - blue) / total), COLOUR_AXES, strict=True
    ):
        position = (values.clamp(low, high) - low) / (high - low) * (bins - 1)
        memberships.append((1 - (position[..., None] - torch.arange(bins)).abs()).clamp(min=0))
    return torch.einsum("p,bpi,bpj,bpk->bijk", _middle(small.shape[-1]), *memberships).flatten(1).sqrt()
