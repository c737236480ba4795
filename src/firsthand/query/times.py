"""Times and days, as users give them in questions and read them in answers."""

import re
from datetime import date, datetime

from firsthand.base.errors import SettingError
from firsthand.base.times import seconds, wall_clock
from firsthand.query.wall_clock import DayRange

STARTS_WITH_YEAR = re.compile(r"\s*\d{4}-")


def clock(time_s: float) -> str:
    """Return seconds as "1:15.5", or from an hour on as "1:01:15.5"."""
    all_minutes, rest_s = divmod(round(time_s, 1), 60)
    hours, minutes = divmod(int(all_minutes), 60)
    return f"{hours}:{minutes:02d}:{rest_s:04.1f}" if hours else f"{minutes}:{rest_s:04.1f}"


def parse_time(value: float | str | datetime) -> float | datetime:
    """Return seconds into a recording, or a time on the wall clock, whichever the value is."""
    if isinstance(value, datetime):
        return wall_clock(value)
    if isinstance(value, str):
        return wall_clock(value) if STARTS_WITH_YEAR.match(value) else seconds(value)
    return value


def parse_days(value: date | str) -> DayRange:
    """Return the range of one day, or of "FIRST..LAST", where either end may be left out."""
    if isinstance(value, date):
        day = date(value.year, value.month, value.day)  # a datetime loses its time
        return DayRange(day, day)

    first_text, dots, last_text = (part.strip() for part in value.partition(".."))
    try:
        if dots:
            first = date.fromisoformat(first_text) if first_text else date.min
            last = date.fromisoformat(last_text) if last_text else date.max
        else:
            first = last = date.fromisoformat(first_text)
    except ValueError:
        raise SettingError(f"{value!r} is not a day or a range of days, such as 2026-05-01..2026-05-07") from None
    if last < first:
        raise SettingError(f"the days {value!r} end before they start")
    return DayRange(first, last)
