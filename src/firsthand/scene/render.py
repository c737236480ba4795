"""Drawing a script as pictures with exact masks, and as a video file."""

import math
import random
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from PIL import Image

from firsthand.base.geometry import SIDES, Side
from firsthand.base.outputs import save_files
from firsthand.scene import sprites
from firsthand.scene.script import PLACE_WIDTH, VIEW, Point, Script

MARGIN = 20  # room for the head to sway
SHOULDERS: dict[Side, Point] = {"left": (110, 720), "right": (530, 720)}


@dataclass(frozen=True)
class Shot:
    """One picture of the scene, with the truth about it."""

    picture: Image.Image
    masks: dict[str, np.ndarray]  # the visible pixels of each side's hand and each held object, by name
    held: dict[Side, str]


class Scene:
    """Draws a script. `seed` picks the colours, the skin and the sleeves."""

    def __init__(self, script: Script, seed: int = 0) -> None:
        self.script = script
        rng = random.Random(seed)
        size = (PLACE_WIDTH, VIEW[1] + 2 * MARGIN)
        self._world = Image.new("RGB", (len(sprites.PLACES) * PLACE_WIDTH, size[1]))
        for index, place in enumerate(sprites.PLACES):
            self._world.paste(sprites.backdrop(place, size, rng), (index * PLACE_WIDTH, 0))
        self._objects = {name: sprites.object_sprite(name, rng) for name in sprites.OBJECTS}
        skin = rng.choice(sprites.SKINS)
        sleeve = None
        if rng.random() < 0.5:
            sleeve = (rng.randrange(200), rng.randrange(200), rng.randrange(200))
        self._hands = {
            (side, gripping): sprites.hand_sprite(skin, sleeve, gripping=gripping, left=side == "left")
            for side in SIDES
            for gripping in (False, True)
        }

    def shot(self, time_s: float) -> Shot:
        """Draw the scene as it is at `time_s`."""
        script = self.script
        sway_x = 9 * math.sin(1.3 * time_s)
        sway_y = 6 * math.sin(0.9 * time_s + 1)
        camera_x = script.camera.at(time_s)[0]
        left = round(camera_x + (PLACE_WIDTH - VIEW[0]) / 2 + sway_x)
        top = round(MARGIN + sway_y)
        picture = self._world.crop((left, top, left + VIEW[0], top + VIEW[1]))
        owners = Image.new("L", VIEW)  # for each pixel, the position in `names` of what it shows, from 1
        names: list[str] = []

        def draw(name: str, sprite: sprites.Sprite, point: Point, degrees: float = 0.0) -> None:
            names.append(name)
            layer, corner = _turned(sprite, (point[0] - sway_x, point[1] - sway_y), degrees)
            picture.paste(layer, corner, layer)
            owners.paste(len(names), corner, layer.getchannel("A").point(lambda alpha: 255 * (alpha > 127)))

        held = {hold.hand: hold.object for hold in script.holds if hold.start_s <= time_s < hold.end_s}
        hands = {side: script.hands[side].at(time_s) for side in SIDES}
        back_to_front = sorted(script.lying, key=lambda name: name in held.values())
        for name in back_to_front:
            grips = [hands[side] for side in held if held[side] == name]
            if grips:
                x, y = np.mean(grips, axis=0)
                draw(name, self._objects[name], (x, y), 7 * math.sin(2.1 * time_s))
            else:
                x, y = script.lying[name].at(time_s)
                draw(name, self._objects[name], (x - camera_x, y))
        for side, (x, y) in hands.items():
            degrees = math.degrees(math.atan2(SHOULDERS[side][0] - x, SHOULDERS[side][1] - y))
            draw(side, self._hands[side, side in held], (x, y), degrees)
        owner = np.asarray(owners)
        masks = {name: owner == names.index(name) + 1 for name in (*SIDES, *held.values())}
        return Shot(picture, masks, held)

    def write_video(self, path: Path, fps: int = 15, *, overwrite: bool = False) -> None:
        """Save the whole script as an MP4."""
        save_files({path: lambda draft: self._encode(draft, fps)}, overwrite=overwrite, writes_video=True)

    def _encode(self, file: Path, fps: int) -> None:
        with av.open(str(file), "w", "mp4") as container:
            stream = container.add_stream("h264", fps, {"preset": "veryfast", "crf": "20"})
            assert isinstance(stream, av.VideoStream)
            stream.codec_context.width, stream.codec_context.height = VIEW
            for number in range(round(self.script.duration_s * fps)):
                frame = av.VideoFrame.from_image(self.shot(number / fps).picture)
                container.mux(stream.encode(frame))
            container.mux(stream.encode())


def _turned(sprite: sprites.Sprite, point: Point, degrees: float) -> tuple[Image.Image, tuple[int, int]]:
    """Turn a sprite counter-clockwise. Return it, and the corner to paste it at so that its anchor is on `point`."""
    layer = sprite.picture.rotate(degrees, Image.Resampling.BILINEAR, expand=True)
    dx = sprite.anchor[0] - sprite.picture.width / 2
    dy = sprite.anchor[1] - sprite.picture.height / 2
    cos = math.cos(math.radians(degrees))
    sin = math.sin(math.radians(degrees))
    anchor_x = layer.width / 2 + dx * cos + dy * sin
    anchor_y = layer.height / 2 - dx * sin + dy * cos
    return layer, (round(point[0] - anchor_x), round(point[1] - anchor_y))
