"""Boxes as tensors whose last axis is x0, y0, x1, y1."""

import math

import numpy as np
import torch
from torch import Tensor

from firsthand.base.geometry import Box, in_pixels


def box_iou(a: Tensor, b: Tensor) -> Tensor:
    """Return the IoU [...] of boxes [..., 4]. The two are broadcast, and must have as many axes as each other."""
    # With the corners first, the work is vectorised.
    a = a.movedim(-1, 0).contiguous()
    b = b.movedim(-1, 0).contiguous()
    shared = _area(torch.maximum(a[:2], b[:2]), torch.minimum(a[2:], b[2:]))
    both = _area(a[:2], a[2:]) + _area(b[:2], b[2:])
    return shared / (both - shared).clamp(min=1e-7)


def _area(low: Tensor, high: Tensor) -> Tensor:
    width, height = (high - low).clamp(min=0)
    return width * height


def mask_boxes(masks: Tensor) -> Tensor:
    """Return the bounds [..., 4] in 0..1 of boolean [..., height, width] masks. An empty mask gives (1, 1, 0, 0)."""
    lows = []
    highs = []
    for used in (masks.any(-2), masks.any(-1)):
        count = used.shape[-1]
        starts = torch.arange(count, device=masks.device) / count
        lows.append(torch.where(used, starts, 1.0).amin(-1))
        highs.append(torch.where(used, starts + 1 / count, 0.0).amax(-1))
    return torch.stack(lows + highs, dim=-1)


def box_cells(box: Box, rows: int, columns: int) -> Tensor:
    """Return the cells of a grid that a box touches, as booleans [rows, columns]."""
    x0, y0, x1, y1 = (max(value, 0.0) for value in in_pixels(box, (columns, rows)))
    cells = np.zeros((rows, columns), bool)
    cells[int(y0) : math.ceil(y1), int(x0) : math.ceil(x1)] = True
    return torch.from_numpy(cells)
