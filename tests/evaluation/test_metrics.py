from pathlib import Path

import pytest

from firsthand.evaluation.coverage import Coverage
from firsthand.evaluation.detector import score_detections
from firsthand.evaluation.timeline import Span, score_timeline
from firsthand.importers.coco import LabelledFrame, LabelledHand, Region
from firsthand.perception.decode import DetectedHand, HeldObject

TRUTH = [
    Span(1, "left", 0, 4, "cup"),
    Span(1, "left", 6, 8, "cup"),
    Span(1, "right", 0, 2, "cup"),
    Span(1, "right", 8, 10, "?"),
    Span(1, "place", 0, 10, "sink"),
]


def test_a_timeline_worked_out_by_hand():
    predicted = [
        Span(1, "left", 0, 2, 7),
        Span(1, "left", 6, 8, 7),
        Span(1, "right", 0.5, 2, 9),
        Span(1, "right", 4, 5, 9),  # with no true hold
        Span(1, "right", 8, 10, 3),  # where the truth is unsure
        Span(2, "left", 0, 5, 3),  # in a recording without labels
    ]
    scores = score_timeline(predicted, TRUTH, Coverage({1: [(0, 10)]}))
    assert scores["interactions"] == pytest.approx(
        {
            "predicted": 4,
            "true": 3,
            "delta_n": 1,
            "aiou_p": (0.5 + 1 + 0.75 + 0) / 4,
            "aiou_gt": (0.5 + 1 + 0.75) / 3,
            "id_switches": 2,
            "pair_f1": 2 * 1 / (1 + 3),
            "holding_right": 5.5 / 8,
            "not_holding_right": 9 / 10,
        }
    )
    assert (scores["visits"]["aiou_p"], scores["visits"]["aiou_gt"]) == (None, 0)


def test_missed_holds_do_not_count_as_one_object():
    assert score_timeline([], TRUTH, Coverage({1: [(0, 10)]}))["interactions"]["pair_f1"] == 0


def test_detections_worked_out_by_hand():
    a, b, cup, nowhere = (0, 0.5, 0.4, 1), (0.6, 0.5, 1, 1), (0.3, 0.3, 0.5, 0.5), (0, 0, 0.1, 0.1)
    hands = LabelledHand("left", Region(a), (Region(cup),)), LabelledHand("right", Region(b), ())

    def hand(side, box, *held):
        return DetectedHand(side, 1, box, 1, tuple(HeldObject(1, one, None) for one in held), None)

    detections = [
        [hand("left", a, cup), hand("right", b, cup)],
        [hand("right", a, nowhere), hand("left", nowhere)],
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
