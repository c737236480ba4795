"""The layout of one recording's timeline: a lane for each hand, the place, and any actions. Units are the SVG's."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import cycle
from typing import NamedTuple

from firsthand.base.names import PREDICTED_ACTION
from firsthand.base.records import DOUBTFUL_BELOW, Interaction
from firsthand.base.spans import Interval, Timed, grouped, length_s
from firsthand.exporters.lanes import ACTION_LANES, PLACE, LaneLabels, LaneSpan, stack_in_rows
from firsthand.query.statistics import Usage
from firsthand.query.timeline import Timeline
from firsthand.query.times import clock

WIDTH = 1000
LEFT_MARGIN = 74
WIDE_LEFT_MARGIN = 104  # fits "Predicted action"
RIGHT_MARGIN = 14
LANE_HEIGHT = 26
LANE_GAP = 6
AXIS_HEIGHT = 22
BAR_GAP = 0.6
LETTER_WIDTH = 6.6
MOST_TICKS = 10
TICK_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400)
# The things that were used longest in a recording get these, in order.
COLOURS = {
    "object": ("#3b6fb6", "#d1691f", "#2f8a5b", "#b8457a", "#7a5cc2", "#a88406", "#178a9c"),
    "place": ("#44546a", "#5f7d4e", "#8a6a4f", "#5b7f95", "#7d5f80", "#7c7c55"),
}
OTHER_COLOUR = "#b4bcc7"


@dataclass(frozen=True)
class Bar:
    """One span. It has a `caption` only if that fits."""

    left: float
    width: float
    title: str
    caption: str | None


@dataclass(frozen=True)
class BarRow:
    """The bars of a lane that share a height, a colour and whether they are doubtful."""

    top: float
    middle: float
    height: float
    colour: str
    is_pale: bool
    is_doubtful: bool
    bars: list[Bar]


@dataclass(frozen=True)
class ChartLane:
    """One lane of the chart, with its bars. A hand's lane has the left and the width of each time out of view."""

    name: str
    top: int
    is_predicted: bool
    rows: list[BarRow]
    out_of_view: list[tuple[float, float]]


class _RowKey(NamedTuple):
    number: int
    row_count: int
    colour: str
    is_doubtful: bool


class Chart:
    """All that the template needs to draw a recording. Without detail, its spans have no names."""

    width = WIDTH
    lane_height = LANE_HEIGHT

    def __init__(self, timeline: Timeline, usage: Usage, labels: LaneLabels, in_detail: bool) -> None:
        self.in_detail = in_detail
        self.left = WIDE_LEFT_MARGIN if PREDICTED_ACTION in labels.lanes else LEFT_MARGIN
        self.lane_width = WIDTH - self.left - RIGHT_MARGIN
        self.bottom = len(labels.lanes) * (LANE_HEIGHT + LANE_GAP) - LANE_GAP
        self.height = self.bottom + AXIS_HEIGHT
        self._scale = self.lane_width / (usage.duration_s or 1)

        self.colours = {
            kind: {id: colour for (id, _), colour in zip(usage.ranked(kind), palette, strict=False)}
            for kind, palette in COLOURS.items()
        }
        self._action_colours = dict(zip(labels.actions, cycle(COLOURS["object"]), strict=False))
        by_lane = grouped(labels.spans(timeline), lambda span: span.lane)
        self._out_of_view = grouped(timeline.out_of_view, lambda absence: f"{absence.hand} hand")
        self.lanes = [self._lane(name, number, by_lane[name]) for number, name in enumerate(labels.lanes)]
        self.has_doubtful = any(row.is_doubtful for lane in self.lanes for row in lane.rows)
        self.has_out_of_view = bool(timeline.out_of_view)

        (recording,) = timeline.recordings
        self.gaps = [self._left_and_width(Interval(*gap)) for gap in recording.gaps]
        self.ticks = [(self._x(time_s), clock(time_s).removesuffix(".0")) for time_s in _tick_times(usage.duration_s)]

    def _lane(self, name: str, number: int, spans: list[LaneSpan]) -> ChartLane:
        lane_top = number * (LANE_HEIGHT + LANE_GAP)
        is_predicted = name == PREDICTED_ACTION
        colours = self._colours_of(name)
        rows = []
        for key, row_spans in _by_row_and_look(spans, colours).items():
            height = LANE_HEIGHT / key.row_count
            top = lane_top + key.number * height
            bars = [self._bar(span, height) for span in row_spans]
            is_pale = is_predicted or key.is_doubtful or key.colour == OTHER_COLOUR
            position = round(top, 1), round(top + height / 2, 1), round(height, 1)
            rows.append(BarRow(*position, key.colour, is_pale, key.is_doubtful, bars))
        out_of_view = [self._left_and_width(absence) for absence in self._out_of_view[name]]
        return ChartLane(name, lane_top, is_predicted, rows, out_of_view)

    def _colours_of(self, lane: str) -> dict[int, str]:
        if lane in ACTION_LANES:
            return self._action_colours
        return self.colours["place" if lane == PLACE else "object"]

    def _bar(self, span: LaneSpan, height: float) -> Bar:
        record = span.record
        width = (record.end_s - record.start_s) * self._scale
        width = max(width - BAR_GAP, 0.5) if self.in_detail else max(width, 0.1)
        label = f"{span.label} (predicted)" if span.lane == PREDICTED_ACTION else span.label
        title = f"{label}, {clock(record.start_s)} to {clock(record.end_s)}"
        if isinstance(record, Interaction):
            title += f", confidence {record.confidence:.0%}"
        fits = height >= LANE_HEIGHT / 2 and width > LETTER_WIDTH * len(span.label) + 8
        return Bar(self._x(record.start_s), round(width, 1), title, span.label if fits else None)

    def _left_and_width(self, span: Timed) -> tuple[float, float]:
        return self._x(span.start_s), round(length_s(span) * self._scale, 2)

    def _x(self, time_s: float) -> float:
        return round(self.left + time_s * self._scale, 1)


def _by_row_and_look(spans: list[LaneSpan], colours: dict[int, str]) -> dict[_RowKey, list[LaneSpan]]:
    """Group a lane's spans by their row and their look. It is parted into rows only where they overlap."""
    groups = defaultdict(list)
    for overlapping in _overlapping_groups(spans):
        rows = stack_in_rows(overlapping, lambda span: span.milliseconds)
        for number, row in enumerate(rows):
            for span in row:
                colour = colours.get(span.label_id, OTHER_COLOUR)
                is_doubtful = isinstance(span.record, Interaction) and span.record.confidence < DOUBTFUL_BELOW
                groups[_RowKey(number, len(rows), colour, is_doubtful)].append(span)
    return groups


def _overlapping_groups(spans: list[LaneSpan]) -> list[list[LaneSpan]]:
    """Split spans, given in order of start, wherever all the earlier ones have ended."""
    groups: list[list[LaneSpan]] = []
    reached_ms = 0
    for span in spans:
        start_ms, end_ms = span.milliseconds
        if not groups or start_ms >= reached_ms:
            groups.append([])
        groups[-1].append(span)
        reached_ms = max(reached_ms, end_ms)
    return groups


def _tick_times(duration_s: float) -> range:
    steps_s = (step_s for step_s in TICK_STEPS_S if duration_s / step_s <= MOST_TICKS)
    step_s = next(steps_s, round(duration_s / MOST_TICKS))
    return range(0, int(duration_s) + 1, step_s)
