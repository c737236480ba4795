"""The loaded models: the public way to find hands and held objects in images."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from PIL import Image

from firsthand.base.hardware import choose_hardware
from firsthand.perception.backbone import load_backbone
from firsthand.perception.batching import perceive_all
from firsthand.perception.features import Projections
from firsthand.perception.head_outputs import DetectedHand, confident
from firsthand.perception.models import backbone_file, large_backbone_file
from firsthand.perception.network import PerceptionNetwork
from firsthand.perception.weights import load_heads, load_ranges, load_weights, trained_file, weights_id
from firsthand.video.images import as_rgb, read_image, reduced

ImageLike = str | os.PathLike[str] | Image.Image


class Detector:
    """Finds the wearer's hands and what they hold. Load it once and use it for many images or videos.

    `heads` is a trained heads file, `backbone` a folder with DINOv2's weights, and `device` one of
    "cpu", "cuda" and "mps". The defaults are the shipped heads, the hub's cache and the fastest device.
    With `large`, a second pass of DINOv2-base gives the features of objects and places.
    """

    def __init__(
        self,
        heads: str | os.PathLike[str] | None = None,
        backbone: str | os.PathLike[str] | None = None,
        device: str | None = None,
        large: bool = False,
    ) -> None:
        hardware = choose_hardware(device)
        heads_file = Path(heads or trained_file("heads"))
        self.arguments = (_absolute(heads), _absolute(backbone), device, large)  # for a worker to make the same
        published = load_backbone(backbone_file(Path(backbone) if backbone else None))
        trained = load_heads(heads_file, published)
        self.features_id = weights_id(heads_file, published)
        self.projections = trained.projections
        ranges = load_ranges(self.features_id, published)
        large_backbone = None
        if large:
            large_backbone = load_backbone(large_backbone_file())
            self.projections = Projections(large_backbone.width)
            large_file = trained_file("large")
            load_weights(self.projections, large_file)
            self.features_id += f"+{weights_id(large_file, large_backbone)}"
        self.network = PerceptionNetwork(published, trained.heads, hardware, large_backbone, ranges)

    def detect(self, images: Iterable[ImageLike]) -> Iterator[list[DetectedHand]]:
        """Yield the hands in each image, in order. An image is a path or a Pillow image."""
        pictures = (partial(_load_picture, image) for image in images)
        return (confident(perceived.hands) for perceived in perceive_all(self.network, pictures))


def _absolute(path: str | os.PathLike[str] | None) -> Path | None:
    return Path(path).absolute() if path else None


def _load_picture(image: ImageLike) -> Image.Image:
    if isinstance(image, Image.Image):
        return reduced(as_rgb(image))
    return read_image(Path(image))
