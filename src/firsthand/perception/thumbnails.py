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
    """Takes a thumbnail of the scene and of each held object now and then, and sooner after a change."""

    def __init__(self) -> None:
        # The time and feature of the last thumbnail of each subject: a side and its object's rank, or the scene.
        self._last: dict[tuple[Side | None, int], tuple[float, np.ndarray]] = {}

    def thumbnails(self, observation: Observation, picture: Image.Image) -> list[Thumbnail]:
        """Return the thumbnails to keep of one frame. Give it the frames in order."""
        time_s = observation.time_s
        thumbnails = []
        if self._claim_if_due((None, 0), time_s, observation.scene):
            thumbnails.append(Thumbnail(time_s, None, 1.0, WHOLE_FRAME, _jpeg(picture, WHOLE_FRAME, SCENE_SIDE)))
        for hand in observation.hands:
            in_hand = [candidate for candidate in observation.candidates if candidate.hand == hand.side]
            for rank, held in enumerate(in_hand):
                if held.score >= WEAKEST_PICTURED and self._claim_if_due((hand.side, rank), time_s, held.feature):
                    jpeg = _jpeg(picture, _with_context(held.box), OBJECT_SIDE)
                    thumbnails.append(Thumbnail(time_s, hand.side, held.score, held.box, jpeg))
        return thumbnails

    def _claim_if_due(self, subject: tuple[Side | None, int], time_s: float, feature: np.ndarray) -> bool:
        """Return whether a subject is due for a thumbnail and, if so, record that it gets one now."""
        if subject in self._last:
            last_s, last_feature = self._last[subject]
            wait_s = SHORTER_WAIT_S if feature @ last_feature < CHANGED_BELOW else LONGER_WAIT_S
            if time_s - last_s < wait_s:
                return False
        self._last[subject] = (time_s, feature)
        return True


def opened(thumbnail: Thumbnail) -> Image.Image:
    """Decode a thumbnail, and cut off the margin around its object."""
    picture = Image.open(io.BytesIO(thumbnail.jpeg)).convert("RGB")
    left, top, right, bottom = _with_context(thumbnail.box)
    width = right - left
    height = bottom - top
    x0, y0, x1, y1 = thumbnail.box
    within = ((x0 - left) / width, (y0 - top) / height, (x1 - left) / width, (y1 - top) / height)
    return cropped(picture, clipped(within))


def cropped(picture: Image.Image, box: Box) -> Image.Image:
    """Return the part of a picture that a box touches, which is at least one pixel."""
    x0, y0, x1, y1 = in_pixels(box, picture.size)
    return picture.crop((int(x0), int(y0), max(math.ceil(x1), int(x0) + 1), max(math.ceil(y1), int(y0) + 1)))


def _with_context(box: Box) -> Box:
    """Return a box with the margin that a thumbnail has around its object."""
    x, y = centre(box)
    half_width = 0.55 * (box[2] - box[0]) + 0.02
    half_height = 0.55 * (box[3] - box[1]) + 0.02
    return clipped((x - half_width, y - half_height, x + half_width, y + half_height))


def _jpeg(picture: Image.Image, box: Box, side: int) -> bytes:
    """Encode a part of a picture, reduced to at most `side` pixels a side."""
    region = in_pixels(box, picture.size)
    x0, y0, x1, y1 = region
    scale = min(1.0, side / max(x1 - x0, y1 - y0))
    size = max(1, round((x1 - x0) * scale)), max(1, round((y1 - y0) * scale))
    file = io.BytesIO()
    picture.resize(size, Image.Resampling.BILINEAR, region).save(file, "JPEG", quality=72, optimize=True)
    return file.getvalue()
