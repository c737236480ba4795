"""Reading the days that a sentence names, such as "yesterday", "last week" or "from Monday to 3 May"."""

import re
from datetime import date, timedelta

from firsthand.query.sentences.words import NotUnderstoodError

WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
MONTHS = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
]
NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
NUMBERS += ["thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"]
TENS = {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90}
ORDINALS = [
    "first",
    "second",
    "third",
    "fourth",
    "fifth",
    "sixth",
    "seventh",
    "eighth",
    "ninth",
    "tenth",
    "eleventh",
    "twelfth",
]

NUMBER = rf"(?:\d{{1,4}}|an?|(?:{'|'.join(TENS)})(?: (?:{'|'.join(NUMBERS[1:10])}))?|{'|'.join(reversed(NUMBERS))})"
MONTH = f"(?:{'|'.join(MONTHS)}|{'|'.join(month[:3] for month in MONTHS)}|sept)"
WEEKDAY = f"(?:{'|'.join(WEEKDAYS)}|mon|tues?|wed|thu|thurs|fri|(?:sat|sun)(?= \\d| {MONTH})|(?<=on )(?:sat|sun))"
DAY_OF_MONTH = r"\d\d?(?:st|nd|rd|th)?"
YEAR = r"(?:19|2[01])\d\d"
DAY_FORMS = [
    rf"(?:{WEEKDAY} )?{YEAR}-\d\d-\d\d",
    rf"(?:{WEEKDAY} )?(?:the )?{DAY_OF_MONTH} (?:of )?{MONTH}(?: {YEAR})?",
    rf"(?:{WEEKDAY} )?{MONTH} (?:the )?{DAY_OF_MONTH}(?! [ap]m)(?: {YEAR})?",
    rf"(?:{WEEKDAY} )?the \d\d?(?:st|nd|rd|th)",
    rf"{WEEKDAY} (?:of )?last week",
    rf"(?:(?:last|this past|this) )?{WEEKDAY}(?:'s)?",
    rf"{NUMBER} (?:days?|weeks?) ago",
    "(?:the )?day before yesterday|yesterday(?:'?s)?|today(?:'?s)?",
    rf"the (?:last|past) (?:{NUMBER} )?(?:days?|weeks?)",
    "(?:this|last) (?:week|month|year)|(?:last|this|the) weekend",
    rf"(?:(?<=in )|(?<=during )|(?<=since )){MONTH}(?: {YEAR})?",
]
DAY = f"(?:{'|'.join(DAY_FORMS)})"
RANGE = re.compile(rf"\b(?:between |from )?({DAY}) (?:and|to|until|till|through) ({DAY})(?!\S)")
SINGLE = re.compile(rf"\b(?:(since|before|after|until|on|in|during|over|for|from|at|of) )?({DAY})(?!\S)")
# Other ways to write the forms above. The first two are ranges that name their month once.
SPELT_OUT = {
    rf"\b({DAY_OF_MONTH}) (?:and |to |through )?((?:the )?{DAY_OF_MONTH} (?:of )?({MONTH}))\b": r"\1 \3 to \2",
    rf"\b(({MONTH}) {DAY_OF_MONTH}) (?:and |to |through )?({DAY_OF_MONTH})(?!\S)(?! [ap]m| {MONTH})": r"\1 to \2 \3",
    r"\bnew year'?s day\b": "1 january",
    r"\bnew year'?s eve\b": "31 december",
    r"\bchristmas eve\b": "24 december",
    r"\bchristmas(?: day)?\b": "25 december",
    rf"\b({YEAR})/(\d\d)/(\d\d)\b": r"\1-\2-\3",
    # Countries order the day and the month differently, so slashes are read only where the day cannot be a month.
    rf"\b(1[3-9]|[23]\d)[/.](\d\d)[/.]({YEAR})\b": r"\3-\2-\1",
    rf"\b(\d\d)/(1[3-9]|[23]\d)/({YEAR})\b": r"\3-\1-\2",
}
ORDINAL_DAY = rf"\b(?:{'|'.join(ORDINALS)})(?= of {MONTH}\b)"
ONE_DAY = timedelta(days=1)


def take_days(text: str, today: date) -> tuple[str, str | None]:
    """Return the text without its days, and those as "2026-05-01" or "FIRST..LAST", or None if it names none."""
    for pattern, replacement in SPELT_OUT.items():
        text = re.sub(pattern, replacement, text)
    text = re.sub(ORDINAL_DAY, lambda match: f"{ORDINALS.index(match[0]) + 1}th", text)
    match = RANGE.search(text) or SINGLE.search(text)
    if match is None:
        return text, None
    try:
        days = _range(match[1], match[2], today) if match.re is RANGE else _single(match[1], match[2], today)
    except ValueError:
        raise NotUnderstoodError(f"the calendar has no {match[0]!r}") from None
    rest = f"{text[: match.start()]} {text[match.end() :]}"
    if SINGLE.search(rest):
        raise NotUnderstoodError("it names several days")
    return rest, days


def number_of(words: str) -> int:
    """Return the value of a NUMBER, such as "42" or "forty two"."""
    values = {"a": 1, "an": 1} | TENS | {word: value for value, word in enumerate(NUMBERS)}
    return int(words) if words.isdecimal() else sum(values[word] for word in words.split())


def _range(first_words: str, last_words: str, today: date) -> str:
    _, last = _days(last_words, today)
    counts_back = re.search("ago|yesterday|today|last|this", first_words)
    first, _ = _days(first_words, today if counts_back else last)
    return _written(first, last)


def _single(preposition: str | None, words: str, today: date) -> str:
    first, last = _days(words, today)
    open_ranges = {
        "since": _written(first, today),
        "after": f"{last + ONE_DAY}..",
        "before": f"..{first - ONE_DAY}",
        "until": f"..{last}",
    }
    return open_ranges.get(preposition or "", _written(first, last))


def _written(first: date, last: date) -> str:
    return str(first) if first == last else f"{first}..{last}"


def _days(words: str, today: date) -> tuple[date, date]:
    """Return the first and the last day that one of DAY_FORMS means. A week begins on Monday."""
    monday = today - today.weekday() * ONE_DAY
    end_of_last_month = today.replace(day=1) - ONE_DAY
    periods = {
        "this week": (monday, today),
        "last week": (monday - 7 * ONE_DAY, monday - ONE_DAY),
        "this month": (today.replace(day=1), today),
        "last month": (end_of_last_month.replace(day=1), end_of_last_month),
        "this year": (date(today.year, 1, 1), today),
        "last year": (date(today.year - 1, 1, 1), date(today.year - 1, 12, 31)),
    }
    if words in periods:
        return periods[words]
    if words.endswith("weekend"):
        saturday = _latest_weekday(5, monday if words.startswith("last") else today)
        return saturday, saturday + ONE_DAY
    if recent := re.fullmatch(rf"the (?:last|past) (?:({NUMBER}) )?(day|week)s?", words):
        return today - _length(recent[1] or "1", recent[2]) + ONE_DAY, today
    if re.fullmatch(rf"{MONTH}(?: {YEAR})?", words):
        first = _calendar_day(f"1 {words}", today)
        return first, (first + 31 * ONE_DAY).replace(day=1) - ONE_DAY
    day = _day(words, today)
    return day, day


def _day(words: str, today: date) -> date:
    if "today" in words:
        return today
    if "yesterday" in words:
        return today - (2 if "before" in words else 1) * ONE_DAY
    if ago := re.fullmatch(rf"({NUMBER}) (day|week)s? ago", words):
        return today - _length(ago[1], ago[2])
    if written := re.search(rf"{YEAR}-\d\d-\d\d", words):
        return date.fromisoformat(written[0])
    if re.search(r"\d", words):
        return _calendar_day(words, today)
    weekday = [name[:3] for name in WEEKDAYS].index(re.sub("^(last|this past|this) ", "", words)[:3])
    if words.endswith("last week"):
        return today + (weekday - today.weekday() - 7) * ONE_DAY
    return _latest_weekday(weekday, today - ONE_DAY if re.match("last|this past", words) else today)


def _calendar_day(words: str, today: date) -> date:
    """Return the day of a date in words. If the year or the month is left out, it is the latest that has been."""
    number = int(re.findall(r"\b(\d\d?)(?!\d)", words)[0])
    month_name = re.search(rf"\b{MONTH}\b", words)
    if month_name is None:
        in_month = today if number <= today.day else today.replace(day=1) - ONE_DAY
        return in_month.replace(day=number)
    month = [name[:3] for name in MONTHS].index(month_name[0][:3]) + 1
    if year := re.search(YEAR, words):
        return date(int(year[0]), month, number)
    is_to_come = (month, number) > (today.month, today.day)
    return date(today.year - is_to_come, month, number)


def _latest_weekday(weekday: int, until: date) -> date:
    return until - (until.weekday() - weekday) % 7 * ONE_DAY


def _length(number: str, unit: str) -> timedelta:
    return number_of(number) * (7 if unit == "week" else 1) * ONE_DAY
