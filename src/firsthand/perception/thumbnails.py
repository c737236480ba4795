"""Choosing and cutting the few pictures that a memory keeps."""

import io
import math

import numpy as np
from PIL import Image

from firsthand.base.geometry import Box, Side, centre, clipped, in_pixels
from firsthand.base.observation import Observation, Thumbnail

OBJECT_SIDE = 128
SCENE_SIDE = 256
WHOLE_FRAME: Box = (0.0, 0.0, 1.0, 1.0)
WEAKEST_PICTURED = 0.4
# A hand's object, or the scene, is pictured again after the longer wait, or after the shorter if it changed.
LONGER_WAIT_S = 4.0
SHORTER_WAIT_S = 0.7
CHANGED_BELOW = 0.6


class ThumbnailPicker:
    def __init__(self) -> None:
        self._last: dict[tuple[Side | None, int], tuple[float, np.ndarray]] = {}

    def thumbnails(self, observation: Observation, picture: Image.Image) -> list[Thumbnail]:
        time_s, taken = observation.time_s, []
        if self._is_due((None, 0), time_s, observation.scene):
            taken.append(Thumbnail(time_s, None, 1.0, WHOLE_FRAME, _jpeg(picture, WHOLE_FRAME, SCENE_SIDE)))
        for hand in observation.hands:
            for rank, held in enumerate(one for one in observation.candidates if one.hand == hand.side):
                if held.score >= WEAKEST_PICTURED and self._is_due((hand.side, rank), time_s, held.feature):
                    jpeg = _jpeg(picture, _with_context(held.box), OBJECT_SIDE)
                    taken.append(Thumbnail(time_s, hand.side, held.score, held.box, jpeg))
        return taken

    def _is_due(self, subject: tuple[Side | None, int], time_s: float, feature: np.ndarray) -> bool:
        if subject in self._last:
            then_s, then = self._last[subject]
            if time_s - then_s < (SHORTER_WAIT_S if feature @ then < CHANGED_BELOW else LONGER_WAIT_S):
                return False
        self._last[subject] = time_s, feature
        return True


def opened(thumbnail: Thumbnail) -> Image.Image:
    """Its picture, without the margin around the object."""
    picture = Image.open(io.BytesIO(thumbnail.jpeg)).convert("RGB")
    x0, y0, x1, y1 = _with_context(thumbnail.box)
    scaled = zip(thumbnail.box, (x0, y0) * 2, (x1 - x0, y1 - y0) * 2, strict=True)
    return cropped(picture, clipped((value - origin) / length for value, origin, length in scaled))


def cropped(picture: Image.Image, box: Box) -> Image.Image:
    x0, y0, x1, y1 = in_pixels(box, picture.size)
    return picture.crop((int(x0), int(y0), max(math.ceil(x1), int(x0) + 1), max(math.ceil(y1), int(y0) + 1)))


def _with_context(box: Box) -> Box:
    x, y = centre(box)
    half_width, half_height = 0.55 * (box[2] - box[0]) + 0.02, 0.55 * (box[3] - box[1]) + 0.02
    return clipped((x - half_width, y - half_height, x + half_width, y + half_height))


def _jpeg(picture: Image.Image, box: Box, side: int) -> bytes:
    x0, y0, x1, y1 = region = in_pixels(box, picture.size)
    scale = min(1.0, side / max(x1 - x0, y1 - y0))
    size = max(1, round((x1 - x0) * scale)), max(1, round((y1 - y0) * scale))
    file = io.BytesIO()
    picture.resize(size, Image.Resampling.BILINEAR, region).save(file, "JPEG", quality=72, optimize=True)
    return file.getvalue()
