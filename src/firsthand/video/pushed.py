"""A frame as a user's own loop hands it over."""

from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image

from firsthand.base.errors import SettingError
from firsthand.video.decoding.file import upright_picture
from firsthand.video.frame import LONGEST_SIDE, fitted
from firsthand.video.images import as_rgb


def as_picture(frame: Any) -> Image.Image:
    """Return a Pillow image, a PyAV frame or a [height, width, 3] array in RGB, reduced as a file's frames are."""
    if isinstance(frame, np.ndarray) and frame.dtype == np.uint8 and frame.size and frame.shape[2:] == (3,):
        frame = Image.fromarray(frame)
    if isinstance(frame, Image.Image):
        if max(frame.size) <= LONGEST_SIDE:
            return as_rgb(frame)
        frame = av.VideoFrame.from_image(as_rgb(frame))
    if not isinstance(frame, av.VideoFrame):
        raise SettingError("a frame must be a Pillow image, a PyAV frame, or an RGB array of [height, width, 3] bytes")
    return upright_picture(frame, fitted(frame.width, frame.height), VideoReformatter())
