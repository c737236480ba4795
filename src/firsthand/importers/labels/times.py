"""Times as label files spell them, before it is known which video they belong to."""

import re
from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple

from firsthand.base.errors import SettingError
from firsthand.base.times import seconds, wall_clock

PLAIN_NUMBER = re.compile(r"\d{1,9}(?:\.\d{1,20})?")
TIMECODE = re.compile(r"(\d{1,2})[:;](\d\d)[:;](\d\d)([:;])(\d{2,3})")
WITH_UNIT = re.compile(r"([\d.,]+)\s*(ms|msec|sec|secs|seconds|min)", re.IGNORECASE)
GROUPED_DIGITS = re.compile(r"\d{1,3}(?:[ ,'\u00a0\u202f]\d{3})+\.\d+|\d{1,3}(?:[ '\u00a0\u202f]\d{3})+(?:,\d+)?")
DATE = re.compile(r"\d{4}-\d\d-\d\d[ T]\d")
UNIT_OF_WORD = {"ms": "ms", "msec": "ms", "min": "min"}  # the other words are seconds
SECONDS_PER_UNIT = {"s": 1.0, "ms": 0.001, "min": 60.0}


class Notation(Enum):
    """How a time is written, which decides the readings that it may have."""

    STATED = auto()  # the file gives the unit
    NUMBER = auto()  # seconds, unless they cannot be
    CLOCK = auto()  # 1:15.5
    TIMECODE = auto()  # hours, minutes, seconds and frames
    DROP_FRAME = auto()  # a timecode that skips numbers, to keep up with the clock at 29.97 frames a second


class Time(NamedTuple):
    """So many seconds and then so many frames into a video, or else a date on the wall clock."""

    seconds: float = 0.0
    frames: float = 0.0
    notation: Notation = Notation.STATED
    date: datetime | None = None

    def plus(self, length: "Time") -> "Time":
        if self.date:
            raise SettingError("a start that is a date needs an end, and not a duration")
        return self._replace(seconds=self.seconds + length.seconds, frames=self.frames + length.frames)


def parse_time(text: str, unit: str | None = None, decimal_commas: bool = False) -> Time:
    """Read a cell. `unit` is what its column states: s, ms, min or frames. Raises SettingError."""
    if PLAIN_NUMBER.fullmatch(text) and unit in (None, "s"):  # by far the most common, so spare it the other checks
        return Time(float(text), notation=Notation.STATED if unit else Notation.NUMBER)
    if DATE.match(text):
        return Time(date=wall_clock(text))
    if match := TIMECODE.fullmatch(text):
        hours, minutes, whole_seconds, separator, frames = match.groups()
        notation = Notation.DROP_FRAME if separator == ";" else Notation.TIMECODE
        return Time(3600 * int(hours) + 60 * int(minutes) + int(whole_seconds), int(frames), notation)
    if match := WITH_UNIT.fullmatch(text):
        text = match[1]
        unit = UNIT_OF_WORD.get(match[2].lower(), "s")

    if GROUPED_DIGITS.fullmatch(text):
        text = re.sub(r"[^\d.]" if "." in text else r"[^\d,]", "", text)
    if unit in ("ms", "frames") and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text):
        raise SettingError(f"the point in {text!r} could mark decimals or thousands; write it as a whole number")
    if decimal_commas and unit not in ("ms", "frames") and re.fullmatch(r"\d+,\d+", text):
        text = text.replace(",", ".")
    value = seconds(text)
    if ":" in text:
        return Time(value, notation=Notation.CLOCK)
    if unit == "frames":
        return Time(frames=value)
    if unit is None and not text.lower().endswith("s"):
        return Time(value, notation=Notation.NUMBER)
    return Time(round(value * SECONDS_PER_UNIT[unit or "s"], 9))


def is_time(text: str) -> bool:
    try:
        parse_time(text, decimal_commas=True)
    except SettingError:
        return False
    return True
