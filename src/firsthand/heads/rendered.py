"""Labelled frames of the rendered scene, so that the heads see it too."""

import io
import random
from pathlib import Path

import numpy as np
import torch

from firsthand.base.geometry import SIDES, clipped
from firsthand.base.outputs import check_outputs, make_folder, save_file
from firsthand.base.run_lengths import run_lengths
from firsthand.heads.coco_output import write_coco
from firsthand.importers.coco import LABELS_FILE, LabelledFrame, LabelledHand, Region
from firsthand.perception.boxes import mask_boxes
from firsthand.scene.render import Scene, Shot
from firsthand.scene.script import VIEW, random_script

FIRST_SEED = 1000  # the demo and the tests use seeds below this
FRAMES_A_SCENE = 5
SCENE_S = 30.0


def render_frames(folder: Path, count: int, *, overwrite: bool = False) -> None:
    """Write a COCO folder of `count` frames from random scripts."""
    paths = [folder / f"{number:05d}.jpg" for number in range(count)]
    check_outputs([folder / LABELS_FILE, *paths], overwrite=overwrite)
    make_folder(folder)
    frames = []
    for number, path in enumerate(paths):
        if number % FRAMES_A_SCENE == 0:
            rng = random.Random(FIRST_SEED + number)
            scene = Scene(random_script(rng, SCENE_S), FIRST_SEED + number)
        shot = scene.shot(rng.uniform(0, SCENE_S))
        jpeg = io.BytesIO()
        shot.picture.save(jpeg, "JPEG", quality=85)
        save_file(path, jpeg.getvalue(), overwrite=overwrite)
        frames.append(LabelledFrame(path, VIEW, f"rendered-{number // FRAMES_A_SCENE}", _labelled_hands(shot)))
    write_coco(frames, folder, overwrite=overwrite)


def _labelled_hands(shot: Shot) -> tuple[LabelledHand, ...]:
    """Return the visible hands. What a hand holds is unknown if its object is hidden."""
    regions = {name: _region(name, mask) for name, mask in shot.masks.items() if mask.any()}
    hands = []
    for side in SIDES:
        if side not in regions:
            continue
        held: tuple[Region, ...] | None = None
        if side not in shot.held:
            held = ()
        elif shot.held[side] in regions:
            held = (regions[shot.held[side]],)
        hands.append(LabelledHand(side, regions[side], held))
    return tuple(hands)


def _region(name: str, mask: np.ndarray) -> Region:
    box = clipped(mask_boxes(torch.from_numpy(mask)).tolist())
    return Region(box, name, run_lengths(mask))
