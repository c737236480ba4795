"""A subject that is shown rather than named: a photo, or a box in the video."""

import io
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from firsthand.base.errors import InputError, SettingError
from firsthand.base.geometry import Box, area, clipped, iou
from firsthand.query.names import Reference
from firsthand.query.scope import BareSpan, Scope
from firsthand.store.reader import Reader

if TYPE_CHECKING:
    from PIL.Image import Image

SAME_THING_IOU = 0.4
NEAREST_BOX_S = 0.3
MOST_PHOTOS = 32


@dataclass(frozen=True)
class Photo:
    """An image file, its bytes or a Pillow image. The box, in 0..1 or in pixels, cuts out the thing."""

    image: "str | os.PathLike[str] | bytes | Image"
    box: Sequence[float] | None = None


@dataclass(frozen=True)
class VideoBox:
    """A box, in 0..1, on the frame at `time_s`. With no box, the whole frame."""

    recording: Reference | None  # may be None in a memory of one recording
    time_s: float
    box: Sequence[float] | None = None


def held_in(reader: Reader, shown: VideoBox) -> int | None:
    """The object that the memory itself has in that box. This needs neither the video nor a model."""
    if shown.box is None:
        return None
    scope, time_s = Scope(reader, shown.recording), shown.time_s
    overlaps = [
        (iou(box[1:], checked_box(shown.box)), interaction.object)
        for recording, _ in scope.moment(time_s)
        for span in scope.interactions_during(BareSpan(recording, time_s, time_s + NEAREST_BOX_S, 0, 0, None))
        for interaction in reader.interactions(id=span.id)
        for box in interaction.boxes
        if abs(box[0] - time_s) <= NEAREST_BOX_S
    ]
    overlap, object = max(overlaps, default=(0.0, None))
    return object if overlap >= SAME_THING_IOU else None


def picture_of(reader: Reader, shown: Photo | VideoBox) -> "Image":
    from firsthand.perception.thumbnails import cropped
    from firsthand.query.footage import footage
    from firsthand.video.images import as_rgb, read_image

    if isinstance(shown, VideoBox):
        scope = Scope(reader, shown.recording)
        if not (moments := scope.moment(shown.time_s)):
            raise InputError("the memory has no recordings")
        picture = footage(scope.recordings[moments[0][0]]).picture_at(shown.time_s)
    elif isinstance(shown.image, bytes | str | os.PathLike):
        file = _Upload(shown.image) if isinstance(shown.image, bytes) else Path(shown.image)
        picture = read_image(file, full_size=shown.box is not None)  # type: ignore[arg-type]
    else:
        picture = as_rgb(shown.image)
    if shown.box is None:
        return picture
    return cropped(picture, checked_box(shown.box, picture.size if isinstance(shown, Photo) else None))


def checked_box(box: Sequence[float], size: tuple[int, int] | None = None) -> Box:
    """With a picture's `size`, a box that cannot be in 0..1 is in pixels."""
    if len(box) == 4 and all(abs(value) < 1e6 for value in box):
        scale = size * 2 if size and max(box) >= 2 else (1,) * 4
        if (size or max(box) < 2) and area(inside := clipped(a / b for a, b in zip(box, scale, strict=True))):
            return inside
    units = "0..1 or in pixels" if size else "0..1"
    raise SettingError(f"{list(box)} is no box in the picture; give x0, y0, x1, y1 in {units}")


class _Upload(io.BytesIO):
    def __str__(self) -> str:
        return "the photo"
