from pathlib import Path

from firsthand.evaluation.detector import score_detections
from firsthand.importers.coco import LabelledFrame, LabelledHand, Region
from firsthand.perception.head_outputs import DetectedHand, HeldObject


def test_detections_worked_out_by_hand():
    left = 0, 0.5, 0.4, 1
    right = 0.6, 0.5, 1, 1
    cup = 0.3, 0.3, 0.5, 0.5
    nowhere = 0, 0, 0.1, 0.1
    hands = LabelledHand("left", Region(left), (Region(cup),)), LabelledHand("right", Region(right), ())

    def hand(side, box, *held):
        return DetectedHand(side, 1, box, 1, tuple(HeldObject(1, held_box, None) for held_box in held), None)

    detections = [
        [hand("left", left, cup), hand("right", right, cup)],
        [hand("right", left, nowhere), hand("left", nowhere)],
    ]
    assert score_detections([LabelledFrame(Path(), (1, 1), "", hands)] * 2, detections) == {
        "frames": 2,
        "hands": 4,
        "held_objects": 2,
        "hand_recall": 3 / 4,
        "hand_precision": 3 / 4,
        "side_accuracy": 2 / 3,
        "object_recall": 1 / 2,
        "holding_recall": 1,
        "free_recall": 0,
    }
