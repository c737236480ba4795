"""The backbone and the heads, prepared for one device: pictures in, hands and tokens out."""

import math
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional as F

from firsthand.errors import ModelError
from firsthand.perception.backbone import PATCH, Backbone, prepare
from firsthand.perception.decode import DetectedHand, decode_hands
from firsthand.perception.hardware import Hardware, one_thread
from firsthand.perception.heads import MASK_CELLS, Heads, Prediction

PATCHES = 330  # a picture, whatever its proportions: 24x14, 21x16, 18x18
WIDEST_ASPECT = 4.0
BLACK = 0.02
BLACK_SHARE = 0.1

Item = TypeVar("Item")


def patch_grid(aspect: float) -> tuple[int, int]:
    """Rows and columns for a picture of this width over height."""
    short = round(math.sqrt(PATCHES / min(max(aspect, 1 / aspect), WIDEST_ASPECT)))
    long = round(PATCHES / short)
    return (short, long) if aspect >= 1 else (long, short)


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

    A `describer` is a second backbone, whose tokens the views then hold.
    """

    def __init__(self, backbone: Backbone, heads: Heads, hardware: Hardware, describer: Backbone | None = None) -> None:
        self.hardware, self._batch_size = hardware, hardware.batch_size
        with torch.no_grad():
            backbone.load_state_dict(heads.adapted_weights(backbone), strict=False, assign=True)
        del heads.adapters
        self._backbone, self._heads, self._describer = backbone, heads, describer
        for module in filter(None, (backbone, heads, describer)):
            prepare(module, hardware, PATCHES * hardware.batch_size)

    def views(self, items: Iterable[Item], picture: Callable[[Item], Image.Image]) -> Generator[tuple[Item, View]]:
        """Each item with the view of its picture. The network works ahead, while `items` decodes.

        On a CPU each core runs whole batches alone. That beats sharing each matrix product between
        cores, which stalls them all whenever the decoder takes one.
        """
        waiting: deque[tuple[list[Item], Future[list[View]]]] = deque()
        remaining = iter(items)
        with one_thread() as threads:
            workers = self.hardware.workers(threads)
            pool = ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(1,))
            try:
                while True:
                    while len(waiting) < 2 * workers and (batch := list(islice(remaining, self._batch_size))):
                        waiting.append((batch, pool.submit(self.look, map(picture, batch))))
                    if not waiting:
                        return
                    batch, views = waiting.popleft()
                    yield from zip(batch, views.result(), strict=True)
            finally:
                pool.shutdown(cancel_futures=True)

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
        self._batch_size = min(self._batch_size, half)
        return self.look(pictures[:half]) + self.look(pictures[half:])

    def _look_at(self, pictures: list[Image.Image]) -> list[View]:
        grids = [patch_grid(picture.width / picture.height) for picture in pictures]
        views: dict[int, View] = {}
        for grid in set(grids):
            members = [index for index, own in enumerate(grids) if own == grid]
            views.update(zip(members, self._look_alike([pictures[i] for i in members], *grid), strict=True))
        return [views[index] for index in range(len(pictures))]

    def _look_alike(self, pictures: list[Image.Image], rows: int, columns: int) -> list[View]:
        size = (columns * PATCH, rows * PATCH)
        resized = np.stack([np.asarray(picture.resize(size, Image.Resampling.BILINEAR)) for picture in pictures])
        pixels = torch.from_numpy(resized).to(self.hardware.device).permute(0, 3, 1, 2) / 255
        taps = self._backbone(pixels)
        prediction = Prediction(*(part.cpu() for part in self._heads(pixels, taps)))
        black = (F.avg_pool2d((pixels.mean(1) < BLACK).float(), PATCH) > BLACK_SHARE).cpu()
        return [
            View(decode_hands(prediction, index), tokens[0], tokens[1:].unflatten(0, (rows, columns)), black[index])
            for index, tokens in enumerate((self._describer(pixels) if self._describer else taps)[-1].float().cpu())
        ]
