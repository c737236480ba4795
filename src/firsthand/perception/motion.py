"""Camera motion, as optical flow between the patch tokens of two frames."""

import numpy as np
import torch
from torch import Tensor

from firsthand.base.observation import Motion
from firsthand.perception.heads import patch_centres

FEWEST_MATCHES = 12
# With no patch in common the view has changed by about a whole picture.
LOST_WIDTHS = 1.0


def camera_motion(before: Tensor, after: Tensor, background: Tensor, elapsed_s: float, aspect: float) -> Motion:
    """Return the background's motion between two frames, from the patches that are each other's best match.

    `before` and `after` are unit tokens [rows, columns, width], `background` is a boolean [rows, columns] of `after`,
    and `aspect` is the picture's width over its height.
    """
    lost = Motion(LOST_WIDTHS / elapsed_s, 0.0, 0.0)
    if before.shape != after.shape:
        return lost
    similarity = (after.flatten(0, 1) @ before.flatten(0, 1).T).numpy()  # NumPy's argmax is four times as fast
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


def _middle_mean(values: Tensor) -> Tensor:
    """Return the mean of the middle half. Like a median it ignores false matches, but it is finer than a patch."""
    quarter = len(values) // 4
    return values.sort(0).values[quarter:-quarter].mean(0)
