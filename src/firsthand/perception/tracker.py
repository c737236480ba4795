"""A single-object tracker on patch tokens, for things that were held a moment ago."""

from dataclasses import dataclass

import torch
from torch import Tensor

from firsthand.base.geometry import Box, centre, iou, shifted
from firsthand.perception.boxes import box_cells
from firsthand.perception.heads import patch_centres

FOLLOWED_AT_ONCE = 4
SAME_THING_IOU = 0.4
SEARCH_MARGIN = 0.12
WEAKEST_MATCH = 0.6


@dataclass
class _Target:
    """A thing that is being followed."""

    box: Box
    inside: Tensor  # unit tokens of the thing when it was last detected
    around: Tensor  # and of what lay around it


@dataclass(frozen=True)
class TrackedBox:
    """Where a followed thing was found, and how well it matched."""

    score: float
    box: Box
    cover: Tensor  # [rows, columns] weights of its patches


class Tracker:
    """Follows the last few held things after they are no longer detected."""

    def __init__(self) -> None:
        self._targets: list[_Target] = []

    def update(self, tokens: Tensor, detected: list[tuple[Box, Tensor]], dx: float, dy: float) -> list[TrackedBox]:
        """Follow what is `detected` (box, patch cover) from now on, and return the earlier things still in view.

        `tokens` is [rows, columns, width] at unit length, and (dx, dy) the background's shift.
        """
        found = []
        kept = []
        for target in self._targets:
            tracked = _find(target, tokens, dx, dy)
            previous_box = target.box
            target.box = tracked.box if tracked else shifted(target.box, dx, dy)
            is_detected_again = any(_are_one_thing(box, previous_box, target.box) for box, _ in detected)
            if not is_detected_again:
                kept.append(target)
                if tracked:
                    found.append(tracked)
        for index, (box, cover) in enumerate(detected):
            earlier_boxes = [earlier for earlier, _ in detected[:index]]
            if cover.max() > 0 and not _are_one_thing(box, *earlier_boxes):
                inside = cover >= cover.max() / 2
                around = box_cells(_widened(box), *cover.shape) & ~inside
                kept.append(_Target(box, tokens[inside], tokens[around]))
        self._targets = kept[-FOLLOWED_AT_ONCE:]
        return found


def _are_one_thing(box: Box, *others: Box) -> bool:
    """Return whether a box lies on the same thing as any of the others."""
    return any(iou(box, other) >= SAME_THING_IOU for other in others)


def _find(target: _Target, tokens: Tensor, dx: float, dy: float) -> TrackedBox | None:
    """Move a target's box to the nearby patches that are more like it than its surroundings, or return None."""
    rows, columns = tokens.shape[:2]
    near = box_cells(_widened(target.box), rows, columns)
    near |= box_cells(_widened(shifted(target.box, dx, dy)), rows, columns)
    if not near.any():
        return None
    nearby = tokens[near]
    similarity = (nearby @ target.inside.T).amax(1)
    if len(target.around):
        similarity *= similarity > (nearby @ target.around.T).amax(1)
    best = similarity.topk(min(len(target.inside), len(similarity)))
    score = float(best.values[: (len(target.inside) + 1) // 2].mean())
    if score < WEAKEST_MATCH:
        return None
    cover = torch.zeros(rows, columns)
    cover[near] = torch.zeros_like(similarity).scatter(0, best.indices, best.values.clamp(min=0) ** 4)
    x, y = (cover.flatten() @ patch_centres(rows, columns) / cover.sum()).tolist()
    old_x, old_y = centre(target.box)
    return TrackedBox(score, shifted(target.box, x - old_x, y - old_y), cover)


def _widened(box: Box) -> Box:
    return box[0] - SEARCH_MARGIN, box[1] - SEARCH_MARGIN, box[2] + SEARCH_MARGIN, box[3] + SEARCH_MARGIN
