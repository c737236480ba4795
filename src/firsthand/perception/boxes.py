"""Boxes as tensors whose last axis is x0, y0, x1, y1."""

import torch
from torch import Tensor


def box_iou(a: Tensor, b: Tensor) -> Tensor:
    """`a` and `b` have as many axes as each other."""
    a, b = (one.movedim(-1, 0).contiguous() for one in (a, b))  # so that the work is vectorised
    shared = _area(torch.maximum(a[:2], b[:2]), torch.minimum(a[2:], b[2:]))
    both = _area(a[:2], a[2:]) + _area(b[:2], b[2:])
    return shared / (both - shared).clamp(min=1e-7)


def _area(low: Tensor, high: Tensor) -> Tensor:
    width, height = (high - low).clamp(min=0)
    return width * height


def mask_boxes(masks: Tensor) -> Tensor:
    """The bounds in 0..1 of boolean [..., height, width] masks. An empty mask gives (1, 1, 0, 0)."""
    lows, highs = [], []
    for used in (masks.any(-2), masks.any(-1)):
        count = used.shape[-1]
        starts = torch.arange(count, device=masks.device) / count
        lows.append(torch.where(used, starts, 1.0).amin(-1))
        highs.append(torch.where(used, starts + 1 / count, 0.0).amax(-1))
    return torch.stack(lows + highs, dim=-1)
