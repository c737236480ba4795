"""Telling whether a file is another version of one that was indexed, such as the whole of a half-copied video.

A fingerprint cannot tell, since it changes with the file. The pictures that the memory kept can.
"""

import io
from typing import Literal

import numpy as np
from PIL import Image

from firsthand.base.errors import InputError
from firsthand.base.file_kinds import first_bytes
from firsthand.base.records import RecordedFile, Recording
from firsthand.base.spans import Interval, overlap_s
from firsthand.store.reader import Reader
from firsthand.video.decoding.opening import Seekable, open_seekable
from firsthand.video.fingerprints import is_plain
from firsthand.video.frame import Orientation, RecordingPart, Sampler

Version = Literal["at least as long", "shorter"]

MOST_COMPARED = 8
# A finished MP4 does not grow, so it takes more than a like opening picture to show that another is the same footage.
FEWEST_FOR_FINISHED_MP4 = 3
# Pictures are compared in blocks, by grey levels out of 255.
BLOCK_PIXELS = 4
MOST_DIFFERENCE = 12
MOST_MEAN_DIFFERENCE = 1.5
EVERY_FRAME_HZ = 1000.0


def version_of(reader: Reader, recording: Recording, stored: RecordedFile, part: RecordingPart) -> Version | None:
    """Return how `part` compares with the file that was indexed, or None if it is other footage."""
    end_s = stored.offset_s + stored.duration_s
    scenes = [picture for picture in reader.thumbnails(recording.id, stored.offset_s, end_s) if picture.hand is None]
    is_finished_mp4 = recording.complete and first_bytes(part.path, 8).endswith(b"ftyp")
    # Taking it for other footage would index again what was forgotten, so fewer pictures must do.
    is_partly_forgotten = any(overlap_s(time, Interval(stored.offset_s, end_s)) for time in recording.forgotten)
    if is_partly_forgotten and not scenes:
        raise InputError(
            f"{part.path}: this may be the video of which recording {recording.id} has forgotten every picture; "
            "give it another name to index it all the same"
        )
    if len(scenes) < (FEWEST_FOR_FINISHED_MP4 if is_finished_mp4 and not is_partly_forgotten else 1):
        return None

    try:
        footage = open_seekable(part.path, stored.fps, part.duration_s, plain=is_plain(stored.fingerprint))
    except InputError:
        return None
    orientation = Orientation(stored.rotate, stored.mirror)
    chosen = np.linspace(0, len(scenes) - 1, min(len(scenes), MOST_COMPARED)).round().astype(int)
    for index in chosen:
        picture = _picture_from(footage, scenes[index].time_s - stored.offset_s)
        if picture is None:
            return "shorter" if index else None
        if not _is_pictured_by(orientation.of_picture(picture), scenes[index].jpeg):
            return None

    observed_s = [observation.time_s for observation in reader.observations(recording.id, scenes[-1].time_s, end_s)]
    last_s = max(observed_s, default=scenes[-1].time_s)
    return "at least as long" if _picture_from(footage, last_s - stored.offset_s) else "shorter"


def _picture_from(footage: Seekable, time_s: float) -> Image.Image | None:
    """Return the first picture at or after `time_s`, as indexing sees it."""
    frame = next(footage.frames(Sampler(EVERY_FRAME_HZ, time_s), 0.0), None)
    return frame.picture if frame else None


def _is_pictured_by(picture: Image.Image, jpeg: bytes) -> bool:
    """Return whether `jpeg` is a thumbnail of `picture`, which is first given the same size and losses."""
    try:
        thumbnail = Image.open(io.BytesIO(jpeg))
        thumbnail.load()
    except OSError:
        return False
    again = io.BytesIO()
    resized = picture.resize(thumbnail.size, Image.Resampling.BILINEAR)
    resized.save(again, "JPEG", qtables=getattr(thumbnail, "quantization", None))
    difference = np.abs(_blocks(Image.open(again)) - _blocks(thumbnail))
    return bool(difference.max() <= MOST_DIFFERENCE and difference.mean() <= MOST_MEAN_DIFFERENCE)


def _blocks(picture: Image.Image) -> np.ndarray:
    return np.asarray(picture.convert("RGB").reduce(BLOCK_PIXELS), float)
