"""Boxes, as (x0, y0, x1, y1) in 0..1 of the upright picture, and the two sides."""

from collections.abc import Iterable
from typing import Literal

Box = tuple[float, float, float, float]
Side = Literal["left", "right"]
SIDES: tuple[Side, Side] = ("left", "right")


def side_named(word: object) -> Side:
    for side in SIDES:
        if str(word).strip().lower() in (side, side[0]):
            return side
    raise ValueError(f"a hand's side is {word!r}, not left or right")


def other_side(side: Side) -> Side:
    return "right" if side == "left" else "left"


def clipped(corners: Iterable[float]) -> Box:
    x0, y0, x1, y1 = (min(max(float(value), 0.0), 1.0) for value in corners)
    return x0, y0, x1, y1


def shifted(box: Box, dx: float, dy: float) -> Box:
    return box[0] + dx, box[1] + dy, box[2] + dx, box[3] + dy


def centre(box: Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def area(box: Box) -> float:
    return max(box[2] - box[0], 0.0) * max(box[3] - box[1], 0.0)


def iou(a: Box, b: Box) -> float:
    shared = area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])))
    return shared / (area(a) + area(b) - shared) if shared else 0.0


def in_pixels(box: Box, size: tuple[int, int]) -> Box:
    width, height = size
    return box[0] * width, box[1] * height, box[2] * width, box[3] * height
