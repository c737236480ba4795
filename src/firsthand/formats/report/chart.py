"""One recording's timeline as a picture, with a lane for each hand and one for the place."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle

from firsthand.formats.lanes import ACTION, Mark, stacked
from firsthand.formats.report.cast import Cast
from firsthand.formats.report.markup import Markup, counted, length, tag
from firsthand.query.statistics import Usage
from firsthand.query.summary import grouped
from firsthand.query.timeline import Timeline
from firsthand.query.times import clock

WIDTH, LEFT, RIGHT = 1000, 74, 14
LANE_HEIGHT, LANE_GAP, AXIS_HEIGHT = 26, 6, 16
LETTER_WIDTH = 6.6
MOST_TICKS = 10
TICK_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400)
# The things that were used longest in a recording get these, in order.
COLOURS = {
    "object": ("#3b6fb6", "#d1691f", "#2f8a5b", "#b8457a", "#7a5cc2", "#a88406", "#178a9c"),
    "place": ("#44546a", "#5f7d4e", "#8a6a4f", "#5b7f95", "#7d5f80", "#7c7c55"),
}
OTHER_COLOUR = "#b4bcc7"


def chart(timeline: Timeline, usage: Usage, cast: Cast, in_detail: bool) -> Markup:
    """Without detail the spans have no names, and all of one colour are one path, which is far smaller."""
    colours = {kind: dict(zip(dict(usage.ranked(kind)), own, strict=False)) for kind, own in COLOURS.items()}
    steps = dict(zip(cast.labels.actions, cycle(COLOURS["object"]), strict=False))
    scale = (WIDTH - LEFT - RIGHT) / (usage.duration_s or 1)
    by_lane, parts = grouped(cast.labels.marks(timeline), lambda mark: mark.lane), []
    for number, lane in enumerate(cast.labels.lanes):
        top, own = number * (LANE_HEIGHT + LANE_GAP), steps if lane == ACTION else colours.get(lane, colours["object"])
        parts.append(tag("text.lane", lane.capitalize(), x=0, y=top + 17))
        parts.append(tag("rect.bed", x=LEFT, y=top, width=WIDTH - LEFT - RIGHT, height=LANE_HEIGHT, rx=3))
        for (row, rows, colour), marks in _dealt(by_lane[lane], own).items():
            height = LANE_HEIGHT / rows
            parts += (_bars if in_detail else _path)(marks, scale, top + row * height, height, colour)
    bottom = len(cast.labels.lanes) * (LANE_HEIGHT + LANE_GAP)
    parts += _axis(usage.duration_s, scale, bottom)
    box, title = f"0 0 {WIDTH} {bottom + AXIS_HEIGHT}", f"Timeline of {usage.name}"
    return tag("figure", tag("svg", parts, viewBox=box, role="img", aria_label=title), _legend(colours, usage, cast))


def _dealt(marks: list[Mark], colours: dict[int, str]) -> dict[tuple[int, int, str], list[Mark]]:
    """By row, count of rows and colour. A lane is parted into rows only where its spans overlap."""
    crowds: list[list[Mark]] = []
    reached_ms, dealt = 0, defaultdict(list)
    for mark in marks:
        start_ms, end_ms = mark.milliseconds
        if not crowds or start_ms >= reached_ms:
            crowds.append([])
        crowds[-1].append(mark)
        reached_ms = max(reached_ms, end_ms)
    for crowd in crowds:
        rows = stacked(crowd, lambda mark: mark.milliseconds)
        for number, row in enumerate(rows):
            for mark in row:
                dealt[number, len(rows), colours.get(mark.identity, OTHER_COLOUR)].append(mark)
    return dealt


def _bars(marks: list[Mark], scale: float, top: float, height: float, colour: str) -> Iterator[Markup]:
    for mark in marks:
        start_s, end_s = mark.span.start_s, mark.span.end_s
        left, width = LEFT + start_s * scale, max((end_s - start_s) * scale - 0.6, 0.5)
        box = {"x": f"{left:.1f}", "y": f"{top:.1f}", "width": f"{width:.1f}", "height": f"{height:.1f}"}
        yield tag("rect", tag("title", f"{mark.label}, {clock(start_s)} to {clock(end_s)}"), fill=colour, rx=2, **box)
        if height >= LANE_HEIGHT / 2 and width > LETTER_WIDTH * len(mark.label) + 8:
            kind = "text.name.dark" if colour == OTHER_COLOUR else "text.name"
            yield tag(kind, mark.label, x=f"{left + 5:.1f}", y=f"{top + height / 2 + 4:.1f}")


def _path(marks: list[Mark], scale: float, top: float, height: float, colour: str) -> Iterator[Markup]:
    middle = f"{top + height / 2:g}"
    strokes = (
        f"M{LEFT + one.span.start_s * scale:.1f} {middle}h{max((one.span.end_s - one.span.start_s) * scale, 0.1):.1f}"
        for one in marks
    )
    yield tag("path", d="".join(strokes), stroke=colour, stroke_width=f"{height:.1f}")


def _axis(duration_s: float, scale: float, top: float) -> Iterator[Markup]:
    step_s = next((one for one in TICK_STEPS_S if duration_s / one <= MOST_TICKS), round(duration_s / MOST_TICKS))
    for time_s in range(0, int(duration_s) + 1, step_s):
        left = f"{LEFT + time_s * scale:.1f}"
        yield tag("path.tick", d=f"M{left} {top - LANE_GAP}v5")
        yield tag("text.time", clock(time_s).removesuffix(".0"), x=left, y=top + 11)


def _legend(colours: dict[str, dict[int, str]], usage: Usage, cast: Cast) -> Markup:
    rows = []
    for kind, own in colours.items():
        entries = [
            _key(colour, cast.picture(kind, id), cast.label(kind, id), length(usage.tallies[kind][id].time_s))
            for id, colour in own.items()
        ]
        if others := len(usage.tallies[kind]) - len(own):
            entries.append(_key(OTHER_COLOUR, None, counted(others, f"other {kind}"), ""))
        rows.append(tag("div.keys", entries) if entries else None)
    return tag("figcaption", rows)


def _key(colour: str, picture: Markup | None, label: str, time: str) -> Markup:
    return tag("span.key", picture, tag("span", label, tag("small", time)), style=f"border-color:{colour}")
