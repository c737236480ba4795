"""Taking the hand, the recording, the days and the time out of a sentence."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import Any

from firsthand.base.times import seconds
from firsthand.query.sentences.cues import OWNER
from firsthand.query.sentences.days import NUMBER, number_of, take_days
from firsthand.query.sentences.words import NotUnderstoodError

BY = "(?:(?:with|in|into|using|by|from|for|of) )"
HAND = re.compile(
    rf"\b{BY}?(?:only )?(?:{OWNER} )?(left|right) ?hand(?:ed)?(?: only)?(?!\S)"
    rf"|\b(?:with|in|using) {OWNER} (left|right)"  # "in my left", but not "in my left pocket"
    r"(?= *$| (?:after|before|at|on|while|during|when|today|yesterday|did|what|and)\b)"
)
ANY_HAND = re.compile(rf"\b{BY}?(?:(?:either|each|any) hand|(?<!with )both hands)\b")
RECORDING = re.compile(
    rf"\b(?:(?:in|of|into|from|during|for) )?(?:recording|video|clip|session) (?:number |no )?(?!an? )({NUMBER})(?!\S)"
)
PART_OF_DAY = re.compile(r"\b(?:(in the|at|this|last) )?(morning|afternoon|evening|night|tonight)\b")

AROUND = r"(?:(?:at|around|(?<!what )about|from|starting|roughly|exactly) )+(?:the |time |timestamp |t )?"
INTO = r"(?: mark| point| onwards?| on(?= *$))?( into (?:the|this) (?:video|recording|footage|clip)| in(?= *$))?"
AMOUNTS = (
    rf"(?:({NUMBER}) hours? ?)?(?:(?:and )?({NUMBER}) min(?:ute)?s? ?)?"
    rf"(?:(?:and )?(\d{{1,6}}\.\d{{1,6}}|{NUMBER}) s(?:ec(?:ond)?s?)?)?"
)
ELAPSED = re.compile(rf"\b(?:{AROUND})?(?=(?:{NUMBER}|[\d.]+) (?:hour|min|s\b|sec)){AMOUNTS}(?<! ){INTO}(?!\S)(?! ago)")
COUNTED = re.compile(rf"\b{AROUND}(minute|second) ({NUMBER}){INTO}(?!\S)")
CLOCK = re.compile(
    rf"\b(?:{AROUND}|(?=\d+:|\S+ (?:[ap]m|oclock)))(?:a )?(?:((?:half|quarter|{NUMBER}) past|quarter to) )?"
    rf"(?P<time>\d{{1,6}}(?::\d\d){{0,2}}(?:\.\d{{1,6}})?|noon|midday|midnight|(?!an? ){NUMBER})"
    rf"(?P<oclock> oclock)?(?: (?P<half>[ap]m))?(?P<into>{INTO})(?!\S)"
)
QUARTERS = {"half past": 30, "quarter past": 15, "quarter to": -15}
NAMED_TIMES = {"noon": "12:00", "midday": "12:00", "midnight": "0:00"}


@dataclass(frozen=True)
class Calendar:
    """What the days and times in a sentence are measured against."""

    today: date
    only_recording_s: float | None = None  # the length of the recording, if the question is about a single one
    has_dates: bool = True
    is_recorded: Callable[[datetime], bool] = lambda _: False


@dataclass
class SentenceFilters:
    """The `arguments` of `Memory.ask` that a sentence gives, and the `rest` of its words."""

    rest: str
    arguments: dict[str, Any] = field(default_factory=dict)
    part_of_day: str | None = None  # that was named, but does not narrow the answer

    def take(self, pattern: re.Pattern[str], replacement: str = "") -> re.Match[str] | None:
        """Return the pattern's first match, and take it out of the rest."""
        match = pattern.search(self.rest)
        self.rest = " ".join(pattern.sub(replacement, self.rest, count=1).split())
        return match


def take_filters(text: str, calendar: Calendar) -> SentenceFilters:
    """Return the filters in some words that are separated by spaces. A hand leaves the cue HAND in its place."""
    filters = SentenceFilters(text)
    filters.take(ANY_HAND, "HAND")
    if hand := filters.take(HAND, "HAND"):
        filters.arguments["hand"] = hand[1] or hand[2]

    part = PART_OF_DAY.search(filters.rest)
    if part:
        filters.part_of_day = part[2].removeprefix("to")
        implied_day = {"this": "today", "last": "yesterday"}.get(part[1], "today" if part[2] == "tonight" else "")
        filters.take(PART_OF_DAY, implied_day)
    rest, days = take_days(filters.rest, calendar.today)
    filters.rest = " ".join(rest.split())
    if recording := filters.take(RECORDING):
        filters.arguments["recording"] = number_of(recording[1])

    at = _take_time(filters, days, calendar)
    if at is not None:
        filters.arguments["at"] = at
    if isinstance(at, datetime):
        filters.part_of_day = None
    elif days:
        filters.arguments["date"] = days
    elif part:
        raise NotUnderstoodError(f"it does not say which day's {part[2]}")
    return filters


def _take_time(filters: SentenceFilters, days: str | None, calendar: Calendar) -> float | datetime | None:
    """Return the seconds into a recording, or the date and time, that the sentence names."""
    if counted := filters.take(COUNTED):
        return number_of(counted[2]) * (60.0 if counted[1] == "minute" else 1.0)
    if elapsed := filters.take(ELAPSED):
        if not re.match(AROUND, elapsed[0]) and not elapsed[4] and "recording" not in filters.arguments:
            raise NotUnderstoodError(f"no question takes a length such as {elapsed[0]!r}")
        hours, minutes, rest = elapsed.groups("0")[:3]
        return 3600 * number_of(hours) + 60 * number_of(minutes) + (seconds(rest) if "." in rest else number_of(rest))
    clock = filters.take(CLOCK)
    if clock is None:
        return None

    written = NAMED_TIMES.get(clock["time"], clock["time"])
    is_in_words = not clock["time"][0].isdecimal()
    if not written[0].isdecimal():
        written = str(number_of(written))
    says_time_of_day = clock[1] or clock["oclock"] or clock["half"] or is_in_words or filters.part_of_day
    says_elapsed = clock["into"].strip() or "." in written or "recording" in filters.arguments
    if not says_time_of_day:
        is_in_recording = not days and (seconds(written) <= (calendar.only_recording_s or -1) or not calendar.has_dates)
        if says_elapsed or is_in_recording or not re.fullmatch(r"([01]?\d|2[0-3])(:\d\d)*", written):
            return seconds(written)
    if days and ".." in days:
        raise NotUnderstoodError("a time of day needs a single day")
    day = date.fromisoformat(days) if days else calendar.today
    return _time_of_day(clock, written, day, filters.part_of_day, calendar)


def _minutes_past(words: str | None) -> int:
    """Return the minutes that words such as "ten past" add to the hour."""
    if words is None:
        return 0
    return QUARTERS.get(words) or number_of(words.removesuffix(" past"))


def _time_of_day(clock: re.Match[str], written: str, day: date, part: str | None, calendar: Calendar) -> datetime:
    hour, minute, second = [*map(int, re.findall(r"\d+", written)), 0, 0][:3]
    half = clock["half"] or (part and ("am" if part == "morning" else "pm"))
    if half and hour <= 12:
        hour = hour % 12 + (12 if half == "pm" else 0)
    try:
        at = datetime.combine(day, time(hour, minute, second)) + timedelta(minutes=_minutes_past(clock[1]))
    except (ValueError, OverflowError):
        raise NotUnderstoodError(f"no clock shows {written!r}") from None

    # "At 3" is in the afternoon if a camera ran then, and none in the night.
    if not half and 0 < hour < 12 and not written.startswith("0") and not calendar.is_recorded(at):
        later = at + timedelta(hours=12)
        return later if calendar.is_recorded(later) else at
    return at
