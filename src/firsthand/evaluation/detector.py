"""Scoring detected hands and held objects against labelled frames."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from firsthand.base.geometry import iou
from firsthand.importers.coco import LabelledFrame, LabelledHand

if TYPE_CHECKING:
    from firsthand.perception.decode import DetectedHand

FOUND_IOU = 0.5


def score_detections(
    frames: Iterable[LabelledFrame], detections: Iterable[Sequence["DetectedHand"]]
) -> dict[str, float | None]:
    """Counts, and shares in 0..1 (None where nothing is labelled).

    A held object is found when its hand is found and that hand's main object overlaps it.
    """
    count: Counter[str] = Counter()
    for frame, detected in zip(frames, detections, strict=True):
        count.update(frames=1, hands=len(frame.hands), predicted=len(detected))
        count.update(held_objects=sum(bool(hand.held) for hand in frame.hands))
        for truth, hand in _pairs(frame.hands, detected):
            count.update(found=1, sided=truth.side is not None, side_right=truth.side == hand.side)
            if truth.held:
                overlap = max(iou(one.box, hand.object_box) for one in truth.held) if hand.object_box else 0
                count.update(holding=1, holding_right=bool(hand.objects), objects_found=overlap >= FOUND_IOU)
            elif truth.held is not None:
                count.update(free=1, free_right=not hand.objects)

    def share(part: str, whole: str) -> float | None:
        return count[part] / count[whole] if count[whole] else None

    return {
        "frames": count["frames"],
        "hands": count["hands"],
        "held_objects": count["held_objects"],
        "hand_recall": share("found", "hands"),
        "hand_precision": share("found", "predicted"),
        "side_accuracy": share("side_right", "sided"),
        "object_recall": share("objects_found", "held_objects"),
        "holding_recall": share("holding_right", "holding"),
        "free_recall": share("free_right", "free"),
    }


def _pairs(
    truths: Sequence[LabelledHand], detected: Sequence["DetectedHand"]
) -> Iterator[tuple[LabelledHand, "DetectedHand"]]:
    """Match by overlap alone, best first, so that the side is scored apart."""
    overlaps = {
        (i, j): iou(truth.region.box, hand.box) for i, truth in enumerate(truths) for j, hand in enumerate(detected)
    }
    while overlaps and max(overlaps.values()) >= FOUND_IOU:
        i, j = max(overlaps, key=overlaps.__getitem__)
        yield truths[i], detected[j]
        overlaps = {pair: value for pair, value in overlaps.items() if pair[0] != i and pair[1] != j}
