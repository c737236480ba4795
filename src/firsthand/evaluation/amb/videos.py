"""Finding a benchmark's videos, and cutting its crops from them."""

import hashlib
import os
import re
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from PIL.Image import Image

from firsthand.base.errors import InputError
from firsthand.base.records import RecordedFile, Recording
from firsthand.base.spans import grouped
from firsthand.evaluation.amb.questions.manifest import Listing
from firsthand.evaluation.amb.questions.question import Crop
from firsthand.perception.thumbnails import cropped
from firsthand.query.footage import footage
from firsthand.video.discovery.folders import VIDEO_SUFFIXES
from firsthand.video.images import reduced
from firsthand.video.source import Source

FIRST_FRAME = "frame_0000000001.jpg"
EPIC_NAME = re.compile(r"P\d\d_\d+")
# The questions' times for these two are their frame numbers over these rates. P10_04's run to twice its length.
ODD_RATES = {"P10_04": 30000 / 1001, "P17_01": 48000 / 1001}


def epic_frame_rate(name: str) -> float:
    """The videos that EPIC-KITCHENS-100 added have three digits, and were shot at 50 frames a second."""
    return ODD_RATES.get(name) or (50.0 if re.fullmatch(r"P\d\d_\d{3}", name) else 60000 / 1001)


class Shelf:
    """The videos that a manifest lists, or else those that lie anywhere under `root`, by their names."""

    def __init__(self, listed: dict[str, Listing], root: Path | None, fps: float | None) -> None:
        self._listed, self._root, self._fps = listed, root, fps

    def find(self, name: str) -> Listing:
        if name in self._listed:
            return self._listed[name]
        if not (paths := self._paths.get(name)):
            raise InputError(f"no video or frame folder of this name is under {self._root}")
        path = min(paths, key=lambda one: (one.is_dir() != (name in ODD_RATES), one))  # videos give sharper crops
        if path.is_dir():
            return Listing([path], fps := self._fps or epic_frame_rate(name), fps)
        return Listing([path], frame_rate(recording_of([path], self._fps)), self._fps)

    @cached_property
    def _paths(self) -> dict[str, list[Path]]:
        found, seen = [], set()
        for folder, folders, files in os.walk(self._root, followlinks=True) if self._root else ():
            here = Path(folder)
            frames = [name for name in folders if os.access(here / name / FIRST_FRAME, os.R_OK)]
            found += [here / name for name in files if Path(name).suffix.lower() in VIDEO_SUFFIXES]
            found += [here / name for name in frames]
            # A video's own folder holds a hundred thousand files, and links may form a loop.
            seen.add(here.resolve())
            deeper = (name for name in folders if name not in frames and not EPIC_NAME.fullmatch(name))
            folders[:] = [name for name in deeper if (here / name).resolve() not in seen]
        return grouped(found, lambda path: path.stem)


def recording_of(files: list[Path], fps: float | None) -> Recording:
    """As indexing would lay the files out, without watching them."""
    source = Source(files, fps)
    if unknown := [part.path for part in source.parts if not part.duration_s]:
        raise InputError(f"{unknown[0]}: the file does not say how long it is; copy its video into an MP4")
    offsets_s = accumulate((part.duration_s for part in source.parts), initial=0.0)
    parts = tuple(
        RecordedFile(str(part.path.resolve()), mark, offset_s, part.duration_s, fps, part.size)
        for part, mark, offset_s in zip(source.parts, source.fingerprints, offsets_s, strict=False)
    )
    return Recording(0, tuple(part.path for part in parts), source.duration_s, True, parts=parts)


def frame_rate(recording: Recording) -> float:
    """Of its fastest part, so that each frame has a number."""
    return max(1 / footage(recording).part(index).step_s for index in range(len(recording.parts)))


def digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]


def cut(recording: Recording, rate: float, crops: Iterable[Crop]) -> dict[Crop, Image]:
    """Each frame is decoded once."""
    reel, pictures = footage(recording), dict[Crop, Image]()
    for frame, own in sorted(grouped(set(crops), lambda crop: crop.frame).items()):
        picture = reel.picture_at((frame - 0.5) / rate)
        pictures |= {crop: reduced(cropped(picture, crop.box)) for crop in own}
    return pictures
