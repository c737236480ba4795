"""The eight templates, and a question as the files hold it and as a method is shown it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from firsthand.base.geometry import Box, Side, side_named
from firsthand.base.spans import Interval
from firsthand.base.times import seconds
from firsthand.store.kinds import OBJECTS, PLACES, Kind

OPTIONS = 5
Shown = TypeVar("Shown")
Other = TypeVar("Other")


class Template(NamedTuple):
    level: str
    subject: Kind | None
    answer: Kind | None  # None where the options are times
    wording: str


TEMPLATES = {
    "Q1": Template("sequencing", None, OBJECTS, "What is the correct sequence of objects I have interacted with?"),
    "Q2": Template("sequencing", OBJECTS, OBJECTS, "What did I use with the {hand} hand after [VQ] at time {time}?"),
    "Q3": Template("sequencing", OBJECTS, OBJECTS, "What did I use with the {hand} hand before [VQ] at time {time}?"),
    "Q4": Template("sequencing", OBJECTS, PLACES, "Where did I {verb} [VQ]?"),
    "Q5": Template("concurrency", OBJECTS, OBJECTS, "What did I use with [VQ]?"),
    "Q6": Template("concurrency", OBJECTS, PLACES, "Where did I use [VQ]?"),
    "Q7": Template("grounding", OBJECTS, None, "When did I use [VQ]?"),
    "Q8": Template("grounding", PLACES, None, "When did I visit [LQ]?"),
}


@dataclass(frozen=True)
class Question(Generic[Shown]):
    """Q7 and Q8 have five `times`, each a list of (start, end) in whole seconds. The rest have five `options`."""

    template: str
    text: str
    subject: Shown | None
    options: tuple[tuple[Shown, ...], ...] = ()
    times: tuple[tuple[Interval, ...], ...] = ()

    @property
    def hand(self) -> Side:
        """Of Q2 and Q3."""
        return side_named(self._word(r"\b(left|right) hand", "hand"))

    @property
    def time_s(self) -> float:
        """Of Q2 and Q3: the subject is being used then, or is about to be."""
        return seconds(self._word(r"(\d+(?::\d\d)+)", "time"))

    @property
    def asks_where_left(self) -> bool:
        """Of Q4, which otherwise asks where the subject was taken."""
        return self._word(r"\b(take|leave)\b", "verb, take or leave") == "leave"

    def things(self) -> Iterator[Shown]:
        if self.subject is not None:
            yield self.subject
        for option in self.options:
            yield from option

    def showing(self, show: Callable[[Shown], Other]) -> "Question[Other]":
        subject = None if self.subject is None else show(self.subject)
        options = tuple(tuple(map(show, option)) for option in self.options)
        return Question(self.template, self.text, subject, options, self.times)

    def _word(self, pattern: str, what: str) -> str:
        if not (match := re.search(pattern, self.text.lower())):
            raise ValueError(f"its text names no {what}")
        return match[1]


class Crop(NamedTuple):
    frame: int  # from 1
    box: Box


class Named(NamedTuple):
    """An object or a place in the files. Both fields give answers away, so only the oracle is shown one."""

    name: str
    crops: tuple[Crop, ...]


class Entry(NamedTuple):
    id: str
    video: str
    question: Question[Named]
    correct: int  # from 0

    def crops(self) -> Iterator[Crop]:
        return (crop for thing in self.question.things() for crop in thing.crops)

    def reach_s(self, frame_rate: float) -> float:
        """The latest moment that it names."""
        ends_s = (end_s for option in self.question.times for _, end_s in option)
        return max([*ends_s, *((crop.frame - 1) / frame_rate for crop in self.crops())])


class Problem(NamedTuple):
    """Why some questions were not scored."""

    about: str
    cause: str
    questions: int


def minutes(time_s: float) -> str:
    return "{:02d}:{:02d}".format(*divmod(int(time_s), 60))


def meant(times: Interval) -> Interval:
    """The files cut times down to whole seconds. This is the middle of what they may have been."""
    start_s, end_s = times
    return (start_s + 0.5, end_s + 0.5) if end_s > start_s else (start_s + 0.25, end_s + 0.75)
