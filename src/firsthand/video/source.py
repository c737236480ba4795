"""One timeline, made of one or more files or frame folders."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from firsthand.errors import InputError, SettingError
from firsthand.video.file import VideoFile
from firsthand.video.frame import Frame, Part, Sampler
from firsthand.video.images import FrameFolder


class Source:
    """Opening checks each input, and decodes one frame of it. `fps` serves only inputs that have no times."""

    def __init__(self, paths: Sequence[Path], fps: float | None = None) -> None:
        if fps is not None and not 0 < fps < math.inf:
            raise SettingError(f"fps must be above 0, not {fps}")
        self.files, self.fps = tuple(map(str, paths)), fps
        self.parts: list[Part] = []
        self.fingerprints: list[str] = []
        for path in paths:
            try:
                part: Part = FrameFolder(path, fps) if path.is_dir() else VideoFile(path, fps)
                self.fingerprints.append(part.fingerprint().hex())
            except OSError as error:
                raise InputError(f"{path}: {error.strerror}") from error
            self.parts.append(part)

    @property
    def duration_s(self) -> float:
        return sum(part.duration_s for part in self.parts)

    @property
    def faults(self) -> list[str]:
        return [part.fault for part in self.parts if part.fault]

    def frames(self, rate_hz: float, start_s: float = 0.0) -> Iterator[Frame]:
        """Frames at about `rate_hz`, with times from the first frame of the first part."""
        sampler, offset_s = Sampler(rate_hz, start_s), 0.0
        for part in self.parts:
            try:
                yield from part.frames(sampler, offset_s)
            except InputError as error:  # it opened before, so it has been moved or its card pulled
                part.fault = str(error)
            offset_s += part.duration_s
