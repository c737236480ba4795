"""Detections drawn over their picture."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from firsthand.geometry import Box, in_pixels
from firsthand.perception.decode import DetectedHand

Colour = tuple[int, int, int]
# The hand, and what it holds. Blue against orange stays apart for colour-blind readers.
COLOURS = {"left": ((0, 114, 178), (110, 215, 255)), "right": ((213, 94, 0), (250, 225, 70))}
MASK_OPACITY = 90


def draw_hands(picture: Image.Image, hands: Sequence[DetectedHand]) -> Image.Image:
    drawn = picture.copy()
    for hand in hands:
        own, held = COLOURS[hand.side]
        _mark(drawn, hand.box, hand.mask, own, f"{hand.side} {hand.score:.2f}" + ("" if hand.objects else " free"))
        for one in hand.objects:
            _mark(drawn, one.box, one.mask, held, f"held {one.score:.2f}")
    return drawn


def pixel_mask(mask: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A mask of probabilities as booleans, one for each pixel of a picture of `size`."""
    return np.asarray(Image.fromarray(mask).resize(size, Image.Resampling.BILINEAR)) > 0.5


def _mark(picture: Image.Image, box: Box, mask: np.ndarray, colour: Colour, text: str) -> None:
    picture.paste(colour, mask=Image.fromarray(pixel_mask(mask, picture.size) * np.uint8(MASK_OPACITY)))
    draw, corners, scale = ImageDraw.Draw(picture), in_pixels(box, picture.size), max(picture.size) / 500
    draw.rectangle(corners, outline=colour, width=max(1, round(2 * scale)))
    corner = corners[0] + 4 * scale, corners[1] + 2 * scale
    draw.text(corner, text, "white", font_size=max(9, 13 * scale), stroke_width=max(1, scale), stroke_fill="black")
