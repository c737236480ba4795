"""Single images, and folders of them as video."""

import hashlib
import warnings
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from statistics import median

from PIL import Image, ImageOps

from firsthand.base.errors import InputError
from firsthand.video.cameras import is_other_stream
from firsthand.video.decoding.frame_names import frame_numbers, natural_key, times_in_names
from firsthand.video.fingerprints import reading_mark
from firsthand.video.frame import LONGEST_SIDE, MOST_PIXELS, TIME_TOLERANCE_S, Frame, Sampler, fitted

IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
LONGEST_FRAME_STEP_S = 10.0


def read_image(path: Path, *, full_size: bool = False) -> Image.Image:
    """An image file, upright and in RGB. It is reduced as a video's frames are, unless `full_size`."""
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(path)
        with image:
            if not full_size:
                image.draft("RGB", (LONGEST_SIDE, LONGEST_SIDE))
            if image.width * image.height > MOST_PIXELS:  # a JPEG counts as it will be decoded
                raise Image.DecompressionBombError
            picture = as_rgb(ImageOps.exif_transpose(image))
    except Image.DecompressionBombError as error:
        raise InputError(f"{path}: the image is over the limit of 8192x8192 pixels") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or 'not a readable image'}") from error
    return picture if full_size else reduced(picture)


def reduced(picture: Image.Image) -> Image.Image:
    return picture.resize(fitted(*picture.size), Image.Resampling.BILINEAR)


def as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):  # Pillow would clip 16-bit values to 255, not scale them
        image = image.convert("I").point(lambda value: value / 257)
    return image.convert("RGB")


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

        if (first := next(filter(self._read, self._files), None)) is None:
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
        return digest.digest() + (b"" if self._is_plain else reading_mark(b"by the names"))

    def frames(self, sampler: Sampler, offset_s: float) -> Iterator[Frame]:
        for file, time_s in zip(self._files, self._times_s, strict=True):
            if offset_s + time_s + TIME_TOLERANCE_S < sampler.start_s:
                sampler.takes(offset_s + time_s)
            elif offset_s + time_s >= sampler.due_s and (picture := self._read(file)):
                sampler.takes(offset_s + time_s)
                yield Frame(offset_s + time_s, picture)

    def _read(self, file: Path) -> Image.Image | None:
        try:
            return read_image(file)
        except InputError as error:
            self.fault = self.fault or f"{error}; it was left out"
            return None
