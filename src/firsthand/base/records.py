"""What a memory holds. Times are seconds from the start of a recording; spans are half-open."""

from bisect import bisect_right
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import PurePath
from typing import Literal

from firsthand.base.geometry import Side
from firsthand.base.spans import Interval

TimedBox = tuple[float, float, float, float, float]  # time, then x0, y0, x1, y1
CodedTrack = Literal["left", "right", "place", "action"]
CODED_TRACKS: tuple[CodedTrack, ...] = ("left", "right", "place", "action")
DOUBTFUL_BELOW = 0.5  # an interaction with less confidence is more likely wrong than right


@dataclass(frozen=True)
class RecordedFile:
    """One video or frame folder, and where it lies on its recording's timeline."""

    path: str
    fingerprint: str
    offset_s: float
    duration_s: float
    fps: float | None = None  # as the user gave it, for inputs without times
    size: tuple[int, int] | None = None  # upright, in square pixels
    started_at: datetime | None = None
    rotate: int = 0  # as the user gave it too
    mirror: bool = False


@dataclass(frozen=True)
class Recording:
    """One timeline. It is not `complete` if indexing stopped early or a file could be read only in part.

    `gaps` are the (start_s, end_s) in which there is no picture, as when a stream broke off. `forgotten` are
    the times that a user removed for good. They count among the gaps, as far as the recording reaches.
    """

    id: int
    files: tuple[str, ...]
    duration_s: float
    complete: bool
    tags: tuple[str, ...] = ()
    parts: tuple[RecordedFile, ...] = field(default=(), repr=False, compare=False)
    gaps: tuple[tuple[float, float], ...] = ()
    forgotten: tuple[Interval, ...] = ()

    @property
    def name(self) -> str:
        first = PurePath(self.files[0]).name
        return first if len(self.files) == 1 else f"{first} and {len(self.files) - 1} more"

    def plain(self) -> dict[str, object]:
        """Return the recording as it appears in the JSON outputs."""
        started_at = self.clock_at(0)
        values = {name: value for name, value in vars(self).items() if name not in ("parts", "forgotten")}
        values["started_at"] = started_at.isoformat() if started_at else None
        return values

    def part_at(self, time_s: float) -> RecordedFile:
        """Return the file that a time lies in, or the nearest one before it."""
        started = bisect_right(self.parts, time_s, key=lambda part: part.offset_s)
        return self.parts[max(started - 1, 0)]

    def clock_at(self, time_s: float) -> datetime | None:
        """Return the wall-clock time at `time_s`, or None if the file gives none."""
        if not self.parts:
            return None
        part = self.part_at(time_s)
        if part.started_at is None:
            return None
        return part.started_at + timedelta(seconds=time_s - part.offset_s)


@dataclass(frozen=True)
class Interaction:
    """One hand holding one object. `boxes` are the object's, wherever it was seen.

    `start_seen` and `end_seen` are false where the recording, or the view of the hand, cuts the hold off.
    `confidence` is the probability that the hand held something at about this time, whichever object it was. It is 1
    for an interaction that a user drew or changed. It is `checked` once a person has drawn, changed or accepted it.
    """

    id: int
    recording: int
    start_s: float
    end_s: float
    hand: Side
    object: int
    boxes: tuple[TimedBox, ...] = field(repr=False)
    start_seen: bool = True
    end_seen: bool = True
    confidence: float = 1.0
    checked: bool = False


@dataclass(frozen=True)
class OutOfView:
    """A time in which there is a picture, but one hand is not in it. An interaction may last through it."""

    recording: int
    start_s: float
    end_s: float
    hand: Side


@dataclass(frozen=True)
class Visit:
    """A stay at one place, working with the hands. It is `checked` once a person has drawn, changed or accepted it."""

    id: int
    recording: int
    start_s: float
    end_s: float
    place: int
    checked: bool = False


@dataclass(frozen=True)
class Action:
    """A step of the work. It is `predicted` by a model, or else labelled by a user."""

    id: int
    recording: int
    start_s: float
    end_s: float
    label: str
    predicted: bool

    @property
    def checked(self) -> bool:
        """Whether a person has labelled or accepted it, after which it is no longer predicted."""
        return not self.predicted


@dataclass(frozen=True)
class CheckedTime:
    """A time in which a person found one track right. Where it has no span, they saw that there was nothing."""

    recording: int
    start_s: float
    end_s: float
    track: CodedTrack
    coder: str | None = None


@dataclass(frozen=True)
class NameGuess:
    """What a model takes an object or a place for. No person has confirmed it."""

    name: str
    probability: float


@dataclass(frozen=True)
class Object:
    """One physical thing, to which interactions are assigned. `name` is None until a user gives one.

    `guesses` are up to five, the best first. `guessed_label` is the best one as it is shown, such as "red mug?". It
    tells look-alikes apart, and is None where the model is unsure.
    """

    id: int
    name: str | None
    guesses: tuple[NameGuess, ...] = ()
    guessed_label: str | None = None

    @property
    def label(self) -> str:
        return self.name or self.guessed_label or f"object {self.id}"


@dataclass(frozen=True)
class Place:
    """One spot where work is done, to which visits are assigned. `name` is None until a user gives one.

    `guesses` and `guessed_label` are as for an `Object`.
    """

    id: int
    name: str | None
    guesses: tuple[NameGuess, ...] = ()
    guessed_label: str | None = None

    @property
    def label(self) -> str:
        return self.name or self.guessed_label or f"place {self.id}"
