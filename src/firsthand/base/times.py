"""Reading a time or a date as people write it."""

import re
import reprlib
from datetime import datetime

from firsthand.base.errors import SettingError

TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d*[.,]?\d+(?:e[-+]?\d+)?)\s*s?", re.IGNORECASE)
LONGEST_TIME_TEXT = 64  # characters
LARGEST_TIME = 1e19  # leaves room for a device's clock, in nanoseconds since 1970
YEARS = range(1900, 2200)  # in which a video can have been recorded


def seconds(text: str) -> float:
    """Read a time such as "75.5", "1:15.5" or "0:01:15,5" as seconds."""
    if len(text.strip()) > LONGEST_TIME_TEXT or not (match := TIME.fullmatch(text.strip())):
        raise SettingError(f"{reprlib.repr(text)} is not a time, such as 75.5 or 1:15.5")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise SettingError(f"the comma in {text!r} could mark decimals or thousands; write it with a point or none")
    hours, minutes, rest = match.groups("0")
    return checked_seconds(3600 * int(hours) + 60 * int(minutes) + float(rest.replace(",", ".")))


def checked_seconds(time_s: float) -> float:
    """Return the time as a float, or raise SettingError if no clock could show it."""
    if not abs(time_s) < LARGEST_TIME:
        raise SettingError(f"a time must be a number below {LARGEST_TIME:g}")
    return float(time_s)


def wall_clock(value: datetime | str) -> datetime:
    """Read a date and time, with or without a zone."""
    try:
        time = value if isinstance(value, datetime) else datetime.fromisoformat(value.strip())
    except ValueError:
        raise SettingError(f"{reprlib.repr(value)} is not a date and time, such as 2026-05-01 14:03") from None
    if time.year not in YEARS:
        raise SettingError(f"the year must be from {YEARS[0]} to {YEARS[-1]}, not {time.year}")
    return time
