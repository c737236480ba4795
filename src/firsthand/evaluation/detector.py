"""Scoring detected hands and held objects against labelled frames."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from firsthand.base.geometry import iou
from firsthand.importers.coco import LabelledFrame, LabelledHand

if TYPE_CHECKING:
    from firsthand.perception.head_outputs import DetectedHand

FOUND_IOU = 0.5


def score_detections(
    frames: Iterable[LabelledFrame], detections: Iterable[Sequence["DetectedHand"]]
) -> dict[str, float | None]:
    """Score each frame's detections. Return counts, and shares in 0..1, which are None where nothing is labelled.

    A held object is found when its hand is found and that hand's main object overlaps it.
    """
    counts: Counter[str] = Counter()
    for frame, detected in zip(frames, detections, strict=True):
        counts.update(frames=1, hands=len(frame.hands), predicted=len(detected))
        counts.update(held_objects=sum(bool(hand.held) for hand in frame.hands))
        for truth, hand in _match_hands(frame.hands, detected):
            counts.update(found=1, sided=truth.side is not None, side_right=truth.side == hand.side)
            if truth.held:
                overlap = max(iou(held.box, hand.object_box) for held in truth.held) if hand.object_box else 0
                counts.update(holding=1, holding_right=bool(hand.objects), objects_found=overlap >= FOUND_IOU)
            elif truth.held is not None:
                counts.update(free=1, free_right=not hand.objects)

    def share(part: str, whole: str) -> float | None:
        return counts[part] / counts[whole] if counts[whole] else None

    return {
        "frames": counts["frames"],
        "hands": counts["hands"],
        "held_objects": counts["held_objects"],
        "hand_recall": share("found", "hands"),
        "hand_precision": share("found", "predicted"),
        "side_accuracy": share("side_right", "sided"),
        "object_recall": share("objects_found", "held_objects"),
        "holding_recall": share("holding_right", "holding"),
        "free_recall": share("free_right", "free"),
    }


def _match_hands(
    labelled: Sequence[LabelledHand], detected: Sequence["DetectedHand"]
) -> Iterator[tuple[LabelledHand, "DetectedHand"]]:
    """Pair hands greedily, the best overlap first. The side plays no part, so that it can be scored apart."""
    overlaps = {
        (row, column): iou(truth.region.box, hand.box)
        for row, truth in enumerate(labelled)
        for column, hand in enumerate(detected)
    }
    paired_rows = set()
    paired_columns = set()
    for row, column in sorted(overlaps, key=overlaps.__getitem__, reverse=True):
        if overlaps[row, column] >= FOUND_IOU and row not in paired_rows and column not in paired_columns:
            paired_rows.add(row)
            paired_columns.add(column)
            yield labelled[row], detected[column]
