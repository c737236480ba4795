"""Times and days in questions and answers."""

import re
from datetime import date, datetime

from firsthand.base.errors import SettingError
from firsthand.base.times import seconds, wall_clock


def clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds, 1), 60)
    hours, minutes = divmod(int(minutes), 60)
    return f"{hours}:{minutes:02d}:{seconds:04.1f}" if hours else f"{minutes}:{seconds:04.1f}"


def moment(value: float | str | datetime) -> float | datetime:
    """Seconds into a recording, or a time on the wall clock."""
    if not isinstance(value, str):
        return wall_clock(value) if isinstance(value, datetime) else value
    return wall_clock(value) if re.match(r"\s*\d{4}-", value) else seconds(value)


def days(value: date | str) -> tuple[date, date]:
    """The first and the last of one day, or of "FIRST..LAST", where either may be left out."""
    if isinstance(value, date):
        return (day := date(value.year, value.month, value.day)), day
    first, dots, last = (part.strip() for part in value.partition(".."))
    try:
        start = date.fromisoformat(first) if first or not dots else date.min
        end = start if not dots else date.fromisoformat(last) if last else date.max
    except ValueError:
        raise SettingError(f"{value!r} is not a day or a range of days, such as 2026-05-01..2026-05-07") from None
    if end < start:
        raise SettingError(f"the days {value!r} end before they start")
    return start, end
