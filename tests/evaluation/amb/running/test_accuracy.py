import pytest

from firsthand.evaluation.amb.running.accuracy import GradedAnswer, accuracy_report


def test_the_report_groups_and_its_interval_widens_where_videos_disagree():
    mixed = [
        GradedAnswer("Q7", f"video {number // 10}", 100 * (number // 10), number % 2 == 0, number < 20)
        for number in range(100)
    ]
    scores = accuracy_report(mixed, [])
    assert scores["Q7"] == scores["levels"]["grounding"] == scores["all"]
    assert scores["all"] == {
        "questions": 100,
        "accuracy": 50,
        "interval": pytest.approx([40.38, 59.62], abs=0.01),
        "blind": 20,
    }
    assert {name: group["questions"] for name, group in scores["lengths"].items()} == {
        "short": 20,
        "medium": 40,
        "long": 40,
    }
    split = [answer._replace(right=number < 50) for number, answer in enumerate(mixed)]
    assert accuracy_report(split, [])["all"]["interval"][0] < 25
