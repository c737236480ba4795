"""The layout of one recording's timeline: a lane for each hand, the place, and any actions. Units are the SVG's."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import cycle

from firsthand.base.names import PREDICTED_ACTION
from firsthand.base.spans import grouped
from firsthand.exporters.lanes import ACTION_LANES, PLACE, Labels, Mark, stacked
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
    """The bars of a lane that share a height and a colour."""

    top: float
    middle: float
    height: float
    colour: str
    is_pale: bool
    bars: list[Bar]


@dataclass(frozen=True)
class ChartLane:
    name: str
    top: int
    is_predicted: bool
    rows: list[BarRow]


class Chart:
    """All that the template needs to draw a recording. Without detail, its spans have no names."""

    width = WIDTH
    lane_height = LANE_HEIGHT

    def __init__(self, timeline: Timeline, usage: Usage, labels: Labels, in_detail: bool) -> None:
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
        by_lane = grouped(labels.marks(timeline), lambda mark: mark.lane)
        self.lanes = [self._lane(name, number, by_lane[name]) for number, name in enumerate(labels.lanes)]

        (recording,) = timeline.recordings
        self.gaps = [(self._x(start_s), round((end_s - start_s) * self._scale, 2)) for start_s, end_s in recording.gaps]
        self.ticks = [(self._x(time_s), clock(time_s).removesuffix(".0")) for time_s in _tick_times(usage.duration_s)]

    def _lane(self, name: str, number: int, marks: list[Mark]) -> ChartLane:
        lane_top = number * (LANE_HEIGHT + LANE_GAP)
        is_predicted = name == PREDICTED_ACTION
        colours = self._action_colours if name in ACTION_LANES else self.colours["place" if name == PLACE else "object"]
        rows = []
        for (row_number, row_count, colour), row_marks in _by_row_and_colour(marks, colours).items():
            height = LANE_HEIGHT / row_count
            top = lane_top + row_number * height
            bars = [self._bar(mark, height) for mark in row_marks]
            is_pale = is_predicted or colour == OTHER_COLOUR
            rows.append(BarRow(round(top, 1), round(top + height / 2, 1), round(height, 1), colour, is_pale, bars))
        return ChartLane(name, lane_top, is_predicted, rows)

    def _bar(self, mark: Mark, height: float) -> Bar:
        span = mark.span
        width = (span.end_s - span.start_s) * self._scale
        width = max(width - BAR_GAP, 0.5) if self.in_detail else max(width, 0.1)
        label = f"{mark.label} (predicted)" if mark.lane == PREDICTED_ACTION else mark.label
        title = f"{label}, {clock(span.start_s)} to {clock(span.end_s)}"
        fits = height >= LANE_HEIGHT / 2 and width > LETTER_WIDTH * len(mark.label) + 8
        return Bar(self._x(span.start_s), round(width, 1), title, mark.label if fits else None)

    def _x(self, time_s: float) -> float:
        return round(self.left + time_s * self._scale, 1)


def _by_row_and_colour(marks: list[Mark], colours: dict[int, str]) -> dict[tuple[int, int, str], list[Mark]]:
    """Group a lane's marks by row, count of rows and colour. It is parted into rows only where they overlap."""
    groups = defaultdict(list)
    for overlapping in _overlapping_runs(marks):
        rows = stacked(overlapping, lambda mark: mark.milliseconds)
        for number, row in enumerate(rows):
            for mark in row:
                groups[number, len(rows), colours.get(mark.identity, OTHER_COLOUR)].append(mark)
    return groups


def _overlapping_runs(marks: list[Mark]) -> list[list[Mark]]:
    runs: list[list[Mark]] = []
    reached_ms = 0
    for mark in marks:
        start_ms, end_ms = mark.milliseconds
        if not runs or start_ms >= reached_ms:
            runs.append([])
        runs[-1].append(mark)
        reached_ms = max(reached_ms, end_ms)
    return runs


def _tick_times(duration_s: float) -> range:
    steps_s = (step_s for step_s in TICK_STEPS_S if duration_s / step_s <= MOST_TICKS)
    return range(0, int(duration_s) + 1, next(steps_s, round(duration_s / MOST_TICKS)))
