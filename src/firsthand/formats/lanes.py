"""A timeline as three lanes of labelled spans: left hand, right hand and place."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from firsthand.formats.text import distinct_labels
from firsthand.geometry import SIDES
from firsthand.memory.records import Interaction, Visit
from firsthand.query.timeline import Timeline

Item = TypeVar("Item")
PLACE = "place"
LANES = (*(f"{side} hand" for side in SIDES), PLACE)


class Mark(NamedTuple):
    lane: str
    identity: int  # of the object or place
    label: str
    span: Interaction | Visit

    @property
    def milliseconds(self) -> tuple[int, int]:
        return milliseconds(self.span.start_s, self.span.end_s)

    @property
    def name(self) -> str:
        return f"{'visit' if self.lane == PLACE else 'interaction'}-{self.span.id}"


class Labels:
    """Made once for a memory, so that a thing has the same label in each recording."""

    def __init__(self, timeline: Timeline, clean: Callable[[str], str] = str) -> None:
        self.objects, self.places = distinct_labels(timeline.objects, clean), distinct_labels(timeline.places, clean)

    def marks(self, timeline: Timeline) -> list[Mark]:
        """In order of recording and start."""
        marks = [Mark(PLACE, one.place, self.places[one.place], one) for one in timeline.visits]
        marks += [Mark(f"{one.hand} hand", one.object, self.objects[one.object], one) for one in timeline.interactions]
        return sorted(marks, key=lambda mark: (mark.span.recording, mark.span.start_s))


def milliseconds(start_s: float, end_s: float) -> tuple[int, int]:
    """The end stays after the start."""
    start_ms = round(1000 * start_s)
    return start_ms, max(round(1000 * end_s), start_ms + 1)


def stacked(items: Iterable[Item], extent: Callable[[Item], tuple[float, float]]) -> list[list[Item]]:
    """Items in order of start, dealt into the fewest rows in which none overlap. There is always a first row."""
    rows: list[list[Item]] = [[]]
    for item in items:
        start, _ = extent(item)
        if (free := next((row for row in rows if not row or extent(row[-1])[1] <= start), None)) is None:
            rows.append(free := [])
        free.append(item)
    return rows
