"""A folder of images, read as a video."""

import hashlib
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from statistics import median

from PIL import Image

from firsthand.base.errors import InputError
from firsthand.video.cameras import is_other_stream
from firsthand.video.decoding.frame_names import frame_numbers, natural_key, times_in_names
from firsthand.video.fingerprints import reading_suffix
from firsthand.video.frame import TIME_TOLERANCE_S, Frame, Sampler
from firsthand.video.images import IMAGE_SUFFIXES, read_image

LONGEST_FRAME_STEP_S = 10.0


class FrameFolder:
    """Images as a video. The number in a name gives the time, so gaps stay gaps.

    The number is a clock or a count of frames. With `plain` it is always a count, and depth images are frames too.
    """

    def __init__(self, path: Path, fps: float | None, *, plain: bool = False) -> None:
        self.path = path
        self.fault: str | None = None
        images = [file for file in path.iterdir() if file.suffix.lower() in IMAGE_SUFFIXES and file.name[0] != "."]
        self._images = sorted(images, key=natural_key)
        if not images:
            raise InputError(f"{path}: the folder holds no videos and no images")

        colour_images = [file for file in self._images if plain or not is_other_stream(file)]
        self._files = colour_images or self._images
        timed = None if plain else times_in_names(self._files, fps)
        self._is_plain = timed is None and len(self._files) == len(images)
        self.started_at: datetime | None = None
        if timed:
            self._files = timed.files
            self._times_s = timed.times_s
            self.started_at = timed.started_at
            self.step_s = median(later - earlier for earlier, later in pairwise(timed.times_s))
        else:
            self._times_s, self.step_s = self._counted_times(fps)
        self.duration_s = self._times_s[-1] + self.step_s

        first = next(filter(self._read, self._files), None)
        if first is None:
            raise InputError(f"{path}: none of its images can be read; {self.fault}")
        self.size = read_image(first, full_size=True).size

    def _counted_times(self, fps: float | None) -> tuple[list[float], float]:
        """Return each frame's time and the usual step, in seconds, where the names count frames."""
        if fps is None:
            raise InputError(f"{self.path}: a folder of frames has no times; give its frame rate with --fps")
        numbers = frame_numbers(self._files)
        times_s = [(number - numbers[0]) / fps for number in numbers]
        step_s = median([later - earlier for earlier, later in pairwise(times_s)] or [1 / fps])
        if step_s > max(LONGEST_FRAME_STEP_S, 1.5 / fps):
            raise InputError(
                f"{self.path}: at {fps:g} fps the numbers in the names lie {step_s:.0f} s apart; "
                "--fps must be the count by which they rise in a second"
            )
        return times_s, step_s

    def fingerprint(self) -> bytes:
        digest = hashlib.sha256(str(len(self._images)).encode())
        for file in self._images[:: max(1, len(self._images) // 16)]:
            digest.update(file.read_bytes())
        return digest.digest() + (b"" if self._is_plain else reading_suffix(b"by the names"))

    def frames(self, sampler: Sampler, offset_s: float) -> Iterator[Frame]:
        for file, time_s in zip(self._files, self._times_s, strict=True):
            if offset_s + time_s + TIME_TOLERANCE_S < sampler.start_s:
                sampler.takes(offset_s + time_s)
                continue
            if offset_s + time_s < sampler.due_s:
                continue
            picture = self._read(file)
            if picture:
                sampler.takes(offset_s + time_s)
                yield Frame(offset_s + time_s, picture)

    def _read(self, file: Path) -> Image.Image | None:
        """Return the picture, or note a fault and return None."""
        try:
            return read_image(file)
        except InputError as error:
            self.fault = self.fault or f"{error}; it was left out"
            return None
