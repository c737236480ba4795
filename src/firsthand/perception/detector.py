"""The loaded models, and running them over a stream of pictures."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import TypeVar

import torch
from PIL import Image

from firsthand.perception.backbone import load_backbone
from firsthand.perception.decode import DetectedHand, confident
from firsthand.perception.hardware import choose_hardware
from firsthand.perception.models import backbone_file
from firsthand.perception.network import Network, View
from firsthand.perception.weights import SHIPPED_HEADS, features_id, load_heads
from firsthand.video.images import as_rgb, read_image, reduced

Item = TypeVar("Item")
ImageLike = str | os.PathLike[str] | Image.Image


class Detector:
    """Finds the wearer's hands and what they hold. Load it once and use it for many images or videos.

    `heads` is a trained heads file, `backbone` a folder with DINOv2's weights, and `device` one of
    "cpu", "cuda" and "mps". The defaults are the shipped heads, the hub's cache and the fastest device.
    """

    def __init__(
        self,
        heads: str | os.PathLike[str] | None = None,
        backbone: str | os.PathLike[str] | None = None,
        device: str | None = None,
    ) -> None:
        hardware, heads_file = choose_hardware(device), Path(heads or SHIPPED_HEADS)
        published = load_backbone(backbone_file(Path(backbone) if backbone else None))
        trained = load_heads(heads_file, published)
        self.features_id = features_id(heads_file, published)
        self.projections = trained.projections
        self._network = Network(published, trained.heads, hardware)

    def detect(self, images: Iterable[ImageLike]) -> Iterator[list[DetectedHand]]:
        """The hands in each image, in order. An image is a path or a Pillow image."""

        def picture(image: ImageLike) -> Image.Image:
            return reduced(as_rgb(image)) if isinstance(image, Image.Image) else read_image(Path(image))

        return (confident(view.hands) for _, view in self.views(images, picture))

    def views(self, items: Iterable[Item], picture: Callable[[Item], Image.Image]) -> Generator[tuple[Item, View]]:
        """Each item with the view of its picture. The network works ahead, while `items` decodes.

        On a CPU each core runs whole batches alone. That beats sharing each matrix product between
        cores, which stalls them all whenever the decoder takes one.
        """
        hardware, threads = self._network.hardware, torch.get_num_threads()
        workers = hardware.workers(threads)
        waiting: deque[tuple[list[Item], Future[list[View]]]] = deque()
        remaining = iter(items)
        pool = ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(1,))
        torch.set_num_threads(1)
        try:
            while True:
                while len(waiting) < 2 * workers and (batch := list(islice(remaining, hardware.batch_size))):
                    waiting.append((batch, pool.submit(self._network.look, map(picture, batch))))
                if not waiting:
                    return
                batch, views = waiting.popleft()
                yield from zip(batch, views.result(), strict=True)
        finally:
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(threads)
