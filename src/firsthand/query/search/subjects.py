"""A question's subject that is shown or described rather than named: a photo, a box in the video, or words."""

import io
import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from firsthand.base.errors import InputError, SettingError
from firsthand.base.geometry import Box, area, clipped, iou
from firsthand.query.names import Reference
from firsthand.query.scope import Scope
from firsthand.query.search.matching import MatchScores, Search
from firsthand.query.search.meaning import meant_by
from firsthand.query.search.views import CountCallback
from firsthand.store.bare_spans import BareSpan
from firsthand.store.kinds import OBJECTS, Kind
from firsthand.store.reader import Reader, reading

if TYPE_CHECKING:
    from PIL.Image import Image

SAME_THING_IOU = 0.4
NEAREST_BOX_S = 0.3
MOST_PHOTOS = 32
LEAST_PIXELS = 2  # a box that reaches this far is in pixels, and not a little outside 0..1
MOST_PIXELS = 1e6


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


def score_subject(
    search: Search,
    kind: Kind,
    image: Any,
    text: str | None,
    progress: CountCallback,
    among: Collection[int] | None = None,
) -> MatchScores:
    """Return the objects, or the places, that the text or else the image matches, of those `among` some ids.

    A text that is a name, and a box in which the memory has an object, match with a score of 1 and need no model.
    """
    if text is not None:
        return meant_by(search, kind, text, progress, among)

    shown = _photos_and_boxes(image)
    with reading(search.path) as reader:
        held = _objects_in_boxes(reader, shown) if kind is OBJECTS else []
        if held:
            return _exact_matches(held, among)
        pictures = [_picture_of(reader, source) for source in shown]
    return search.by_photos(kind, pictures, progress, among)


def checked_box(box: Sequence[float], size: tuple[int, int] | None = None) -> Box:
    """Return a user's box in 0..1, cut to the picture. Given the picture's `size`, the box may be in pixels."""
    units = "0..1 or in pixels" if size else "0..1"
    no_box = SettingError(f"{list(box)} is no box in the picture; give x0, y0, x1, y1 in {units}")
    if len(box) != 4 or not all(abs(value) < MOST_PIXELS for value in box):
        raise no_box

    width = height = 1
    if max(box) >= LEAST_PIXELS:
        if size is None:
            raise no_box
        width, height = size
    x0, y0, x1, y1 = box
    inside = clipped((x0 / width, y0 / height, x1 / width, y1 / height))
    if not area(inside):
        raise no_box
    return inside


def _exact_matches(ids: list[int], among: Collection[int] | None) -> MatchScores:
    return {id: 1.0 for id in ids if among is None or id in among}


def _photos_and_boxes(image: Any) -> list[Photo | VideoBox]:
    sources = image if isinstance(image, list | tuple) else [image]
    if not 0 < len(sources) <= MOST_PHOTOS:
        raise SettingError(f"give 1 to {MOST_PHOTOS} photos")
    return [source if isinstance(source, Photo | VideoBox) else Photo(source) for source in sources]


def _objects_in_boxes(reader: Reader, shown: Sequence[Photo | VideoBox]) -> list[int]:
    objects = [_object_in_box(reader, source) for source in shown if isinstance(source, VideoBox)]
    return [object for object in objects if object]


def _object_in_box(reader: Reader, shown: VideoBox) -> int | None:
    """Return the object that the memory itself has in that box at that time, if any."""
    if shown.box is None:
        return None
    scope = Scope(reader, shown.recording)
    overlaps = []
    for recording, _ in scope.moments_at(shown.time_s):
        for hold in scope.interactions_during(BareSpan(recording, shown.time_s, shown.time_s + NEAREST_BOX_S)):
            (interaction,) = reader.interactions(id=hold.id)
            for timed_box in interaction.boxes:
                if abs(timed_box[0] - shown.time_s) <= NEAREST_BOX_S:
                    overlaps.append((iou(timed_box[1:], checked_box(shown.box)), interaction.object))
    best_overlap, object = max(overlaps, default=(0.0, None))
    return object if best_overlap >= SAME_THING_IOU else None


def _picture_of(reader: Reader, shown: Photo | VideoBox) -> "Image":
    """Return the photo or the video's frame, cut to its box."""
    from firsthand.perception.thumbnails import cropped

    picture = _read_frame(reader, shown) if isinstance(shown, VideoBox) else _read_photo(shown)
    if shown.box is None:
        return picture
    size = picture.size if isinstance(shown, Photo) else None
    return cropped(picture, checked_box(shown.box, size))


def _read_frame(reader: Reader, shown: VideoBox) -> "Image":
    from firsthand.query.footage import footage

    scope = Scope(reader, shown.recording)
    moments = scope.moments_at(shown.time_s)
    if not moments:
        raise InputError("the memory has no recordings")
    recording, _ = moments[0]
    return footage(scope.recordings[recording]).picture_at(shown.time_s)


def _read_photo(photo: Photo) -> "Image":
    from firsthand.video.images import as_rgb, read_image

    if not isinstance(photo.image, bytes | str | os.PathLike):
        return as_rgb(photo.image)
    file = _PhotoBytes(photo.image) if isinstance(photo.image, bytes) else Path(photo.image)
    return read_image(file, full_size=photo.box is not None)  # type: ignore[arg-type]


class _PhotoBytes(io.BytesIO):
    """A photo in memory, with words for error messages to use in place of a path."""

    def __str__(self) -> str:
        return "the photo"
