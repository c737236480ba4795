"""Camera motion, as optical flow between the patch tokens of two frames."""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from firsthand.base.observation import Motion
from firsthand.perception.heads import patch_centres

FEWEST_MATCHES = 12
# With no patch in common the view has changed by about a whole picture.
LOST_WIDTHS = 1.0
# What varies across the picture no faster than this many half waves is taken for position, and not for content.
POSITION_HALF_WAVES = 2


def camera_motion(before: Tensor, after: Tensor, background: Tensor, elapsed_s: float, aspect: float) -> Motion:
    """Return the background's motion between two frames, from the patches that are each other's best match.

    `before` and `after` are unit tokens [rows, columns, width], `background` is a boolean [rows, columns] of `after`,
    and `aspect` is the picture's width over its height.
    """
    lost = Motion(LOST_WIDTHS / elapsed_s, 0.0, 0.0)
    if before.shape != after.shape:
        return lost
    similarity = _similarity_without_position(after, before).numpy()  # NumPy's argmax is four times as fast
    source = similarity.argmax(1)
    mutual = torch.from_numpy(similarity.argmax(0)[source] == np.arange(len(source)))
    scenery = mutual & background.flatten()
    # When hands and what they hold fill the picture, theirs is the only motion to be had.
    matched = scenery if scenery.sum() >= FEWEST_MATCHES else mutual
    if matched.sum() < FEWEST_MATCHES:
        return lost
    centres = patch_centres(*after.shape[:2])
    flow = (centres - centres[source])[matched]
    dx, dy = _middle_mean(flow).tolist()
    distance = float(_middle_mean(torch.hypot(flow[:, 0], flow[:, 1] / aspect)))
    return Motion(distance / elapsed_s, dx, dy)


def _similarity_without_position(after: Tensor, before: Tensor) -> Tensor:
    """Return the cosines [patches of `after`, patches of `before`], leaving out what tells where a patch lies.

    A token says where in the picture it is, besides what it shows. So a plain or blurred patch is most like the one at
    its own position, and a fast pan would read as a slow one. The directions that carry position are those in which
    the tokens of both frames vary slowly across the picture.
    """
    waves = _slow_waves(*after.shape[:2])
    after = after.flatten(0, 1)
    before = before.flatten(0, 1)
    directions = torch.linalg.qr((waves @ after + waves @ before).T).Q
    after_position = after @ directions
    before_position = before @ directions
    similarity = (after @ before.T).addmm_(after_position, before_position.T, alpha=-1)
    return similarity.div_(_length_without(after_position)[:, None]).div_(_length_without(before_position))


def _length_without(part: Tensor) -> Tensor:
    """Return the lengths [patches] that unit tokens keep without a part [patches, directions] of them."""
    return (1 - part.square().sum(1)).clamp(min=1e-6).sqrt()


@cache
def _slow_waves(rows: int, columns: int) -> Tensor:
    """Return the slowest cosine waves over a grid, the constant one included, as [waves, rows * columns]."""
    x, y = (torch.pi * patch_centres(rows, columns)).T
    counts = range(POSITION_HALF_WAVES + 1)
    pairs = [(across, down) for across in counts for down in counts if across + down in counts]
    return torch.stack([torch.cos(across * x) * torch.cos(down * y) for across, down in pairs])


def _middle_mean(values: Tensor) -> Tensor:
    """Return the mean of the middle half. Like a median it ignores false matches, but it is finer than a patch."""
    quarter = len(values) // 4
    return values.sort(0).values[quarter:-quarter].mean(0)
