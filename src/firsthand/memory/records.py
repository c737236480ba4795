"""What a memory holds. Times are seconds from the start of a recording; spans are half-open."""

from dataclasses import dataclass, field

from firsthand.geometry import Side

TimedBox = tuple[float, float, float, float, float]  # time, then x0, y0, x1, y1


@dataclass(frozen=True)
class Recording:
    """One timeline. It is not `complete` if indexing stopped early or a file could be read only in part."""

    id: int
    files: tuple[str, ...]
    duration_s: float
    complete: bool


@dataclass(frozen=True)
class Interaction:
    """One hand holding one object. `boxes` are the object's, wherever it was seen."""

    id: int
    recording: int
    start_s: float
    end_s: float
    hand: Side
    object: int
    boxes: tuple[TimedBox, ...] = field(repr=False)


@dataclass(frozen=True)
class Visit:
    """A stay at one place, working with the hands."""

    id: int
    recording: int
    start_s: float
    end_s: float
    place: int


@dataclass(frozen=True)
class Object:
    id: int
    name: str | None


@dataclass(frozen=True)
class Place:
    id: int
    name: str | None
