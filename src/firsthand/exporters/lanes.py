"""A timeline as lanes of labelled spans: each hand, the place, and any marked or predicted actions."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from firsthand.base.geometry import SIDES
from firsthand.base.names import PREDICTED_ACTION
from firsthand.base.records import Action, Interaction, Object, Visit
from firsthand.exporters.text import distinct_labels
from firsthand.query.timeline import Timeline

AnySpan = TypeVar("AnySpan")
PLACE = "place"
ACTION = "action"
ACTION_LANES = (ACTION, PREDICTED_ACTION)
LANES = (*(f"{side} hand" for side in SIDES), PLACE)


class LaneSpan(NamedTuple):
    """An interaction, a visit or an action, with the lane that it lies in and the label that it shows."""

    lane: str
    label_id: int  # of the object, the place or the action's label
    label: str
    record: Interaction | Visit | Action

    @property
    def milliseconds(self) -> tuple[int, int]:
        return milliseconds(self.record.start_s, self.record.end_s)

    @property
    def name(self) -> str:
        """A name that no other span of the memory has, such as "visit-3"."""
        return f"{type(self.record).__name__.lower()}-{self.record.id}"


class LaneLabels:
    """A timeline's lanes, and a distinct label for each object, place and action, by id.

    Make it once for an export, so that a thing has the same label in each recording. `clean` takes out of a label
    what the format cannot hold.
    """

    def __init__(self, timeline: Timeline, clean: Callable[[str], str] = str) -> None:
        self.objects = distinct_labels(timeline.objects, clean)
        self.places = distinct_labels(timeline.places, clean)
        action_labels = sorted({action.label for action in timeline.actions})
        self._action_ids = {label: id for id, label in enumerate(action_labels, 1)}
        self.actions = distinct_labels([Object(id, label) for label, id in self._action_ids.items()], clean)
        self.lanes = (*LANES, *sorted({_lane_of(action) for action in timeline.actions}))

    def of_lane(self, lane: str) -> dict[int, str]:
        """Return the labels that a lane's spans may have, by id."""
        if lane in ACTION_LANES:
            return self.actions
        return self.places if lane == PLACE else self.objects

    def spans(self, timeline: Timeline) -> list[LaneSpan]:
        """Return every span with its lane and label, in order of recording and start."""
        spans = [LaneSpan(PLACE, visit.place, self.places[visit.place], visit) for visit in timeline.visits]
        for hold in timeline.interactions:
            spans.append(LaneSpan(f"{hold.hand} hand", hold.object, self.objects[hold.object], hold))
        for action in timeline.actions:
            id = self._action_ids[action.label]
            spans.append(LaneSpan(_lane_of(action), id, self.actions[id], action))
        return sorted(spans, key=lambda span: (span.record.recording, span.record.start_s))


def milliseconds(start_s: float, end_s: float) -> tuple[int, int]:
    """Return a start and an end in whole milliseconds. The end stays after the start."""
    start_ms = round(1000 * start_s)
    return start_ms, max(round(1000 * end_s), start_ms + 1)


def stack_in_rows(spans: Iterable[AnySpan], times_of: Callable[[AnySpan], tuple[float, float]]) -> list[list[AnySpan]]:
    """Put spans, given in order of start, into the fewest rows in which none overlap. There is always a first row."""
    rows: list[list[AnySpan]] = [[]]
    for span in spans:
        start, _ = times_of(span)
        for row in rows:
            if not row or times_of(row[-1])[1] <= start:
                row.append(span)
                break
        else:
            rows.append([span])
    return rows


def _lane_of(action: Action) -> str:
    return PREDICTED_ACTION if action.predicted else ACTION
