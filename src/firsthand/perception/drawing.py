"""Detections, boxes and names drawn over their picture."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from firsthand.base.geometry import Box, in_pixels

if TYPE_CHECKING:
    from firsthand.perception.decode import DetectedHand

Colour = tuple[int, int, int]
# The hand, and what it holds. Blue against orange stays apart for colour-blind readers.
COLOURS = {"left": ((0, 114, 178), (110, 215, 255)), "right": ((213, 94, 0), (250, 225, 70))}
PLACE_COLOUR = (52, 60, 72)
MASK_OPACITY = 90
# Pillow's own font has only ASCII, so names in other scripts need one of the system's.
FONTS = ("Arial Unicode.ttf", "DejaVuSans.ttf", "NotoSans-Regular.ttf", "segoeui.ttf", "arial.ttf")
LONGEST_CAPTION = 40


def draw_hands(picture: Image.Image, hands: Sequence["DetectedHand"]) -> Image.Image:
    drawn = picture.copy()
    for hand in hands:
        own, held = COLOURS[hand.side]
        _mark(drawn, hand.box, hand.mask, own, f"{hand.side} {hand.score:.2f}" + ("" if hand.objects else " free"))
        for one in hand.objects:
            _mark(drawn, one.box, one.mask, held, f"held {one.score:.2f}")
    return drawn


def draw_box(picture: Image.Image, box: Box, colour: Colour, name: str, *, at_right: bool = False) -> None:
    """In place. The name hangs at the top left or bottom right, so both hands can mark one object."""
    x0, y0, x1, y1 = corners = in_pixels(box, picture.size)
    ImageDraw.Draw(picture).rectangle(corners, outline=colour, width=max(2, round(max(picture.size) / 320)))
    tab = _tab(name, colour, _text_size(picture))
    left = min(max(x1 - tab.width + 1 if at_right else x0, 0), picture.width - tab.width)
    top = min(y1, picture.height - tab.height) if at_right else max(y0 - tab.height + 1, 0)
    picture.paste(tab, (int(left), int(top)))


def draw_caption(picture: Image.Image, text: str, colour: Colour, corner: tuple[int, int], row: int) -> None:
    """In place, in a corner given as x and y of 0 or 1. Further rows stack inwards."""
    tab = _tab(text, colour, _text_size(picture))
    margin = tab.height // 3
    inset = margin + row * (tab.height + margin)
    left = picture.width - tab.width - margin if corner[0] else margin
    picture.paste(tab, (left, picture.height - tab.height - inset if corner[1] else inset))


def pixel_mask(mask: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A mask of probabilities as booleans, one for each pixel of a picture of `size`."""
    return np.asarray(Image.fromarray(mask).resize(size, Image.Resampling.BILINEAR)) > 0.5


def _mark(picture: Image.Image, box: Box, mask: np.ndarray, colour: Colour, text: str) -> None:
    picture.paste(colour, mask=Image.fromarray(pixel_mask(mask, picture.size) * np.uint8(MASK_OPACITY)))
    draw, corners, scale = ImageDraw.Draw(picture), in_pixels(box, picture.size), max(picture.size) / 500
    draw.rectangle(corners, outline=colour, width=max(1, round(2 * scale)))
    corner = corners[0] + 4 * scale, corners[1] + 2 * scale
    draw.text(corner, text, "white", font_size=max(9, 13 * scale), stroke_width=max(1, scale), stroke_fill="black")


def _text_size(picture: Image.Image) -> int:
    return max(10, round(max(picture.size) / 50))


@lru_cache(maxsize=256)
def _tab(text: str, colour: Colour, size: int) -> Image.Image:
    text, font = text if len(text) <= LONGEST_CAPTION else text[: LONGEST_CAPTION - 3] + "...", _font(size)
    tab = Image.new("RGB", (round(font.getlength(text) + 0.8 * size), round(1.5 * size)), colour)
    ImageDraw.Draw(tab).text((tab.width / 2, tab.height / 2), text, "white", font, "mm")
    return tab


def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)
