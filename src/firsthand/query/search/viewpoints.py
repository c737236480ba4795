"""Choosing a few clear and differing views of an object or a place, and cutting them from the video."""

import io
import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle
from typing import NamedTuple

from PIL import Image

from firsthand.base.errors import InputError
from firsthand.base.geometry import Box, area, centre, in_pixels, iou
from firsthand.base.observation import Thumbnail, feature_from
from firsthand.base.records import Recording
from firsthand.perception.thumbnails import WHOLE_FRAME
from firsthand.query.pictures import views_of
from firsthand.store.codec import decode_boxes
from firsthand.store.guesses import Viewpoint, longest_spans
from firsthand.store.kinds import OBJECTS, PLACES, Kind
from firsthand.store.reader import Reader
from firsthand.store.spans import span_by_id
from firsthand.store.stored_span import StoredSpan

VIEWS = {OBJECTS: 4, PLACES: 2}  # of each, in each recording
CANDIDATES = 6  # moments that are compared for each view
SURROUNDINGS = (2.0, 1.3)  # the views' sides in turn, in the box's longer side
LEAST_SIDE = 96  # pixels; fewer are only a blur
SPEED_PENALTY = 0.3  # for each picture width a second, which blurs
SIZE_BONUS = 0.05  # for each factor of e in the box's area


class PlannedView(NamedTuple):
    """A viewpoint, and the thumbnail that stands in for it if the video is not at hand."""

    viewpoint: Viewpoint
    thumbnail: Thumbnail | None


class BoxedPicture(NamedTuple):
    """A picture, and the box in it of the thing to name."""

    picture: Image.Image
    box: Box


class _Candidate(NamedTuple):
    span: StoredSpan
    viewpoint: Viewpoint


def plan_views(reader: Reader, kind: Kind, identity: int, recording: int) -> list[PlannedView]:
    """Cut the time of the longest spans in one recording into equal parts, and choose the clearest moment of each."""
    span_ids = longest_spans(reader, kind, identity, recording, VIEWS[kind])
    spans = [span for id in span_ids if (span := span_by_id(reader, kind, id))]
    thumbnails = {span.id: views_of(reader, kind, span.id) for span in spans}
    candidates = [candidate for span in spans for candidate in _candidates(span, thumbnails[span.id])]

    planned = []
    for number in range(VIEWS[kind]):
        part = candidates[len(candidates) * number // VIEWS[kind] : len(candidates) * (number + 1) // VIEWS[kind]]
        if not part:
            continue
        compared = part[:: math.ceil(len(part) / CANDIDATES)]
        span, viewpoint = max(compared, key=lambda candidate: _clarity(reader, candidate))
        planned.append(PlannedView(viewpoint, _nearest(thumbnails[span.id], viewpoint.time_s)))
    return planned


def pictures_of(recording: Recording, planned: Sequence[PlannedView]) -> dict[Viewpoint, BoxedPicture]:
    """Return the picture of each view: from the full-size frame, or else its thumbnail, if it has one."""
    from firsthand.query.footage import footage

    video = footage(recording)
    pictures = {}
    for (viewpoint, thumbnail), scale in zip(planned, cycle(SURROUNDINGS)):
        try:
            frame = video.picture_at(viewpoint.time_s)
            pictures[viewpoint] = with_surroundings(frame, viewpoint.box or WHOLE_FRAME, scale)
        except InputError:
            with suppress(OSError, Image.DecompressionBombError):
                if thumbnail:
                    picture = Image.open(io.BytesIO(thumbnail.jpeg)).convert("RGB")
                    pictures[viewpoint] = BoxedPicture(picture, WHOLE_FRAME)
    return pictures


def with_surroundings(frame: Image.Image, box: Box, scale: float) -> BoxedPicture:
    """Return a square of `scale` times a box, moved and cut so as to lie within the frame."""
    x0, y0, x1, y1 = in_pixels(box, frame.size)
    side = max(scale * max(x1 - x0, y1 - y0), LEAST_SIDE)
    width = min(side, frame.width)
    height = min(side, frame.height)
    x, y = centre(box)
    left = min(max(x * frame.width - width / 2, 0), frame.width - width)
    top = min(max(y * frame.height - height / 2, 0), frame.height - height)
    square = frame.crop((round(left), round(top), round(left + width), round(top + height)))
    return BoxedPicture(square, ((x0 - left) / width, (y0 - top) / height, (x1 - left) / width, (y1 - top) / height))


def _candidates(span: StoredSpan, thumbnails: list[Thumbnail]) -> list[_Candidate]:
    """Return an interaction's boxes, or the times at which a visit has a thumbnail, or else its middle."""
    if span.kind is OBJECTS:
        viewpoints = [Viewpoint(span.recording, box[0], box[1:]) for box in decode_boxes(span.boxes)]
    else:
        times_s = [thumbnail.time_s for thumbnail in thumbnails] or [(span.start_s + span.end_s) / 2]
        viewpoints = [Viewpoint(span.recording, time_s, None) for time_s in times_s]
    return [_Candidate(span, viewpoint) for viewpoint in viewpoints if span.start_s <= viewpoint.time_s < span.end_s]


def _clarity(reader: Reader, candidate: _Candidate) -> float:
    """Score a moment without its picture: the camera is still, and the box is large and typical of the interaction."""
    span, (recording, time_s, box) = candidate
    observation = next(reader.observations(recording, time_s), None)
    if observation is None:
        return -math.inf
    clarity = -SPEED_PENALTY * observation.motion.speed if observation.motion else 0.0
    if box and observation.candidates and span.feature:
        boxed = max(observation.candidates, key=lambda seen: iou(seen.box, box))
        clarity += float(boxed.feature @ feature_from(span.feature)) + SIZE_BONUS * math.log(area(box) + 1e-6)
    return clarity


def _nearest(thumbnails: list[Thumbnail], time_s: float) -> Thumbnail | None:
    return min(thumbnails, key=lambda thumbnail: abs(thumbnail.time_s - time_s), default=None)
