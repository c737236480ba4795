"""The drawings of the scene: objects, hands and the backdrops of places."""

import colorsys
import random
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

Rgb = tuple[int, int, int]
OBJECTS = ("mug", "bottle", "book", "apple", "hammer", "phone")
PLACES = ("kitchen", "desk", "workshop")
OBJECT_SIDE = 150
HAND_SIZE = (150, 560)
HAND_GRIP = (62, 62)  # where a held object sits in the drawing of a right hand
SKINS = ((241, 196, 168), (224, 172, 130), (186, 130, 88), (134, 88, 58), (88, 58, 42))


@dataclass(frozen=True)
class Sprite:
    """A drawing that is pasted into the scene."""

    picture: Image.Image  # RGBA
    anchor: tuple[float, float]  # the point that is placed, and turned about


def object_sprite(kind: str, rng: random.Random) -> Sprite:
    """Draw one of OBJECTS in a random colour, anchored where a hand grips it."""
    hue = rng.random()
    main = _hsv(hue, 0.75, 0.85)
    dark = _hsv(hue, 0.8, 0.4)
    pale = _hsv(hue, 0.1, 0.97)
    picture = Image.new("RGBA", (OBJECT_SIDE, OBJECT_SIDE))
    draw = ImageDraw.Draw(picture)
    grip = (75, 112)
    match kind:
        case "mug":
            draw.ellipse((84, 52, 134, 108), outline=main, width=10)
            draw.rounded_rectangle((30, 36, 106, 126), 16, main)
            draw.ellipse((30, 24, 106, 52), (70, 42, 24), pale, 5)
        case "bottle":
            draw.rounded_rectangle((48, 44, 102, 146), 16, main)
            draw.polygon([(50, 56), (66, 18), (84, 18), (100, 56)], main)
            draw.rectangle((63, 4, 87, 20), dark)
            draw.rectangle((48, 66, 102, 100), pale)
            draw.ellipse((64, 72, 86, 94), dark)
        case "book":
            draw.rectangle((32, 20, 124, 136), pale)
            draw.rectangle((26, 14, 118, 130), main)
            draw.rectangle((26, 14, 38, 130), dark)
            for row, title in enumerate(("THE", "LONG", "DAY")):
                draw.text((48, 22 + 22 * row), title, pale, font_size=20)
        case "apple":
            draw.ellipse((30, 44, 90, 128), (200, 40, 36))
            draw.ellipse((58, 44, 120, 128), (214, 52, 40))
            draw.line((75, 54, 79, 28), (80, 50, 25), 5)
            draw.ellipse((80, 26, 110, 42), (70, 150, 60))
        case "hammer":
            draw.rounded_rectangle((66, 24, 84, 148), 6, (176, 128, 74))
            draw.rounded_rectangle((63, 84, 87, 148), 8, main)
            draw.polygon([(30, 12), (92, 12), (124, 40), (90, 36), (30, 42)], (110, 116, 126))
        case "phone":
            draw.rounded_rectangle((42, 14, 108, 138), 10, (24, 24, 28))
            draw.rectangle((47, 24, 103, 128), dark)
            for x, y in np.ndindex(3, 5):
                icon = (50 + 18 * x, 28 + 19 * y, 63 + 18 * x, 41 + 19 * y)
                draw.rounded_rectangle(icon, 3, _hsv(rng.random(), 0.6, 1.0))
    return Sprite(_shaded(picture, 7), grip)


def hand_sprite(skin: Rgb, sleeve: Rgb | None, *, gripping: bool, left: bool) -> Sprite:
    """Draw the back of a hand and its forearm, pointing up."""
    picture = Image.new("RGBA", HAND_SIZE)
    draw = ImageDraw.Draw(picture)
    crease = (skin[0] * 3 // 4, skin[1] * 2 // 3, skin[2] * 2 // 3)
    draw.polygon([(58, 130), (104, 130), (128, HAND_SIZE[1]), (36, HAND_SIZE[1])], skin)
    tips = ((60, 62), (75, 56), (90, 60), (104, 70)) if gripping else ((48, 26), (72, 14), (96, 22), (122, 46))
    fingers = [((58 + 15 * index, 92), tip) for index, tip in enumerate(tips)]
    thumb = ((62, 126), (38, 76) if gripping else (18, 92))
    for (x0, y0), (x1, y1) in [*fingers, thumb]:
        draw.line((x0, y0, x1, y1), crease, 17)
        draw.line((x0, y0, x1, y1), skin, 13)
        draw.circle((x1, y1), 7, skin)
    draw.rounded_rectangle((49, 78, 112, 146), 24, skin)
    if sleeve:
        draw.polygon([(48, 200), (114, 200), (138, HAND_SIZE[1]), (26, HAND_SIZE[1])], sleeve)
    picture = _shaded(picture, 8)
    if left:
        mirrored = picture.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        return Sprite(mirrored, (HAND_SIZE[0] - HAND_GRIP[0], HAND_GRIP[1]))
    return Sprite(picture, HAND_GRIP)


def backdrop(place: str, size: tuple[int, int], rng: random.Random) -> Image.Image:
    """Draw one of PLACES: a wall over a work surface, with the fixtures that tell it from the others."""
    width, height = size
    wall_end = int(0.36 * height)
    middle = width // 2
    picture = Image.new("RGB", size, _hsv(rng.random(), 0.15, 0.9))
    draw = ImageDraw.Draw(picture)
    match place:
        case "kitchen":
            for x, y in np.ndindex(width // 44 + 1, wall_end // 44 + 1):
                draw.rectangle((44 * x, 44 * y, 44 * x + 44, 44 * y + 44), outline=(150, 165, 170), width=2)
            draw.rectangle((0, wall_end, width, height), (214, 212, 204))
            draw.rectangle((middle - 150, wall_end + 8, middle + 150, wall_end + 84), (28, 28, 32))
            for x in (-95, 0, 95):
                ring = (middle + x - 38, wall_end + 22, middle + x + 38, wall_end + 70)
                draw.ellipse(ring, outline=(170, 170, 175), width=4)
        case "desk":
            draw.rectangle((0, wall_end, width, height), (150, 102, 60))
            for _ in range(160):
                x = rng.randrange(-200, width)
                y = rng.randrange(wall_end, height)
                draw.line((x, y, x + 260, y + rng.randint(-3, 3)), _hsv(0.07, 0.62, rng.uniform(0.45, 0.66)))
            draw.rectangle((middle - 14, wall_end - 20, middle + 14, wall_end + 16), (40, 40, 44))
            draw.rectangle((middle - 150, 14, middle + 150, wall_end - 16), (60, 120, 200), (20, 20, 24), 9)
            for x, y in np.ndindex(14, 3):
                left = middle - 126 + 18 * x
                top = wall_end + 26 + 15 * y
                draw.rectangle((left, top, left + 17, top + 14), (52, 52, 58), (16, 16, 18), 2)
        case "workshop":
            for row, column in np.ndindex(wall_end // 26 + 1, width // 70 + 2):
                left = 70 * column - 35 * (row % 2)
                top = 26 * row
                brick = _hsv(0.03, 0.62, rng.uniform(0.5, 0.72))
                draw.rectangle((left, top, left + 70, top + 26), brick, (196, 188, 176), 2)
            draw.rectangle((0, wall_end, width, height), (44, 104, 84))
            for x, y in np.ndindex(width // 36 + 1, height // 36):
                top = wall_end + 36 * y
                draw.rectangle((36 * x, top, 36 * x + 36, top + 36), outline=(104, 160, 136))
    grain = np.random.default_rng(rng.getrandbits(32)).normal(0, 3, (height, width, 1))
    return Image.fromarray((np.asarray(picture) + grain).clip(0, 255).astype(np.uint8))


def _hsv(hue: float, saturation: float, value: float) -> Rgb:
    red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(hue, saturation, value))
    return red, green, blue


def _shaded(picture: Image.Image, radius: float) -> Image.Image:
    """Darken a flat drawing towards its outline, so that it looks solid."""
    pixels = np.array(picture)
    depth = np.asarray(picture.getchannel("A").filter(ImageFilter.GaussianBlur(radius))) / 255
    pixels[..., :3] = pixels[..., :3] * (0.4 + 0.6 * depth[..., None])
    return Image.fromarray(pixels)
