"""One timeline, made of one or more files or frame folders."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from firsthand.base.errors import InputError, SettingError
from firsthand.video.decoding.file import VideoFile
from firsthand.video.decoding.opening import open_part, open_seekable
from firsthand.video.decoding.retimed import RetimedFile
from firsthand.video.decoding.seeking import SeekableFile
from firsthand.video.fingerprints import is_plain
from firsthand.video.frame import AS_IT_IS, TIME_TOLERANCE_S, Frame, Orientation, RecordingPart, Sampler


class Source:
    """The files or frame folders of one recording, read in turn as one timeline.

    Opening checks each input, and decodes one frame of it. `fps` serves only inputs that have no times.
    If they `are_chapters` of a camera, one that cannot be opened is a fault, and an error only if all are.
    The paths in `plain` are read as `fingerprints.is_plain` says.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        fps: float | None = None,
        orientation: Orientation = AS_IT_IS,
        are_chapters: bool = False,
        plain: Collection[Path] = (),
    ) -> None:
        if fps is not None and not 0 < fps < math.inf:
            raise SettingError(f"fps must be above 0, not {fps}")
        self.files = tuple(map(str, paths))
        self.fps = fps
        self.orientation = orientation
        self.are_chapters = are_chapters
        self.plain = [path for path in paths if path in plain]
        self.parts: list[RecordingPart] = []
        self.fingerprints: list[str] = []
        self.other_faults: list[str] = []
        for path in paths:
            try:
                part = open_part(path, fps, plain=path in plain)
                self.fingerprints.append(part.fingerprint().hex())
                self.parts.append(part)
            except (OSError, InputError) as error:
                self.other_faults.append(f"{path}: {error.strerror}" if isinstance(error, OSError) else str(error))
                if not are_chapters or len(self.other_faults) == len(paths):
                    raise InputError(self.other_faults[0]) from error

        for earlier, later in pairwise(self.parts):
            on_one_clock = earlier.path.parent == later.path.parent
            if on_one_clock and isinstance(earlier, RetimedFile) and isinstance(later, RetimedFile):
                earlier.last_until(later)

    @property
    def duration_s(self) -> float:
        return sum(part.duration_s for part in self.parts)

    @property
    def faults(self) -> list[str]:
        """A message for each thing that was missing or damaged in what has been read so far."""
        return list(dict.fromkeys([*self.other_faults, *(part.fault for part in self.parts if part.fault)]))

    def frames(self, rate_hz: float, start_s: float = 0.0) -> Iterator[Frame]:
        """Yield frames at about `rate_hz` from `start_s` on. All that lies before is decoded too."""
        sampler = Sampler(rate_hz, start_s)
        offset_s = 0.0
        for part in self.parts:
            try:
                yield from map(self.orientation.of_frame, part.frames(sampler, offset_s))
            except InputError as error:  # it opened before, so it has been moved or its card pulled
                part.fault = str(error)
            offset_s += part.duration_s

    def measure(self) -> bool:
        """Find the true length of each file from its last frames. If that works for all, `excerpt` can be used."""
        try:
            files = [part for part in self.parts if isinstance(part, VideoFile | RetimedFile)]
            lengths_s = [self._measured_s(file) for file in files]
        except InputError:
            return False
        for file, length_s in zip(files, lengths_s, strict=True):
            file.duration_s = length_s or file.duration_s
        return all(lengths_s)

    def _measured_s(self, file: VideoFile | RetimedFile) -> float | None:
        seekable = file if isinstance(file, RetimedFile) else SeekableFile(file.path, self.fps, file.duration_s)
        return seekable.measured_s()

    def excerpt(self, rate_hz: float, start_s: float, end_s: float = math.inf) -> "Excerpt":
        """Return the samples between two times, to be read by seeking. `measure` must have succeeded."""
        offsets_s = accumulate((part.duration_s for part in self.parts), initial=0.0)
        parts = [
            ExcerptPart(part.path.absolute(), fingerprint, offset_s, part.duration_s)
            for part, fingerprint, offset_s in zip(self.parts, self.fingerprints, offsets_s, strict=False)
            if offset_s < end_s and offset_s + part.duration_s > start_s - 2 * TIME_TOLERANCE_S
        ]
        return Excerpt(parts, self.fps, self.orientation, rate_hz, start_s, end_s)


class ExcerptPart(NamedTuple):
    """A file or frame folder that an excerpt reaches into, and where it lies on the timeline."""

    path: Path
    fingerprint: str
    offset_s: float
    length_s: float


@dataclass(frozen=True)
class Excerpt:
    """The very frames that `Source.frames` gives between two times, found by seeking. Another process can read it."""

    parts: Sequence[ExcerptPart]
    fps: float | None
    orientation: Orientation
    rate_hz: float
    start_s: float
    end_s: float
    faults: list[str] = field(default_factory=list)

    def frames(self) -> Iterator[Frame]:
        """Yield the samples, and add to `faults`. Raise InputError if a file has changed."""
        sampler = Sampler(self.rate_hz, self.start_s)
        for path, fingerprint, offset_s, length_s in self.parts:
            try:
                part = open_seekable(path, self.fps, length_s, plain=is_plain(fingerprint))
                if part.fingerprint().hex() != fingerprint:
                    raise InputError(f"{path}: the file has changed")
            except OSError as error:
                raise InputError(f"{path}: {error.strerror}") from error
            for frame in part.frames(sampler, offset_s):
                if frame.time_s + TIME_TOLERANCE_S >= self.end_s:
                    break
                yield self.orientation.of_frame(frame)
            if part.fault:
                self.faults.append(part.fault)
