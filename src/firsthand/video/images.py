"""Single images, and folders of them as video."""

import hashlib
import re
import warnings
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from statistics import median

from PIL import Image, ImageOps

from firsthand.errors import InputError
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
    """Images in natural order. The number in a name gives the time, so gaps stay gaps."""

    def __init__(self, path: Path, fps: float | None) -> None:
        self.path = path
        self.fault: str | None = None
        files = [one for one in path.iterdir() if one.suffix.lower() in IMAGE_SUFFIXES and one.name[0] != "."]
        self._files = sorted(files, key=natural_key)
        if not self._files:
            raise InputError(f"{path}: the folder holds no videos and no images")
        if fps is None:
            raise InputError(f"{path}: a folder of frames has no times; give its frame rate with --fps")
        if (first := next(filter(self._read, self._files), None)) is None:
            raise InputError(f"{path}: none of its images can be read; {self.fault}")
        self.size = read_image(first, full_size=True).size
        self.started_at: datetime | None = None
        numbers = _frame_numbers(self._files)
        self._times_s = [(number - numbers[0]) / fps for number in numbers]
        self.step_s = step_s = median([b - a for a, b in pairwise(self._times_s)] or [1 / fps])
        if step_s > max(LONGEST_FRAME_STEP_S, 1.5 / fps):
            raise InputError(
                f"{path}: at {fps:g} fps the numbers in the names lie {step_s:.0f} s apart; "
                "--fps must be the count by which they rise in a second"
            )
        self.duration_s = self._times_s[-1] + step_s

    def fingerprint(self) -> bytes:
        digest = hashlib.sha256(str(len(self._files)).encode())
        for file in self._files[:: max(1, len(self._files) // 16)]:
            digest.update(file.read_bytes())
        return digest.digest()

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


def natural_key(file: Path) -> list[str | int]:
    pieces = re.split(r"([0-9]+)", file.stem.lower())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def _frame_numbers(files: list[Path]) -> list[int]:
    """The last number in the names that rises from each file to the next, or else their places."""
    numbers = [[int(digits) for digits in re.findall("[0-9]+", file.stem)] for file in files]
    for column in zip(*(reversed(row) for row in numbers), strict=False):
        if all(a < b for a, b in pairwise(column)):
            return list(column)
    return list(range(len(files)))
