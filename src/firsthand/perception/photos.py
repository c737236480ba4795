"""Features of crops, for search by photo. A user's photo and a stored thumbnail go through the very same steps."""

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
PHOTO_FEATURE_SIZE = 256
# The range and the number of bins of brightness, red against green, and green against blue.
COLOUR_AXES = ((0.0, 1.0, 4), (-0.2, 0.4, 7), (-0.2, 0.4, 7))
COLOUR_BINS = 4 * 7 * 7
COLOUR_WEIGHT = 1.5


class CropDescriber:
    """Describes crops by their tokens and their colours.

    It uses the published backbone, not the detector's adapted one, so a search works whichever heads made the memory.
    """

    def __init__(self, backbone: Path | None = None) -> None:
        self._hardware = choose_hardware()
        self.backbone = load_backbone(backbone_file(backbone))
        self.size = 4 * self.backbone.width + COLOUR_BINS
        prepare(self.backbone, self._hardware, BATCH * GRID * GRID)

    @torch.no_grad()
    def describe(self, pictures: Sequence[Image.Image]) -> Tensor:
        """Return [pictures, size]: the class token, the middle's tokens at three depths, and the middle's colours."""
        batches = (pictures[first : first + BATCH] for first in range(0, len(pictures), BATCH))
        return torch.cat([self._describe_batch(batch) for batch in batches])

    def _describe_batch(self, pictures: Sequence[Image.Image]) -> Tensor:
        side = GRID * PATCH
        squares = [np.asarray(picture.resize((side, side), Image.Resampling.BICUBIC)) for picture in pictures]
        pixels = torch.from_numpy(np.stack(squares)).permute(0, 3, 1, 2) / 255
        taps = self._hardware.run(self._taps, pixels)
        class_token = taps[-1][:, 0]
        middles = [_middle_weights(GRID) @ tap[:, 1:] for tap in taps]
        parts = [F.normalize(token) for token in (class_token, *middles)]
        return torch.cat([*parts, COLOUR_WEIGHT * _colour_histograms(pixels)], 1)

    @torch.no_grad()
    def _taps(self, pixels: Tensor) -> list[Tensor]:
        return [tap.float().cpu() for tap in self.backbone(pixels.to(self._hardware.device))]


class PhotoEncoder(CropDescriber):
    """Turns photos and thumbnails into features that can be compared. `id` names the weights that do so."""

    feature_size = PHOTO_FEATURE_SIZE

    def __init__(self, backbone: Path | None = None) -> None:
        super().__init__(backbone)
        self._projection = Projection(self.size, PHOTO_FEATURE_SIZE)
        file = trained_file("looks")
        load_weights(self._projection, file)
        self.id = "looks-" + weights_id(file, self.backbone)

    def embed(self, pictures: Sequence[Image.Image]) -> np.ndarray:
        """Return features [pictures, PHOTO_FEATURE_SIZE] of unit length."""
        return self._projection(self.describe(pictures))


def _middle_weights(side: int) -> Tensor:
    """Return weights [side * side] that sum to 1 and fall towards a square's edges, where the background is."""
    window = torch.hann_window(side + 2, periodic=False)[1:-1]
    return F.normalize(torch.outer(window, window).flatten(), p=1, dim=0)


def _colour_histograms(pixels: Tensor) -> Tensor:
    """Return the roots of soft colour histograms, [batch, COLOUR_BINS].

    The backbone was trained to ignore colour, which tells two mugs apart.
    """
    small = F.avg_pool2d(pixels, 4)
    red, green, blue = small.flatten(2).unbind(1)
    total = red + green + blue + 0.1
    coordinates = (total / 3, (red - green) / total, (green - blue) / total)
    memberships = []
    for values, (low, high, bins) in zip(coordinates, COLOUR_AXES, strict=True):
        position = (values.clamp(low, high) - low) / (high - low) * (bins - 1)
        memberships.append((1 - (position[..., None] - torch.arange(bins)).abs()).clamp(min=0))
    histograms = torch.einsum("p,bpi,bpj,bpk->bijk", _middle_weights(small.shape[-1]), *memberships)
    return histograms.flatten(1).sqrt()
