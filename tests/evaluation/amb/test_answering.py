import pytest

from firsthand.evaluation.amb.answering.nearest_match import Nearest
from firsthand.evaluation.amb.answering.weighted_vote import Soft
from firsthand.evaluation.amb.generating.benchmark import questions_about
from firsthand.evaluation.amb.ground_truth import TrueSpan, recall_of
from firsthand.evaluation.amb.questions.question import Question
from firsthand.evaluation.amb.running.accuracy import Mark, report


def answerer(rules, spans):
    """A thing is like the objects whose labels start with its name, and a little more like the first of them."""
    recall, ids = recall_of(spans)

    def likeness(thing, kind):
        name = getattr(thing, "name", thing)
        return {id: 0.9 - id / 1e4 if label.split("/")[0] == name else 0.2 for label, id in ids[kind].items()}

    return rules(recall, likeness)


def share_right(answer, asked):
    scores = [(list(answer(question)), correct) for question, correct in asked]
    return sum((own[correct] == max(own)) / own.count(max(own)) for own, correct in scores) / len(scores)


@pytest.mark.parametrize("rules", [Nearest, Soft])
@pytest.mark.parametrize("template", [f"Q{number}" for number in range(1, 9)])
def test_a_perfect_memory_answers_each_template(truth_of, rules, template):
    truth = truth_of(2)
    asked = [one for one in questions_about(truth, 30, 0) if one[0].template == template]
    assert share_right(answerer(rules, truth.spans), asked) >= 0.95


def test_soft_matching_sees_through_objects_that_the_memory_split(truth_of):
    truth = truth_of(3)
    pieces = [one._replace(label=f"{one.label}/{number}") for number, one in enumerate(truth.spans)]
    asked = list(questions_about(truth, 30, 0))
    nearest, soft = (share_right(answerer(rules, pieces), asked) for rules in (Nearest, Soft))
    assert soft > 0.9 and soft > nearest + 0.1


@pytest.mark.parametrize("rules", [Nearest, Soft])
def test_an_empty_memory_prefers_no_option(truth_of, rules):
    answer = answerer(rules, [])
    assert all(len(set(answer(question))) == 1 for question, _ in questions_about(truth_of(2), 30, 0))


def test_the_papers_rule_has_no_answer_for_a_subject_that_is_like_nothing():
    answer = answerer(Nearest, [TrueSpan("left", 0, 2, "mug"), TrueSpan("left", 3, 5, "pan")])
    text, options = "What did I use with the left hand after [VQ] at time 00:00?", tuple(zip(["pan", *"abcd"]))
    assert list(answer(Question("Q2", text, "mug", options))) == pytest.approx([0.9, 0.2, 0.2, 0.2, 0.2], abs=0.01)
    assert set(answer(Question("Q2", text, "kettle", options))) == {0}


def test_the_report_groups_and_its_interval_widens_where_videos_disagree():
    mixed = [Mark("Q7", f"video {n // 10}", 100 * (n // 10), n % 2 == 0, n < 20) for n in range(100)]
    scores = report(mixed, [])
    assert scores["Q7"] == scores["levels"]["grounding"] == scores["all"]
    assert scores["all"] == {
        "questions": 100,
        "accuracy": 50,
        "interval": pytest.approx([40.38, 59.62], abs=0.01),
        "blind": 20,
    }
    assert {name: one["questions"] for name, one in scores["lengths"].items()} == {
        "short": 20,
        "medium": 40,
        "long": 40,
    }
    split = [one._replace(right=number < 50) for number, one in enumerate(mixed)]
    assert report(split, [])["all"]["interval"][0] < 25
