"""The backbone and the heads, prepared for one device: pictures in, hands and tokens out."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional as F

from firsthand.base.errors import ModelError
from firsthand.base.hardware import Hardware, is_out_of_memory
from firsthand.perception.backbone import PATCH, Backbone, prepare
from firsthand.perception.decode import DetectedHand, decode_hands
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
class PerceivedFrame:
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


class PerceptionNetwork:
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

    def perceive(self, pictures: Iterable[Image.Image]) -> list[PerceivedFrame]:
        """Return a view of each picture, in order. Threads may share a network.

        Kernels round differently for each shape of batch. So every pass has `batch_size` pictures, and a view does
        not depend on which pictures came with it. Only a GPU that runs out of memory changes that size.
        """
        return self.hardware.run(self._look_within_memory, list(pictures))

    def _look_within_memory(self, pictures: list[Image.Image]) -> list[PerceivedFrame]:
        while True:
            size = self.batch_size
            try:
                return self._look_in_batches(pictures, size)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                if size == 1:
                    raise ModelError("the GPU has too little free memory for one frame; try --device cpu") from error
                self.batch_size = size // 2

    def _look_in_batches(self, pictures: list[Image.Image], size: int) -> list[PerceivedFrame]:
        grids = [patch_grid(picture.width / picture.height) for picture in pictures]
        views: dict[int, PerceivedFrame] = {}
        for grid in set(grids):
            members = [index for index, own in enumerate(grids) if own == grid]
            for first in range(0, len(members), size):
                batch = members[first : first + size]
                found = self._look_alike([pictures[index] for index in batch], size, *grid)
                views.update(zip(batch, found, strict=True))
        return [views[index] for index in range(len(pictures))]

    @torch.inference_mode()
    def _look_alike(self, pictures: list[Image.Image], size: int, rows: int, columns: int) -> list[PerceivedFrame]:
        """Run one pass over pictures of one grid, with black ones to fill the batch up to `size`."""
        pixels = pixels_of(pictures, rows, columns, self.hardware.device)
        if missing := size - len(pictures):
            pixels = torch.cat([pixels, pixels.new_zeros(missing, *pixels.shape[1:])])
        taps = self._backbone(pixels)
        prediction = Prediction(*(part.cpu() for part in self._heads(pixels, taps)))
        black = (F.avg_pool2d((pixels.mean(1) < BLACK).float(), PATCH) > BLACK_SHARE).cpu()
        described = self._describer(pixels) if self._describer else taps
        return [
            PerceivedFrame(
                decode_hands(prediction, index), tokens[0], tokens[1:].unflatten(0, (rows, columns)), black[index]
            )
            for index, tokens in enumerate(described[-1][: len(pictures)].float().cpu())
        ]
