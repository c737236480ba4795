"""Predicted timelines under the true ones, as SVG."""

from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from firsthand.actions.data.dataset import Segment, Video
from firsthand.base.spans import length_s

# In pixels.
WIDTH = 1000
MARGIN = 12
LANES_LEFT = 80
BAR_HEIGHT = 16
LINE_HEIGHT = 20

LEGEND_COLUMNS = 4
MOST_IN_LEGEND = 60
GOLDEN_ANGLE = 137.5
LIGHTNESSES = (42, 58, 74)


def plot_timelines(videos: Sequence[Video], predicted: Mapping[str, Sequence[Segment]]) -> str:
    """Return SVG with two lanes for each video that `predicted` names. A segment's label shows under the pointer."""
    videos = [video for video in videos if video.name in predicted]
    labels = {str(segment.label) for video in videos for segment in (*video.labelled, *predicted[video.name])}
    colours = {label: _colour(number) for number, label in enumerate(sorted(labels))}

    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "font-family": "sans-serif", "font-size": "12"})
    backdrop = SubElement(svg, "rect", fill="white")
    top = MARGIN
    if len(colours) <= MOST_IN_LEGEND:
        top = _add_legend(svg, colours)
    for video in videos:
        top += LINE_HEIGHT + MARGIN
        _add_text(svg, MARGIN, top, f"{video.name} ({video.duration_s:.0f} s)")
        for lane, segments in (("true", video.labelled), ("predicted", predicted[video.name])):
            top += LINE_HEIGHT
            _add_text(svg, MARGIN, top, lane)
            _add_lane(svg, top, segments, video.duration_s, colours)

    for element in (svg, backdrop):
        element.set("width", str(WIDTH))
        element.set("height", str(top + LINE_HEIGHT + MARGIN))
    svg.text = "\n"
    for element in svg:
        element.tail = "\n"
    return tostring(svg, encoding="unicode") + "\n"


def _colour(number: int) -> str:
    hue = number * GOLDEN_ANGLE % 360
    return f"hsl({hue:.0f},65%,{LIGHTNESSES[number % len(LIGHTNESSES)]}%)"


def _add_legend(svg: Element, colours: Mapping[str, str]) -> int:
    """Draw each label beside its colour, and return the top of the last line."""
    top = MARGIN
    for number, (label, colour) in enumerate(colours.items()):
        row, column = divmod(number, LEGEND_COLUMNS)
        left = MARGIN + column * WIDTH // LEGEND_COLUMNS
        top = MARGIN + row * LINE_HEIGHT
        _add_bar(svg, left, top, BAR_HEIGHT, colour, label)
        _add_text(svg, left + LINE_HEIGHT, top, label)
    return top


def _add_lane(
    svg: Element, top: int, segments: Sequence[Segment], duration_s: float, colours: Mapping[str, str]
) -> None:
    pixels_per_s = (WIDTH - LANES_LEFT - MARGIN) / duration_s
    for segment in segments:
        left = LANES_LEFT + segment.start_s * pixels_per_s
        tooltip = f"{segment.label}: {segment.start_s:.1f} to {segment.end_s:.1f} s"
        _add_bar(svg, left, top, length_s(segment) * pixels_per_s, colours[str(segment.label)], tooltip)


def _add_bar(svg: Element, left: float, top: int, width: float, colour: str, tooltip: str) -> None:
    bar = SubElement(
        svg, "rect", x=f"{left:.2f}", y=str(top), width=f"{width:.2f}", height=str(BAR_HEIGHT), fill=colour
    )
    SubElement(bar, "title").text = tooltip


def _add_text(svg: Element, left: int, top: int, text: str) -> None:
    SubElement(svg, "text", x=str(left), y=str(top + BAR_HEIGHT - 4)).text = text
