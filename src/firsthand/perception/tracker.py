"""A single-object tracker on patch tokens, for things that were held a moment ago."""

from dataclasses import dataclass

import torch
from torch import Tensor

from firsthand.base.geometry import Box, centre, iou, shifted
from firsthand.perception.decode import box_cells
from firsthand.perception.heads import patch_centres

FOLLOWED_AT_ONCE = 4
SAME_THING_IOU = 0.4
SEARCH_MARGIN = 0.12
WEAKEST_SIGHTING = 0.6


@dataclass
class _Target:
    box: Box
    inside: Tensor  # unit tokens of the thing when it was last detected
    around: Tensor  # and of what lay around it


@dataclass(frozen=True)
class Sighting:
    score: float
    box: Box
    cover: Tensor  # [rows, columns] weights of its patches


class Tracker:
    def __init__(self) -> None:
        self._targets: list[_Target] = []

    def update(self, tokens: Tensor, detected: list[tuple[Box, Tensor]], dx: float, dy: float) -> list[Sighting]:
        """Follow what is `detected` (box, patch cover) from now on; report the earlier things still in view.

        `tokens` is [rows, columns, width] at unit length, and (dx, dy) the background's shift.
        """
        sightings, kept = [], []
        for target in self._targets:
            sighting = _find(target, tokens, dx, dy)
            previous, target.box = target.box, sighting.box if sighting else shifted(target.box, dx, dy)
            if all(max(iou(previous, box), iou(target.box, box)) < SAME_THING_IOU for box, _ in detected):
                kept.append(target)
                sightings += [sighting] if sighting else []
        for index, (box, cover) in enumerate(detected):
            if cover.max() > 0 and all(iou(box, other) < SAME_THING_IOU for other, _ in detected[:index]):
                inside = cover >= cover.max() / 2
                around = box_cells(_widened(box), *cover.shape) & ~inside
                kept.append(_Target(box, tokens[inside], tokens[around]))
        self._targets = kept[-FOLLOWED_AT_ONCE:]
        return sightings


def _find(target: _Target, tokens: Tensor, dx: float, dy: float) -> Sighting | None:
    """Move the box to the patches nearby that look more like the thing than like its surroundings."""
    rows, columns = tokens.shape[:2]
    near = box_cells(_widened(target.box), rows, columns)
    near |= box_cells(_widened(shifted(target.box, dx, dy)), rows, columns)
    if not near.any():
        return None
    nearby = tokens[near]
    likeness = (nearby @ target.inside.T).amax(1)
    if len(target.around):
        likeness *= likeness > (nearby @ target.around.T).amax(1)
    best = likeness.topk(min(len(target.inside), len(likeness)))
    score = float(best.values[: (len(target.inside) + 1) // 2].mean())
    if score < WEAKEST_SIGHTING:
        return None
    cover = torch.zeros(rows, columns)
    cover[near] = torch.zeros_like(likeness).scatter(0, best.indices, best.values.clamp(min=0) ** 4)
    x, y = (cover.flatten() @ patch_centres(rows, columns) / cover.sum()).tolist()
    old_x, old_y = centre(target.box)
    return Sighting(score, shifted(target.box, x - old_x, y - old_y), cover)


def _widened(box: Box) -> Box:
    return box[0] - SEARCH_MARGIN, box[1] - SEARCH_MARGIN, box[2] + SEARCH_MARGIN, box[3] + SEARCH_MARGIN
