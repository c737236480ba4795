"""Detections, boxes and names drawn over their picture."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from firsthand.base.geometry import Box, in_pixels

if TYPE_CHECKING:
    from firsthand.perception.head_outputs import DetectedHand

Colour = tuple[int, int, int]
# The hand, and what it holds. Blue against orange stays apart for colour-blind readers.
COLOURS = {"left": ((0, 114, 178), (110, 215, 255)), "right": ((213, 94, 0), (250, 225, 70))}
PLACE_COLOUR = (52, 60, 72)
MASK_OPACITY = 90
# Pillow's own font has only ASCII, so names in other scripts need one of the system's.
FONTS = ("Arial Unicode.ttf", "DejaVuSans.ttf", "NotoSans-Regular.ttf", "segoeui.ttf", "arial.ttf")
LONGEST_CAPTION = 40


def draw_hands(picture: Image.Image, hands: Sequence["DetectedHand"]) -> Image.Image:
    """Return a copy of the picture with the mask, box and score of each hand and of what it holds."""
    drawn = picture.copy()
    for hand in hands:
        hand_colour, held_colour = COLOURS[hand.side]
        text = f"{hand.side} {hand.score:.2f}"
        if not hand.objects:
            text += " free"
        _draw_detection(drawn, hand.box, hand.mask, hand_colour, text)
        for held in hand.objects:
            _draw_detection(drawn, held.box, held.mask, held_colour, f"held {held.score:.2f}")
    return drawn


def draw_box(picture: Image.Image, box: Box, colour: Colour, name: str, *, at_right: bool = False) -> None:
    """Draw a named box in place. The name is at the top left or bottom right, so two hands can share one object."""
    corners = in_pixels(box, picture.size)
    ImageDraw.Draw(picture).rectangle(corners, outline=colour, width=max(2, round(max(picture.size) / 320)))
    label = _label_picture(name, colour, _text_size(picture))
    x0, y0, x1, y1 = corners
    if at_right:
        left = x1 - label.width + 1
        top = min(y1, picture.height - label.height)
    else:
        left = x0
        top = max(y0 - label.height + 1, 0)
    left = min(max(left, 0), picture.width - label.width)
    picture.paste(label, (int(left), int(top)))


def draw_caption(picture: Image.Image, text: str, colour: Colour, corner: tuple[int, int], row: int) -> None:
    """Draw text in place, in a corner given as x and y of 0 or 1. Further rows stack inwards."""
    label = _label_picture(text, colour, _text_size(picture))
    margin = label.height // 3
    inset = margin + row * (label.height + margin)
    at_right, at_bottom = corner
    left = picture.width - label.width - margin if at_right else margin
    top = picture.height - label.height - inset if at_bottom else inset
    picture.paste(label, (left, top))


def pixel_mask(mask: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resize a mask of probabilities to booleans [height, width], for a picture of `size` (width, height)."""
    return np.asarray(Image.fromarray(mask).resize(size, Image.Resampling.BILINEAR)) > 0.5


def _draw_detection(picture: Image.Image, box: Box, mask: np.ndarray, colour: Colour, text: str) -> None:
    picture.paste(colour, mask=Image.fromarray(pixel_mask(mask, picture.size) * np.uint8(MASK_OPACITY)))
    draw = ImageDraw.Draw(picture)
    corners = in_pixels(box, picture.size)
    scale = max(picture.size) / 500
    draw.rectangle(corners, outline=colour, width=max(1, round(2 * scale)))
    corner = corners[0] + 4 * scale, corners[1] + 2 * scale
    draw.text(corner, text, "white", font_size=max(9, 13 * scale), stroke_width=max(1, scale), stroke_fill="black")


def _text_size(picture: Image.Image) -> int:
    return max(10, round(max(picture.size) / 50))


@lru_cache(maxsize=256)
def _label_picture(text: str, colour: Colour, size: int) -> Image.Image:
    """Return white text of `size` pixels on a coloured rectangle, shortened if it is long."""
    if len(text) > LONGEST_CAPTION:
        text = text[: LONGEST_CAPTION - 3] + "..."
    font = _font(size)
    label = Image.new("RGB", (round(font.getlength(text) + 0.8 * size), round(1.5 * size)), colour)
    ImageDraw.Draw(label).text((label.width / 2, label.height / 2), text, "white", font, "mm")
    return label


def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)
