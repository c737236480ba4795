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
from firsthand.perception.head_outputs import DetectedHand, decode_hands
from firsthand.perception.heads import MASK_CELLS, Heads, Prediction
from firsthand.perception.integer import Ranges, use_integers

PATCHES = 330  # a picture, whatever its proportions: 24x14, 21x16, 18x18
WIDEST_ASPECT = 4.0
# A patch counts as black if this share of its pixels is darker than BLACK.
BLACK = 0.02
BLACK_SHARE = 0.1


def patch_grid(aspect: float) -> tuple[int, int]:
    """Return the rows and columns of patches for a picture of this width over height."""
    elongation = min(max(aspect, 1 / aspect), WIDEST_ASPECT)
    short = round(math.sqrt(PATCHES / elongation))
    long = round(PATCHES / short)
    return (short, long) if aspect >= 1 else (long, short)


def pixels_of(pictures: list[Image.Image], rows: int, columns: int, device: torch.device | None = None) -> Tensor:
    """Resize pictures to a grid of patches, and return them as [picture, 3, height, width] in 0..1."""
    resized = []
    for picture in pictures:
        pixels = torch.from_numpy(np.array(picture))[None].permute(0, 3, 1, 2)
        resized.append(F.interpolate(pixels, (rows * PATCH, columns * PATCH), mode="bilinear", antialias=True))
    return torch.cat(resized).to(device) / 255


@dataclass(frozen=True)
class PerceivedFrame:
    """The network's result for one picture: its hands and its tokens."""

    hands: list[DetectedHand]
    class_token: Tensor  # [width]
    tokens: Tensor  # [rows, columns, width]
    black: Tensor  # [rows, columns]: patches that touch a letterbox or the rim of a fisheye

    def pooled(self, weights: Tensor) -> Tensor:
        """Return the mean token [width] under weights [rows, columns]."""
        return weights.flatten() @ self.tokens.flatten(0, 1) / weights.sum().clamp(min=1e-12)


def patch_cover(mask: np.ndarray) -> Tensor:
    """Return how much of each patch [rows, columns] a detection's mask covers."""
    return F.avg_pool2d(torch.from_numpy(mask)[None], MASK_CELLS)[0]


class PerceptionNetwork:
    """Runs a backbone and its heads on pictures. The models are changed in place, and serve only inference after.

    With a `large_backbone`, the results hold its tokens instead. With the `ranges` of these heads, the backbone runs in
    integers where that is faster.
    """

    def __init__(
        self,
        backbone: Backbone,
        heads: Heads,
        hardware: Hardware,
        large_backbone: Backbone | None = None,
        ranges: Ranges | None = None,
    ) -> None:
        self.hardware = hardware
        self.batch_size = hardware.batch_size
        heads.adapt(backbone)
        if ranges and hardware.has_integers:
            use_integers(backbone, ranges, hardware.dtype)
        self._backbone = backbone
        self._heads = heads
        self._large_backbone = large_backbone
        for module in filter(None, (backbone, heads, large_backbone)):
            prepare(module, hardware, PATCHES * hardware.batch_size)

    def perceive(self, pictures: Iterable[Image.Image]) -> list[PerceivedFrame]:
        """Return the result for each picture, in order. Threads may share a network.

        Kernels round differently for each shape of batch. So every pass has `batch_size` pictures, and a result does
        not depend on which pictures came with it. Only a GPU that runs out of memory changes that size.
        """
        return self.hardware.run(self._perceive_within_memory, list(pictures))

    def _perceive_within_memory(self, pictures: list[Image.Image]) -> list[PerceivedFrame]:
        """Run the pictures, and halve the batch size for as long as the GPU runs out of memory."""
        while True:
            size = self.batch_size
            try:
                return self._perceive_in_batches(pictures, size)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                if size == 1:
                    raise ModelError("the GPU has too little free memory for one frame; try --device cpu") from error
                self.batch_size = size // 2

    def _perceive_in_batches(self, pictures: list[Image.Image], size: int) -> list[PerceivedFrame]:
        """Run the pictures in batches that each have one grid, and return the results in the pictures' order."""
        grids = [patch_grid(picture.width / picture.height) for picture in pictures]
        results: dict[int, PerceivedFrame] = {}
        for grid in set(grids):
            members = [index for index, picture_grid in enumerate(grids) if picture_grid == grid]
            for first in range(0, len(members), size):
                batch = members[first : first + size]
                found = self._perceive_batch([pictures[index] for index in batch], size, *grid)
                results.update(zip(batch, found, strict=True))
        return [results[index] for index in range(len(pictures))]

    @torch.inference_mode()
    def _perceive_batch(self, pictures: list[Image.Image], size: int, rows: int, columns: int) -> list[PerceivedFrame]:
        """Run one pass over pictures of one grid, with black ones to fill the batch up to `size`."""
        pixels = pixels_of(pictures, rows, columns, self.hardware.device)
        missing = size - len(pictures)
        if missing:
            pixels = torch.cat([pixels, pixels.new_zeros(missing, *pixels.shape[1:])])
        taps = self._backbone(pixels)
        prediction = Prediction(*(part.cpu() for part in self._heads(pixels, taps)))
        black = (F.avg_pool2d((pixels.mean(1) < BLACK).float(), PATCH) > BLACK_SHARE).cpu()
        if self._large_backbone:
            taps = self._large_backbone(pixels)
        results = []
        for index, tokens in enumerate(taps[-1][: len(pictures)].float().cpu()):
            patch_tokens = tokens[1:].unflatten(0, (rows, columns))
            results.append(PerceivedFrame(decode_hands(prediction, index), tokens[0], patch_tokens, black[index]))
        return results
