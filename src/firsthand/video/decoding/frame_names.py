"""What the names in a folder of frames say of their order and their times."""

import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from statistics import median

from firsthand.base.errors import InputError

# Seconds, milliseconds, microseconds and nanoseconds.
TICKS_PER_SECOND = (1, 10**3, 10**6, 10**9)
# A number in this range of seconds is a date from 2001 to 2100.
UNIX_TIMES_S = (10**9, 4_102_444_800)
SHORTEST_STEP_S = 0.002
# How closely a step in milliseconds must fit the frame rate. Every 30th frame at 30 fps must not pass for 33 ms.
MILLISECONDS_FIT = 0.05
OTHER_UNITS_FIT = 0.5
DECIMAL_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")
SECONDS_AND_FRACTION = re.compile(r"(?<![0-9])([0-9]{10})[_-]([0-9]{9})(?![0-9])")


@dataclass(frozen=True)
class TimedFrames:
    """Frames in order of time, with seconds from the first."""

    files: list[Path]
    times_s: list[float]
    started_at: datetime | None


def natural_key(file: Path) -> list[str | int]:
    """Return a key that sorts frame9 before frame10."""
    pieces = re.split(r"([0-9]+)", file.stem.lower())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def frame_numbers(files: list[Path]) -> list[int]:
    """Return the last number in the names that rises from each file to the next, or else the files' positions."""
    numbers = [[int(digits) for digits in re.findall("[0-9]+", file.stem)] for file in files]
    for column in zip(*(reversed(row) for row in numbers), strict=False):
        if all(earlier < later for earlier, later in pairwise(column)):
            return list(column)
    return list(range(len(files)))


def times_in_names(files: list[Path], fps: float | None) -> TimedFrames | None:
    """Return the frames with their times, if a number in the names is a clock and not a count of frames."""
    stems = [SECONDS_AND_FRACTION.sub(r"\1.\2", file.stem) for file in files]
    numbers = [[Decimal(digits) for digits in DECIMAL_NUMBER.findall(stem)] for stem in stems]
    for column in zip(*(reversed(row) for row in numbers), strict=False):
        if len(column) < 2 or len(set(column)) < len(column):
            continue
        stamps = sorted(column)
        unix_ticks = _unix_ticks_per_second(stamps)
        ticks = unix_ticks or _fitting_ticks_per_second(stamps, fps, files[0])
        if ticks:
            return TimedFrames(
                files=[file for _, file in sorted(zip(column, files, strict=True))],
                times_s=[float((stamp - stamps[0]) / ticks) for stamp in stamps],
                started_at=datetime.fromtimestamp(float(stamps[0] / ticks), UTC) if unix_ticks else None,
            )
    return None


def _unix_ticks_per_second(stamps: list[Decimal]) -> int | None:
    """Return the unit in which the stamps are times since 1970, if there is one."""
    for ticks in TICKS_PER_SECOND:
        is_date = UNIX_TIMES_S[0] <= stamps[0] / ticks and stamps[-1] / ticks < UNIX_TIMES_S[1]
        may_be_count = ticks == 1 and _are_whole(stamps)
        if is_date and not may_be_count and median(_steps(stamps)) / ticks >= SHORTEST_STEP_S:
            return ticks
    return None


def _fitting_ticks_per_second(stamps: list[Decimal], fps: float | None, first: Path) -> int | None:
    """Return the unit in which the stamps lie one frame apart at `fps`, if there is one."""
    if fps is None:
        return None
    steps = _steps(stamps)
    step = float(median(steps))
    for ticks in TICKS_PER_SECOND:
        if _are_whole(stamps) and (ticks == 1 or step / ticks < SHORTEST_STEP_S):
            continue
        may_be_count = ticks == 1000 and _are_whole(stamps)
        if not math.isclose(step / ticks, 1 / fps, rel_tol=MILLISECONDS_FIT if may_be_count else OTHER_UNITS_FIT):
            continue
        if may_be_count and len(set(steps)) == 1 and not re.search(r"(?<![a-z])ms(?![a-z])", first.stem.lower()):
            if "frame" in first.stem.lower():
                return None
            raise InputError(
                f"{first.parent}: the numbers in the names rise by {step:g}, as milliseconds do at {fps:g} fps; "
                'give --fps 1000 if they are milliseconds, or begin the names with "frame" if they count frames'
            )
        return ticks
    return None


def _steps(stamps: list[Decimal]) -> list[Decimal]:
    return [later - earlier for earlier, later in pairwise(stamps)]


def _are_whole(stamps: list[Decimal]) -> bool:
    return all(stamp == stamp.to_integral_value() for stamp in stamps)
