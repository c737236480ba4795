"""The loaded models: the public way to find hands and held objects in images."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from PIL import Image

from firsthand.base.hardware import choose_hardware
from firsthand.perception.backbone import load_backbone
from firsthand.perception.batching import views
from firsthand.perception.decode import DetectedHand, confident
from firsthand.perception.features import Projections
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
        hardware, heads_file = choose_hardware(device), Path(heads or trained_file("heads"))
        paths = (one and Path(one).absolute() for one in (heads, backbone))
        self.arguments = *paths, device, large  # for a worker to make the same
        published = load_backbone(backbone_file(Path(backbone) if backbone else None))
        trained = load_heads(heads_file, published)
        self.features_id, self.projections = weights_id(heads_file, published), trained.projections
        ranges = load_ranges(self.features_id, published)
        describer = load_backbone(large_backbone_file()) if large else None
        if describer:
            self.projections = Projections(describer.width)
            large_file = trained_file("large")
            load_weights(self.projections, large_file)
            self.features_id += f"+{weights_id(large_file, describer)}"
        self.network = PerceptionNetwork(published, trained.heads, hardware, describer, ranges)

    def detect(self, images: Iterable[ImageLike]) -> Iterator[list[DetectedHand]]:
        """The hands in each image, in order. An image is a path or a Pillow image."""

        def picture(image: ImageLike) -> Image.Image:
            return reduced(as_rgb(image)) if isinstance(image, Image.Image) else read_image(Path(image))

        return (confident(view.hands) for view in views(self.network, (partial(picture, one) for one in images)))
