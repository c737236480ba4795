"""A benchmark's video files as a recording, the rate at which its frames are counted, and its crops as pictures."""

import re
from collections.abc import Iterable
from pathlib import Path

from PIL.Image import Image

from firsthand.base.errors import InputError
from firsthand.base.records import RecordedFile, Recording
from firsthand.base.spans import grouped
from firsthand.evaluation.amb.questions.question import Crop
from firsthand.perception.thumbnails import cropped
from firsthand.query.footage import footage
from firsthand.video.images import reduced
from firsthand.video.source import Source

# The questions' times for these two are their frame numbers over these rates. P10_04's run to twice its length.
ODD_RATES = {"P10_04": 30000 / 1001, "P17_01": 48000 / 1001}


def epic_frame_rate(name: str) -> float:
    """Return the rate at which the official questions count the frames of an EPIC-KITCHENS video."""
    if name in ODD_RATES:
        return ODD_RATES[name]
    is_from_extension = re.fullmatch(r"P\d\d_\d{3}", name)  # the videos that EPIC-KITCHENS-100 added
    return 50.0 if is_from_extension else 60000 / 1001


def recording_of(files: list[Path], fps: float | None) -> Recording:
    """Lay the files out on one timeline as indexing would, without decoding them."""
    source = Source(files, fps)
    for part in source.parts:
        if not part.duration_s:
            raise InputError(f"{part.path}: the file does not say how long it is; copy its video into an MP4")
    parts = []
    offset_s = 0.0
    for part, fingerprint in zip(source.parts, source.fingerprints, strict=True):
        parts.append(RecordedFile(str(part.path.resolve()), fingerprint, offset_s, part.duration_s, fps, part.size))
        offset_s += part.duration_s
    return Recording(0, tuple(part.path for part in parts), source.duration_s, True, parts=tuple(parts))


def frame_rate(recording: Recording) -> float:
    """Return the rate of the recording's fastest file, at which each of its frames has a number."""
    return max(1 / footage(recording).part(index).step_s for index in range(len(recording.parts)))


def cut_crops(recording: Recording, rate: float, crops: Iterable[Crop]) -> dict[Crop, Image]:
    """Return each crop's picture. Frames are counted at `rate`, and each is decoded once."""
    video = footage(recording)
    pictures = {}
    for frame, frame_crops in sorted(grouped(set(crops), lambda crop: crop.frame).items()):
        picture = video.picture_at((frame - 0.5) / rate)
        for crop in frame_crops:
            pictures[crop] = reduced(cropped(picture, crop.box))
    return pictures
