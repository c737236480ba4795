"""Random views of labelled frames: other cameras, lights, skins, gloves and rooms than the data has."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from firsthand.heads.examples import SLOTS, UNKNOWN, FrameTensors
from firsthand.perception.backbone import PATCH
from firsthand.perception.boxes import mask_boxes
from firsthand.perception.heads import MASK_CELLS

# Shares of a picture: a thing that is cropped to less is no longer there to be found.
SMALLEST_VISIBLE = 3e-4


class AugmentedBatch(NamedTuple):
    """The pictures of one training step, and their labels."""

    pixels: Tensor  # [batch, 3, height, width] in 0..1
    masks: Tensor  # [batch, slot, rows * MASK_CELLS, columns * MASK_CELLS] in 0..1
    boxes: Tensor  # [batch, slot, 4]
    visible: Tensor  # [batch, slot]
    holding: Tensor  # [batch, side]


def augmented(examples: FrameTensors, rows: int, columns: int) -> AugmentedBatch:
    """Return one random view of each frame, on a grid of patches, with its labels changed to match."""
    count = len(examples.pictures)
    device = examples.pictures.device
    masks = examples.masks.float() / 255
    pictures = _repaint(examples.pictures.float() / 255, masks)
    views, mirrored = _random_views(examples.aspects, masks, columns / rows)

    def warp(source: Tensor, cells: int, oversampling: int) -> Tensor:
        size = [count, 1, rows * cells * oversampling, columns * cells * oversampling]
        grid = F.affine_grid(views, size, align_corners=False)
        return F.grid_sample(source, grid, align_corners=False)

    fine_masks = warp(masks, MASK_CELLS, 3)
    boxes = _boxes_in_views(examples.extremes, fine_masks, views)

    shares = fine_masks.mean((2, 3))
    view_areas = torch.linalg.det(views[:, :, :2]).abs()
    kept = shares * view_areas[:, None] / masks.mean((2, 3)).clamp(min=1e-6)
    visible = (shares > SMALLEST_VISIBLE) | (kept > 0.5)
    # What a hand holds cannot be told once its object, or most of a free hand, is out of view.
    can_be_told = torch.where(examples.holding == 1, visible[:, 2:4], kept[:, :2] > 0.5)
    holding = torch.where(can_be_told, examples.holding, UNKNOWN)

    # A mirrored view swaps left and right, which are the even and the odd slots.
    slots = torch.arange(SLOTS, device=device) ^ mirrored[:, None].long()
    frames = torch.arange(count, device=device)[:, None]
    return AugmentedBatch(
        pixels=_relight(F.avg_pool2d(warp(pictures, PATCH, 2), 2)),
        masks=F.avg_pool2d(fine_masks, 3)[frames, slots],
        boxes=boxes[frames, slots],
        visible=visible[frames, slots],
        holding=holding[frames, slots[:, :2]],
    )


def _boxes_in_views(extremes: Tensor, warped_masks: Tensor, views: Tensor) -> Tensor:
    """Return boxes [batch, slot, 4] around each warped mask and those of its extreme points that stay in view."""
    inverse = torch.linalg.inv_ex(views[:, :, :2]).inverse
    points = (2 * extremes - 1 - views[:, None, None, :, 2]) @ inverse[:, None].mT / 2 + 0.5
    inside = ((points > -0.01) & (points < 1.01)).all(-1, keepdim=True)
    bounds = mask_boxes(warped_masks > 0.4)
    low = torch.minimum(bounds[..., :2], torch.where(inside, points, 1.0).amin(2))
    high = torch.maximum(bounds[..., 2:], torch.where(inside, points, 0.0).amax(2))
    return torch.cat([low, high], dim=-1).clamp(0, 1)


def _uniform(like: Tensor, low: float, high: float, *shape: int) -> Tensor:
    """Draw uniform numbers [batch, *shape], for the batch and on the device of `like`."""
    return low + (high - low) * torch.rand(len(like), *shape, device=like.device)


def _sometimes(chance: float, changed: Tensor, plain: Tensor | float) -> Tensor:
    """Return, frame by frame, `changed` with the given chance and otherwise `plain`."""
    draws = _uniform(changed, 0, 1, *[1] * (changed.ndim - 1))
    return torch.where(draws < chance, changed, plain)


def _random_views(aspects: Tensor, masks: Tensor, aspect: float) -> tuple[Tensor, Tensor]:
    """Draw affine maps [batch, 2, 3] from a view to its frame, both in -1..1, and say which of them mirror."""
    wanted = aspect * _uniform(aspects, -0.2, 0.2).exp()
    height = (aspects / wanted).clamp(max=1) * _sometimes(0.6, _uniform(aspects, -0.65, 0.25).exp(), 1.0)
    extent = torch.stack([height * wanted / aspects, height], dim=1)
    # Views lean towards the action, yet often cut a hand at their edge.
    action = mask_boxes(masks.amax(1) > 0.5)
    slack = (1 - extent).abs()
    aim = action[:, :2] + action[:, 2:] - 1 + _uniform(aspects, -0.6, 0.6, 2)
    centre = torch.maximum(torch.minimum(aim, slack), -slack)
    mirrored = _uniform(aspects, 0, 1) < 0.5
    angle = _sometimes(0.5, _uniform(aspects, -1, 1) * math.radians(25), 0.0)
    cos = angle.cos()
    sin = angle.sin()
    turn = torch.stack([cos, -sin / aspects, sin * aspects, cos], dim=1).view(-1, 2, 2)
    signs = torch.stack([1 - 2 * mirrored.float(), torch.ones_like(aspects)], dim=1)
    return torch.cat([turn * (extent * signs)[:, None], centre[..., None]], dim=2), mirrored


def _repaint(pictures: Tensor, masks: Tensor) -> Tensor:
    """Change the hands' tone, give them gloves or sleeves, and recolour what they hold."""
    hands = F.interpolate(masks[:, :2].amax(1, keepdim=True), pictures.shape[2:], mode="bilinear")
    held = F.interpolate(masks[:, 2:].amax(1, keepdim=True), pictures.shape[2:], mode="bilinear")

    toned = pictures ** _uniform(pictures, -0.4, 0.6, 1, 1, 1).exp()
    pictures = torch.lerp(pictures, toned, _sometimes(0.3, hands, 0.0))

    # Cloth on one side of a level line is a glove, on the other a sleeve.
    top, bottom = mask_boxes(hands[:, 0] > 0.5)[:, 1::2].unbind(1)
    cuff = torch.lerp(top, bottom, _uniform(pictures, 0.35, 0.8))
    below = torch.linspace(0, 1, pictures.shape[2], device=pictures.device) > cuff[:, None]
    covered = (below == (_uniform(pictures, 0, 1, 1) < 0.5))[:, None, :, None]
    cloth = (0.2 + 1.3 * pictures.mean(1, keepdim=True)) * _uniform(pictures, 0.05, 1, 3, 1, 1)
    pictures = torch.lerp(pictures, cloth, _sometimes(0.2, hands * covered, 0.0))

    dyed = pictures.roll(1, dims=1) * _uniform(pictures, 0.6, 1.4, 3, 1, 1)
    return torch.lerp(pictures, dyed, _sometimes(0.15, held, 0.0)).clamp(0, 1)


def _relight(pixels: Tensor) -> Tensor:
    """Change the exposure, white balance, sharpness and noise of each picture."""
    plain = pixels
    grey = pixels.mean(1, keepdim=True)
    pixels = torch.lerp(grey, pixels, _sometimes(0.95, _uniform(pixels, 0.5, 1.5, 1, 1, 1), 0.0))
    gain = (_uniform(pixels, -0.4, 0.4, 1, 1, 1) + _uniform(pixels, -0.18, 0.18, 3, 1, 1)).exp()
    pixels = (pixels * gain).clamp(0, 1) ** _uniform(pixels, -0.55, 0.35, 1, 1, 1).exp()
    pixels = _sometimes(0.85, pixels, plain)
    for kernel, chance in (((3, 3), 0.15), ((1, 7), 0.1), ((5, 1), 0.05)):
        padding = (kernel[0] // 2, kernel[1] // 2)
        pixels = _sometimes(chance, F.avg_pool2d(pixels, kernel, 1, padding, count_include_pad=False), pixels)
    noise = torch.randn_like(pixels) * _uniform(pixels, 0, 0.04, 1, 1, 1)
    return (pixels + _sometimes(0.25, noise, 0.0)).clamp(0, 1)
