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
NO_ANSWER = [0.0] * OPTIONS  # scores that prefer no option

StatedTimes = tuple[float, float]  # a start and an end, cut down to whole seconds
Shown = TypeVar("Shown")
Converted = TypeVar("Converted")


class Template(NamedTuple):
    """A kind of question. In its wording, [VQ] stands for pictures of an object and [LQ] for pictures of a place."""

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
class AmbQuestion(Generic[Shown]):
    """A multiple-choice question, without its right answer. `Shown` is what stands for an object or a place.

    Q7 and Q8 have five `times`, each a list of (start, end) in whole seconds. The rest have five `options`, each a
    list of objects or places.
    """

    template: str
    text: str
    subject: Shown | None
    options: tuple[tuple[Shown, ...], ...] = ()
    times: tuple[tuple[StatedTimes, ...], ...] = ()

    @property
    def hand(self) -> Side:
        """The hand that Q2 and Q3 ask about."""
        return side_named(self._find_in_text(r"\b(left|right) hand", "hand"))

    @property
    def time_s(self) -> float:
        """The time that Q2 and Q3 name. The subject is being used then, or is about to be."""
        return seconds(self._find_in_text(r"(\d+(?::\d\d)+)", "time"))

    @property
    def asks_where_left(self) -> bool:
        """Whether Q4 asks where the subject was left, and not where it was taken."""
        return self._find_in_text(r"\b(take|leave)\b", "verb, take or leave") == "leave"

    def things(self) -> Iterator[Shown]:
        """Yield the subject, and then each object or place of each option."""
        if self.subject is not None:
            yield self.subject
        for option in self.options:
            yield from option

    def map_things(self, convert: Callable[[Shown], Converted]) -> "AmbQuestion[Converted]":
        """Return the same question, with each object or place converted."""
        subject = None if self.subject is None else convert(self.subject)
        options = tuple(tuple(map(convert, option)) for option in self.options)
        return AmbQuestion(self.template, self.text, subject, options, self.times)

    def _find_in_text(self, pattern: str, what: str) -> str:
        match = re.search(pattern, self.text.lower())
        if not match:
            raise ValueError(f"its text names no {what}")
        return match[1]


# The text of a question's options seeds the breaking of ties, so renaming these two types or their fields, or
# giving `StatedTimes` a class, changes the scores of a seed.
class Crop(NamedTuple):
    frame: int  # from 1
    box: Box


class Named(NamedTuple):
    """An object or a place as the files hold it. Both fields give answers away, so only the oracle is shown one."""

    name: str
    crops: tuple[Crop, ...]


class QuestionRecord(NamedTuple):
    """A row of a question file."""

    id: str
    video: str
    question: AmbQuestion[Named]
    correct: int  # the index of the right option, from 0

    def crops(self) -> Iterator[Crop]:
        return (crop for thing in self.question.things() for crop in thing.crops)

    def last_time_s(self, frame_rate: float) -> float:
        """Return the latest moment that the question names or shows."""
        ends_s = [end_s for option in self.question.times for _, end_s in option]
        crop_times_s = [(crop.frame - 1) / frame_rate for crop in self.crops()]
        return max(ends_s + crop_times_s)


class Unscored(NamedTuple):
    """Why some questions were not scored."""

    about: str  # a question or a video
    cause: str
    questions: int


def minutes_and_seconds(time_s: float) -> str:
    """Return a time as the files state it, such as "61:05"."""
    minutes, whole_seconds = divmod(int(time_s), 60)
    return f"{minutes:02d}:{whole_seconds:02d}"


def likely_interval(times: StatedTimes) -> Interval:
    """Return the middle of what a start and an end may have been, before they were cut down to whole seconds."""
    start_s, end_s = times
    if end_s > start_s:
        return Interval(start_s + 0.5, end_s + 0.5)
    return Interval(start_s + 0.25, end_s + 0.75)
