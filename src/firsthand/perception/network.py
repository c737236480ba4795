"""The backbone and the heads, prepared for one device: pictures in, hands and tokens out."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional as F

from firsthand.errors import ModelError
from firsthand.perception.backbone import PATCH, Backbone, prepare
from firsthand.perception.decode import DetectedHand, decode_hands
from firsthand.perception.hardware import Hardware
from firsthand.perception.heads import MASK_CELLS, Heads, Prediction
from firsthand.perception.integer import Ranges, use_integers

PATCHES = 330  # a picture, whatever its proportions: 24x14, 21x16, 18x18
WIDEST_ASPECT = 4.0
BLACK = 0.02
BLACK_SHARE = 0.1


def patch_grid(aspect: float) -> tuple[int, int]:
    """Rows and columns for a picture of this width over height."""
    short = round(math.sqrt(PATCHES / min(max(aspect, 1 / aspect), WIDEST_ASPECT)))
    long = round(PATCHES / short)
    return (short, long) if aspect >= 1 else (long, short)


def pixels_of(pictures: list[Image.Image], rows: int, columns: int, device: torch.device | None = None) -> Tensor:
    """[picture, 3, height, width] in 0..1, for a grid of patches."""
    whole = (torch.from_numpy(np.array(picture))[None].permute(0, 3, 1, 2) for picture in pictures)
    resized = [F.interpolate(one, (rows * PATCH, columns * PATCH), mode="bilinear", antialias=True) for one in whole]
    return torch.cat(resized).to(device) / 255


@dataclass(frozen=True)
class View:
    """One picture as the network sees it."""

    hands: list[DetectedHand]
    class_token: Tensor  # [width]
    tokens: Tensor  # [rows, columns, width]
    black: Tensor  # [rows, columns]: patches that touch a letterbox or the rim of a fisheye

    def pooled(self, weights: Tensor) -> Tensor:
        """The mean token under [rows, columns] weights."""
        return weights.flatten() @ self.tokens.flatten(0, 1) / weights.sum().clamp(min=1e-12)


def patch_cover(mask: np.ndarray) -> Tensor:
    return F.avg_pool2d(torch.from_numpy(mask)[None], MASK_CELLS)[0]


class Network:
    """Takes over its models: they are changed in place, for inference only.

    A `describer` is a second backbone, whose tokens the views then hold. With the `ranges` of these
    heads, the backbone runs in integers where that is faster.
    """

    def __init__(
        self,
        backbone: Backbone,
        heads: Heads,
        hardware: Hardware,
        describer: Backbone | None = None,
        ranges: Ranges | None = None,
    ) -> None:
        self.hardware, self.batch_size = hardware, hardware.batch_size
        heads.adapt(backbone)
        if ranges and hardware.has_integers:
            use_integers(backbone, ranges, hardware.dtype)
        self._backbone, self._heads, self._describer = backbone, heads, describer
        for module in filter(None, (backbone, heads, describer)):
            prepare(module, hardware, PATCHES * hardware.batch_size)

    @torch.inference_mode()
    def look(self, batch: Iterable[Image.Image]) -> list[View]:
        """One pass for all pictures of the same proportions. Threads may share a network."""
        pictures = list(batch)
        try:
            return self._look_at(pictures)
        except torch.OutOfMemoryError as error:
            if len(pictures) == 1:
                raise ModelError("the GPU has too little free memory for one frame; try --device cpu") from error
        half = len(pictures) // 2  # out here, so that the error no longer holds on to the batch's tensors
        self.batch_size = min(self.batch_size, half)
        return self.look(pictures[:half]) + self.look(pictures[half:])

    def _look_at(self, pictures: list[Image.Image]) -> list[View]:
        grids = [patch_grid(picture.width / picture.height) for picture in pictures]
        views: dict[int, View] = {}
        for grid in set(grids):
            members = [index for index, own in enumerate(grids) if own == grid]
            views.update(zip(members, self._look_alike([pictures[i] for i in members], *grid), strict=True))
        return [views[index] for index in range(len(pictures))]

    def _look_alike(self, pictures: list[Image.Image], rows: int, columns: int) -> list[View]:
        pixels = pixels_of(pictures, rows, columns, self.hardware.device)
        taps = self._backbone(pixels)
        prediction = Prediction(*(part.cpu() for part in self._heads(pixels, taps)))
        black = (F.avg_pool2d((pixels.mean(1) < BLACK).float(), PATCH) > BLACK_SHARE).cpu()
        return [
            View(decode_hands(prediction, index), tokens[0], tokens[1:].unflatten(0, (rows, columns)), black[index])
            for index, tokens in enumerate((self._describer(pixels) if self._describer else taps)[-1].float().cpu())
        ]
