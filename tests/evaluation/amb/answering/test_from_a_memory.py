import pytest

from firsthand.evaluation.amb.answering.nearest_match import NearestMatch
from firsthand.evaluation.amb.answering.weighted_vote import WeightedVote
from firsthand.evaluation.amb.generating.benchmark import questions_about
from firsthand.evaluation.amb.ground_truth import TrueSpan, perfect_lookup
from firsthand.evaluation.amb.questions.question import AmbQuestion


def answerer(rules, spans):
    """A thing is like the objects whose labels start with its name, and a little more like the first of them."""
    lookup, ids = perfect_lookup(spans)

    def similarity(thing, kind):
        name = getattr(thing, "name", thing)
        return {id: 0.9 - id / 1e4 if label.split("/")[0] == name else 0.2 for label, id in ids[kind].items()}

    return rules(lookup, similarity)


def share_right(answer, asked):
    scores = [(list(answer(question)), correct) for question, correct in asked]
    return sum(
        (option_scores[correct] == max(option_scores)) / option_scores.count(max(option_scores))
        for option_scores, correct in scores
    ) / len(scores)


@pytest.mark.parametrize("rules", [NearestMatch, WeightedVote])
@pytest.mark.parametrize("template", [f"Q{number}" for number in range(1, 9)])
def test_a_perfect_memory_answers_each_template(truth_of, rules, template):
    truth = truth_of(2)
    asked = [
        (question, correct) for question, correct in questions_about(truth, 30, 0) if question.template == template
    ]
    assert share_right(answerer(rules, truth.spans), asked) >= 0.95


def test_the_weighted_vote_sees_through_objects_that_the_memory_split(truth_of):
    truth = truth_of(3)
    pieces = [span._replace(label=f"{span.label}/{number}") for number, span in enumerate(truth.spans)]
    asked = list(questions_about(truth, 30, 0))
    nearest, vote = (share_right(answerer(rules, pieces), asked) for rules in (NearestMatch, WeightedVote))
    assert vote > 0.9 and vote > nearest + 0.1


@pytest.mark.parametrize("rules", [NearestMatch, WeightedVote])
def test_an_empty_memory_prefers_no_option(truth_of, rules):
    answer = answerer(rules, [])
    assert all(len(set(answer(question))) == 1 for question, _ in questions_about(truth_of(2), 30, 0))


def test_the_papers_rule_has_no_answer_for_a_subject_that_is_like_nothing():
    answer = answerer(NearestMatch, [TrueSpan("left", 0, 2, "mug"), TrueSpan("left", 3, 5, "pan")])
    text = "What did I use with the left hand after [VQ] at time 00:00?"
    options = tuple(zip(["pan", *"abcd"]))
    assert list(answer(AmbQuestion("Q2", text, "mug", options))) == pytest.approx([0.9, 0.2, 0.2, 0.2, 0.2], abs=0.01)
    assert set(answer(AmbQuestion("Q2", text, "kettle", options))) == {0}
