"""What a question gets back."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from firsthand.base.geometry import Side
from firsthand.query.pictures import scene_picture, span_picture
from firsthand.store.kinds import OBJECTS
from firsthand.store.reader import reading


def shown_name(kind: str, id: int, name: str | None, guess: str | None) -> str:
    """Return what answers call an object or a place: "mug", or else "mug? (object 4)", or else "object 4"."""
    return name or (f"{guess} ({kind} {id})" if guess else f"{kind} {id}")


@dataclass(frozen=True)
class _ObjectOrPlace:
    """The fields that a match and a total share."""

    kind: str  # "object" or "place"
    id: int
    name: str | None
    guess: str | None = field(default=None, kw_only=True)  # such as "mug?", where a model is sure enough of it

    @property
    def object(self) -> int | None:
        """The id, if this is an object."""
        return self.id if self.kind == "object" else None

    @property
    def place(self) -> int | None:
        """The id, if this is a place."""
        return self.id if self.kind == "place" else None

    @property
    def label(self) -> str:
        return self.name or f"{self.kind} {self.id}"

    @property
    def shown_name(self) -> str:
        return shown_name(self.kind, self.id, self.name, self.guess)


@dataclass(frozen=True)
class Match(_ObjectOrPlace):
    """An object or a place that fits a question's subject. The `score` is at most 1, and is 1 where it was named."""

    score: float

    def plain(self) -> dict[str, Any]:
        """Return it as in the JSON output."""
        return {self.kind: self.id, "name": self.name, "score": self.score}


@dataclass(frozen=True)
class Result:
    """A time in one recording that answers a question. What does not apply, or is not known, is None."""

    recording: int
    start_s: float
    end_s: float
    started_at: datetime | None  # on the wall clock
    ended_at: datetime | None
    hand: Side | None
    object: int | None
    object_name: str | None
    object_guess: str | None  # such as "mug?", where a model is sure enough of it
    interaction: int | None
    place: int | None
    place_name: str | None
    place_guess: str | None
    visit: int | None
    action: str | None
    start_seen: bool | None  # whether the thing was seen to be picked up
    end_seen: bool | None  # and to be put down
    start_note: str | None  # what is known instead, in words
    end_note: str | None
    confidence: float | None  # of the interaction
    _memory: Path = field(repr=False, compare=False)
    _scene_s: float | None = field(repr=False, compare=False)  # where the answer is a place

    @property
    def shown_object(self) -> str | None:
        return shown_name("object", self.object, self.object_name, self.object_guess) if self.object else None

    @property
    def shown_place(self) -> str | None:
        return shown_name("place", self.place, self.place_name, self.place_guess) if self.place else None

    def picture(self) -> bytes | None:
        """Return a small JPEG of the object or, where the answer is a place, of the view. It needs no video."""
        with reading(self._memory) as reader:
            if self._scene_s is None and self.interaction:
                return span_picture(reader, OBJECTS, self.interaction)
            time_s = self.start_s if self._scene_s is None else self._scene_s
            return scene_picture(reader, self.recording, time_s)

    def plain(self) -> dict[str, Any]:
        """Return it as in the JSON output."""
        fields = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        for name in ("started_at", "ended_at"):
            if fields[name] is not None:
                fields[name] = fields[name].isoformat(timespec="milliseconds")
        return fields


@dataclass(frozen=True)
class Total(_ObjectOrPlace):
    """How often, and for how long, one object or place occurs in the results."""

    times: int
    seconds: float

    def plain(self) -> dict[str, Any]:
        """Return it as in the JSON output."""
        return {self.kind: self.id, "name": self.name, "times": self.times, "seconds": self.seconds}


@dataclass(frozen=True)
class Reply:
    """The answer to a sentence, in words."""

    reading: str  # how the sentence was read, such as: last-left, object "mug", date 2026-05-01
    text: str
    doubts: list[str]  # each a sentence
    result: Result | None  # that the text speaks of first, and whose picture goes with it

    def plain(self) -> dict[str, Any]:
        return vars(self) | {"result": self.result.plain() if self.result else None}


@dataclass(frozen=True)
class Answer:
    """The results of a question, in order, with their totals.

    `match` is None when the question has no subject, or when the memory holds nothing like it.
    `alternatives` match too: one thing may have been given several ids. For a name or words, the results cover them.
    `undated_recordings` could not be searched by the day or the time of day that was asked for.
    `reply` is there if the question was a sentence. It is no part of the JSON, which is that of the question.
    """

    question: str
    match: Match | None
    results: list[Result]
    totals: list[Total] = field(default_factory=list)
    alternatives: list[Match] = field(default_factory=list)
    undated_recordings: list[int] = field(default_factory=list)
    reply: Reply | None = field(default=None, compare=False)

    def plain(self) -> dict[str, Any]:
        """Return it as in the JSON output."""
        return {
            "question": self.question,
            "match": self.match.plain() if self.match else None,
            "alternatives": [match.plain() for match in self.alternatives],
            "results": [result.plain() for result in self.results],
            "totals": [total.plain() for total in self.totals],
            "undated_recordings": self.undated_recordings,
        }
