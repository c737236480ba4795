"""Times as people write them."""

import re
from datetime import datetime

from firsthand.errors import SettingError

TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d*[.,]?\d+(?:e[-+]?\d+)?)\s*s?", re.IGNORECASE)


def seconds(text: str) -> float:
    if not (match := TIME.fullmatch(text.strip())):
        raise SettingError(f"{text!r} is not a time, such as 75.5 or 1:15.5")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise SettingError(f"the comma in {text!r} could mark decimals or thousands; write it with a point or none")
    hours, minutes, rest = match.groups("0")
    return 3600 * int(hours) + 60 * int(minutes) + float(rest.replace(",", "."))


def wall_clock(value: datetime | str) -> datetime:
    try:
        return value if isinstance(value, datetime) else datetime.fromisoformat(value.strip())
    except ValueError:
        raise SettingError(f"{value!r} is not a date and time, such as 2026-05-01 14:03") from None


def clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds, 1), 60)
    hours, minutes = divmod(int(minutes), 60)
    return f"{hours}:{minutes:02d}:{seconds:04.1f}" if hours else f"{minutes}:{seconds:04.1f}"
