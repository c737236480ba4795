"""Boxes, as (x0, y0, x1, y1) in 0..1 of the upright picture, and the two sides."""

from collections.abc import Iterable
from typing import Literal

Box = tuple[float, float, float, float]
Side = Literal["left", "right"]
SIDES: tuple[Side, Side] = ("left", "right")


def side_named(word: object) -> Side:
    """Return the side that "left", "right", "l" or "r" names, in any letter case. Anything else is a ValueError."""
    for side in SIDES:
        if str(word).strip().lower() in (side, side[0]):
            return side
    raise ValueError(f"a hand's side is {word!r}, not left or right")


def other_side(side: Side) -> Side:
    return "right" if side == "left" else "left"


def clipped(corners: Iterable[float]) -> Box:
    """Return four corners as a box, each limited to 0..1."""
    x0, y0, x1, y1 = (min(max(float(value), 0.0), 1.0) for value in corners)
    return x0, y0, x1, y1


def shifted(box: Box, dx: float, dy: float) -> Box:
    return box[0] + dx, box[1] + dy, box[2] + dx, box[3] + dy


def centre(box: Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def area(box: Box) -> float:
    """Return a box's share of the picture, or 0 if it is empty."""
    return max(box[2] - box[0], 0.0) * max(box[3] - box[1], 0.0)


def iou(a: Box, b: Box) -> float:
    """Return the area that two boxes share, over the area that either covers."""
    ax0, ay0, ax1, ay1 = a
    bx0, by0, bx1, by1 = b
    # No calls of min and max, since the fold spends more time here than anywhere else.
    width = (ax1 if ax1 < bx1 else bx1) - (ax0 if ax0 > bx0 else bx0)
    height = (ay1 if ay1 < by1 else by1) - (ay0 if ay0 > by0 else by0)
    shared = width * height
    if width > 0 and shared > 0:
        return shared / ((ax1 - ax0) * (ay1 - ay0) + (bx1 - bx0) * (by1 - by0) - shared)
    return 0.0


def in_pixels(box: Box, size: tuple[int, int]) -> Box:
    """Return a box in pixels of a picture of `size` (width, height), without rounding."""
    width, height = size
    return box[0] * width, box[1] * height, box[2] * width, box[3] * height
