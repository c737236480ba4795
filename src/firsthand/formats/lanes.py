"""A timeline as lanes of labelled spans: left hand, right hand, place and, where there are any, action."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from firsthand.formats.text import distinct_labels
from firsthand.geometry import SIDES
from firsthand.memory.records import Action, Interaction, Object, Visit
from firsthand.query.timeline import Timeline

Item = TypeVar("Item")
PLACE, ACTION = "place", "action"
LANES = (*(f"{side} hand" for side in SIDES), PLACE)


class Mark(NamedTuple):
    lane: str
    identity: int  # of the object, the place or the label
    label: str
    span: Interaction | Visit | Action

    @property
    def milliseconds(self) -> tuple[int, int]:
        return milliseconds(self.span.start_s, self.span.end_s)

    @property
    def name(self) -> str:
        return f"{type(self.span).__name__.lower()}-{self.span.id}"


class Labels:
    """Made once for a memory, so that a thing has the same label in each recording."""

    def __init__(self, timeline: Timeline, clean: Callable[[str], str] = str) -> None:
        self.objects, self.places = distinct_labels(timeline.objects, clean), distinct_labels(timeline.places, clean)
        self.action_ids = {one: id for id, one in enumerate(sorted({one.label for one in timeline.actions}), 1)}
        self.actions = distinct_labels([Object(id, one) for one, id in self.action_ids.items()], clean)
        self.lanes = (*LANES, ACTION) if self.actions else LANES

    def of_lane(self, lane: str) -> dict[int, str]:
        return {PLACE: self.places, ACTION: self.actions}.get(lane, self.objects)

    def marks(self, timeline: Timeline) -> list[Mark]:
        """In order of recording and start."""
        marks = [Mark(PLACE, one.place, self.places[one.place], one) for one in timeline.visits]
        marks += [Mark(f"{one.hand} hand", one.object, self.objects[one.object], one) for one in timeline.interactions]
        ids = self.action_ids
        marks += [Mark(ACTION, ids[one.label], self.actions[ids[one.label]], one) for one in timeline.actions]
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
