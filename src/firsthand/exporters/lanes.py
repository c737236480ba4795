"""A timeline as lanes of labelled spans: each hand, the place, and any marked or predicted actions."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from firsthand.base.geometry import SIDES
from firsthand.base.names import PREDICTED_ACTION
from firsthand.base.records import Action, Interaction, Object, Visit
from firsthand.exporters.text import distinct_labels
from firsthand.query.timeline import Timeline

Item = TypeVar("Item")
PLACE = "place"
ACTION = "action"
ACTION_LANES = (ACTION, PREDICTED_ACTION)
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
        self.objects = distinct_labels(timeline.objects, clean)
        self.places = distinct_labels(timeline.places, clean)
        action_labels = sorted({action.label for action in timeline.actions})
        self.action_ids = {label: id for id, label in enumerate(action_labels, 1)}
        self.actions = distinct_labels([Object(id, label) for label, id in self.action_ids.items()], clean)
        self.lanes = (*LANES, *sorted({_lane_of(action) for action in timeline.actions}))

    def of_lane(self, lane: str) -> dict[int, str]:
        """Return the labels that a lane's spans may have, by id."""
        if lane in ACTION_LANES:
            return self.actions
        return self.places if lane == PLACE else self.objects

    def marks(self, timeline: Timeline) -> list[Mark]:
        """Return every span with its lane and label, in order of recording and start."""
        marks = [Mark(PLACE, visit.place, self.places[visit.place], visit) for visit in timeline.visits]
        for hold in timeline.interactions:
            marks.append(Mark(f"{hold.hand} hand", hold.object, self.objects[hold.object], hold))
        for action in timeline.actions:
            id = self.action_ids[action.label]
            marks.append(Mark(_lane_of(action), id, self.actions[id], action))
        return sorted(marks, key=lambda mark: (mark.span.recording, mark.span.start_s))


def _lane_of(action: Action) -> str:
    return PREDICTED_ACTION if action.predicted else ACTION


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
