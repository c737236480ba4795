"""Predicted timelines under the true ones, as SVG."""

from collections.abc import Mapping, Sequence
from html import escape

from firsthand.actions.data.dataset import Segment, Video

WIDTH, MARGIN, LANES_LEFT = 1000, 12, 80
LANE, LINE = 16, 20
LEGEND_COLUMNS, MOST_IN_LEGEND = 4, 60
GOLDEN_ANGLE = 137.5


def plot_timelines(videos: Sequence[Video], predicted: Mapping[str, Sequence[Segment]]) -> str:
    """Two lanes for each video that `predicted` names. A segment's label and times show under the pointer."""
    videos = [video for video in videos if video.name in predicted]
    labels = sorted({str(one.label) for video in videos for one in (*video.labelled, *predicted[video.name])})
    colours = {label: _colour(number) for number, label in enumerate(labels)}
    shapes, top = [], MARGIN
    if len(labels) <= MOST_IN_LEGEND:
        for number, label in enumerate(labels):
            row, column = divmod(number, LEGEND_COLUMNS)
            left, top = MARGIN + column * WIDTH // LEGEND_COLUMNS, MARGIN + row * LINE
            shapes += [_bar(left, top, LANE, colours[label], label), _text(left + LINE, top, label)]
    for video in videos:
        top += LINE + MARGIN
        shapes.append(_text(MARGIN, top, f"{video.name} ({video.duration_s:.0f} s)"))
        scale = (WIDTH - LANES_LEFT - MARGIN) / video.duration_s
        for lane, segments in (("true", video.labelled), ("predicted", predicted[video.name])):
            top += LINE
            shapes.append(_text(MARGIN, top, lane))
            for one in segments:
                hint = f"{one.label}: {one.start_s:.1f} to {one.end_s:.1f} s"
                start, width = LANES_LEFT + one.start_s * scale, (one.end_s - one.start_s) * scale
                shapes.append(_bar(start, top, width, colours[str(one.label)], hint))
    size = f'width="{WIDTH}" height="{top + LINE + MARGIN}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([opening, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])


def _colour(number: int) -> str:
    return f"hsl({number * GOLDEN_ANGLE % 360:.0f},65%,{(42, 58, 74)[number % 3]}%)"


def _bar(left: float, top: float, width: float, colour: str, hint: str) -> str:
    place = f'x="{left:.2f}" y="{top}" width="{width:.2f}" height="{LANE}"'
    return f'<rect {place} fill="{colour}"><title>{escape(hint)}</title></rect>'


def _text(left: float, top: float, text: str) -> str:
    return f'<text x="{left}" y="{top + LANE - 4}">{escape(text)}</text>'
