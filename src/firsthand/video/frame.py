"""What every source gives: upright frames with times in seconds."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Protocol

from PIL import Image

from firsthand.base.errors import SettingError

# Enough for sharp thumbnails, and about twice what the backbone sees.
LONGEST_SIDE = 720
MOST_PIXELS = 8192 * 8192
# Containers round timestamps, some to whole milliseconds.
TIME_TOLERANCE_S = 1e-3


@dataclass(frozen=True)
class Frame:
    """One sampled picture and its time on the recording's timeline."""

    time_s: float
    picture: Image.Image  # RGB, upright, with square pixels and no side over LONGEST_SIDE


@dataclass(frozen=True)
class Orientation:
    """For files that do not say how the camera was mounted: degrees clockwise, and then left for right."""

    rotate: int = 0
    mirror: bool = False

    def __post_init__(self) -> None:
        if self.rotate % 90:
            raise SettingError(f"rotate must be a multiple of 90 degrees, not {self.rotate}")
        object.__setattr__(self, "rotate", self.rotate % 360)

    def of_size(self, size: tuple[int, int]) -> tuple[int, int]:
        return (size[1], size[0]) if self.rotate % 180 else size

    def of_picture(self, picture: Image.Image) -> Image.Image:
        if self.rotate:
            picture = picture.rotate(-self.rotate, expand=True)
        if self.mirror:
            picture = picture.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        return picture

    def of_frame(self, frame: Frame) -> Frame:
        return Frame(frame.time_s, self.of_picture(frame.picture))


AS_IT_IS = Orientation()


def slot_of(time_s: float, rate_hz: float) -> int:
    """Return the number of the sample that a frame at this time stands for."""
    return math.floor((time_s + TIME_TOLERANCE_S) * rate_hz + 1e-9)


class Sampler:
    """Takes the first frame at or after each multiple of 1 / rate, from `start_s` on.

    Shown the frame before `start_s` too, it takes just what a run from the very beginning would.
    """

    def __init__(self, rate_hz: float, start_s: float = 0.0) -> None:
        self._rate_hz = rate_hz
        self.start_s = start_s
        self.due_s = -TIME_TOLERANCE_S

    def slot_of(self, time_s: float) -> int:
        return slot_of(time_s, self._rate_hz)

    def takes(self, time_s: float) -> bool:
        """Return whether the frame at `time_s` is a sample. Give it the frames in order."""
        if time_s < self.due_s:
            return False
        self.due_s = (self.slot_of(time_s) + 1) / self._rate_hz - TIME_TOLERANCE_S
        return time_s + TIME_TOLERANCE_S >= self.start_s


class RecordingPart(Protocol):
    """One file or frame folder of a recording."""

    path: Path
    duration_s: float  # as declared, or 0 when unknown; once read to the end, as found
    fault: str | None  # why it could be read only in part
    size: tuple[int, int]  # upright, in square pixels, before any reduction
    started_at: datetime | None  # by the camera's clock, if the file says

    def fingerprint(self) -> bytes:
        """Return a digest that is equal for equal content, under any name."""

    def frames(self, sampler: Sampler, offset_s: float) -> Iterator[Frame]:
        """Yield the frames that `sampler` takes, with the first frame of this part at `offset_s`."""


def fitted(width: float, height: float, longest_side: float = LONGEST_SIDE) -> tuple[int, int]:
    """Return the size in whole pixels, scaled down if need be so that no side is over `longest_side`."""
    scale = min(1.0, longest_side / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))
