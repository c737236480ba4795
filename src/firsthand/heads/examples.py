"""Labelled frames as tensors of one size, ready to be augmented in batches."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from firsthand.base.errors import InputError
from firsthand.base.geometry import SIDES
from firsthand.importers.coco import LabelledFrame, Region, mask_of
from firsthand.video.images import read_image

PICTURE_SIDE = 384
MASK_SIDE = 192
# A slot is one labelled thing. Even slots are the left side's: its hand, its main object, a further one.
SLOTS = 6
UNKNOWN = 0.5


class FrameTensors(NamedTuple):
    """Labelled frames, all brought to one size."""

    pictures: Tensor  # [frame, 3, PICTURE_SIDE, PICTURE_SIDE] bytes, stretched to a square
    aspects: Tensor  # [frame] true width over height
    masks: Tensor  # [frame, slot, MASK_SIDE, MASK_SIDE] bytes
    extremes: Tensor  # [frame, slot, 4, 2]: where each thing touches its box's sides; NaN for no thing
    holding: Tensor  # [frame, side]: 0, 1 or UNKNOWN

    def pick(self, indices: Tensor, device: torch.device) -> "FrameTensors":
        """Return the frames at `indices`, on a device."""
        return FrameTensors(*(part[indices].to(device) for part in self))


def load_examples(frames: Sequence[LabelledFrame]) -> FrameTensors:
    """Read the pictures and masks of labelled frames into memory."""
    with ThreadPoolExecutor() as pool:
        examples = list(pool.map(_example, frames))
    return FrameTensors(*(torch.stack(parts) for parts in zip(*examples, strict=True)))


def _example(frame: LabelledFrame) -> FrameTensors:
    """Return the tensors of one frame, without the frame axis."""
    masks = np.zeros((SLOTS, MASK_SIDE, MASK_SIDE), np.uint8)
    extremes = np.full((SLOTS, 4, 2), np.nan, np.float32)
    holding = torch.full((2,), UNKNOWN)
    for hand in frame.hands:
        if hand.side is None:
            raise InputError(f"{frame.path}: a hand has no `side` attribute; training needs left or right")
        side = SIDES.index(hand.side)
        holding[side] = UNKNOWN if hand.held is None else float(bool(hand.held))
        regions = (hand.region, *(hand.held or ()))
        for slot, region in zip(range(side, SLOTS, 2), regions, strict=False):
            try:
                whole = Image.fromarray(mask_of(region, frame.size)).convert("L")
            except (ValueError, TypeError, KeyError) as error:
                raise InputError(f"{frame.path}: a segmentation of it is not valid: {error}") from error
            masks[slot] = np.asarray(whole.resize((MASK_SIDE, MASK_SIDE), Image.Resampling.BOX))
            extremes[slot] = _extremes(masks[slot], region)
    picture = read_image(frame.path).resize((PICTURE_SIDE, PICTURE_SIDE), Image.Resampling.BILINEAR)
    pixels = torch.from_numpy(np.array(picture)).permute(2, 0, 1)
    aspect = torch.tensor(frame.size[0] / frame.size[1])
    return FrameTensors(pixels, aspect, torch.from_numpy(masks), torch.from_numpy(extremes), holding)


def _extremes(mask: np.ndarray, region: Region) -> np.ndarray:
    """Return a mask's leftmost, top, rightmost and bottom points [4, 2].

    They are moved out to the labelled box, since a mask may miss a sleeve or a tip.
    """
    points = (np.argwhere(mask >= mask.max() / 2)[:, ::-1] + 0.5) / MASK_SIDE
    extremes = points[[*points.argmin(0), *points.argmax(0)]].clip(region.box[:2], region.box[2:])
    extremes[range(4), (0, 1, 0, 1)] = region.box
    return extremes
