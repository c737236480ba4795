import pytest

from firsthand.base.spans import Interval
from firsthand.evaluation.coverage import Coverage
from firsthand.evaluation.timeline import TrackSpan, score_timeline

TRUTH = [
    TrackSpan(1, "left", 0, 4, "cup"),
    TrackSpan(1, "left", 6, 8, "cup"),
    TrackSpan(1, "right", 0, 2, "cup"),
    TrackSpan(1, "right", 8, 10, "?"),
    TrackSpan(1, "place", 0, 10, "sink"),
]


def test_a_timeline_worked_out_by_hand():
    predicted = [
        TrackSpan(1, "left", 0, 2, 7),
        TrackSpan(1, "left", 6, 8, 7),
        TrackSpan(1, "right", 0.5, 2, 9),
        TrackSpan(1, "right", 4, 5, 9),  # with no true hold
        TrackSpan(1, "right", 8, 10, 3),  # where the truth is unsure
        TrackSpan(2, "left", 0, 5, 3),  # in a recording without labels
    ]
    scores = score_timeline(predicted, TRUTH, Coverage({1: [Interval(0, 10)]}))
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
    assert score_timeline([], TRUTH, Coverage({1: [Interval(0, 10)]}))["interactions"]["pair_f1"] == 0
