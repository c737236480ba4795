"""Labelled frames of the rendered scene, so that the heads see it too."""

import random
from pathlib import Path

import numpy as np
import torch

from firsthand.base.outputs import make_folder
from firsthand.evaluation.scene.render import Scene
from firsthand.evaluation.scene.script import VIEW, random_script
from firsthand.formats.coco import LabelledFrame, LabelledHand, Region, run_lengths, write_coco
from firsthand.geometry import SIDES, clipped
from firsthand.perception.boxes import mask_boxes

FIRST_SEED = 1000  # the demo and the tests use seeds below this
FRAMES_A_SCENE = 5
SCENE_S = 30.0


def render_frames(folder: Path, count: int) -> None:
    """Write a COCO folder of `count` frames from random scripts."""
    make_folder(folder)
    frames = []
    for number in range(count):
        if number % FRAMES_A_SCENE == 0:
            rng = random.Random(FIRST_SEED + number)
            scene = Scene(random_script(rng, SCENE_S), FIRST_SEED + number)
        shot = scene.shot(rng.uniform(0, SCENE_S))
        regions = {name: _region(name, mask) for name, mask in shot.masks.items() if mask.any()}
        hands = []
        for side in SIDES:
            if side in regions:
                name = shot.held.get(side)
                held = () if name is None else (regions[name],) if name in regions else None
                hands.append(LabelledHand(side, regions[side], held))
        path = folder / f"{number:05d}.jpg"
        shot.picture.save(path, quality=85)
        frames.append(LabelledFrame(path, VIEW, f"rendered-{number // FRAMES_A_SCENE}", tuple(hands)))
    write_coco(frames, folder)


def _region(name: str, mask: np.ndarray) -> Region:
    return Region(clipped(mask_boxes(torch.from_numpy(mask)).tolist()), name, run_lengths(mask))
