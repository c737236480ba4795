import json
from collections import Counter
from itertools import combinations, permutations

import pytest

from firsthand.base.errors import InputError
from firsthand.base.spans import grouped
from firsthand.evaluation.amb.generating.benchmark import questions_about
from firsthand.evaluation.amb.generating.crops import choose_crops
from firsthand.evaluation.amb.generating.epic_actions import read_action_spans
from firsthand.evaluation.amb.generating.sources import labelled_truths
from firsthand.evaluation.amb.ground_truth import TrueSpan, Truth, View
from firsthand.evaluation.amb.questions.files import read_questions
from firsthand.evaluation.amb.questions.question import TEMPLATES
from firsthand.store.kinds import OBJECTS, PLACES

ACTIONS = "video_id,start_timestamp,stop_timestamp,verb_class,noun\n"


def holds(question, index, spans):
    """Whether an option is right, worked out from the spans without the product's query code."""
    own = [one for one in spans if question.subject and one.label == question.subject.name]
    names = [one.name for one in question.options[index]] if question.options else []
    if question.template == "Q1":
        rest = iter(sorted((one for one in spans if one.track != "place"), key=lambda one: one.start_s))
        return all(any(one.label == name for one in rest) for name in names)
    if question.template in ("Q2", "Q3"):
        lane = [one for one in spans if one.track == question.hand]
        at = next(at for at, one in enumerate(lane) if one in own and one.end_s > question.time_s)
        beyond = lane[at:] if question.template == "Q2" else lane[at::-1]
        return names == [next(one.label for one in beyond if one not in own)]
    if question.template == "Q4":
        time_s = (
            max(one.end_s for one in own) - 0.1 if question.asks_where_left else min(one.start_s for one in own) + 0.1
        )
        places = (one for one in spans if one.track == "place")
        return names == [min(places, key=lambda one: max(one.start_s - time_s, time_s - one.end_s)).label]
    if question.template in ("Q5", "Q6"):
        met = {a.label for a in spans for b in own if a.start_s < b.end_s and b.start_s < a.end_s}
        return set(names) <= met
    seconds = {second for one in own for second in range(int(one.start_s), int(one.end_s) + 1)}
    return seconds == {second for start, end in question.times[index] for second in range(start, end + 1)}


@pytest.mark.parametrize("seed", range(8))
def test_exactly_the_marked_option_is_right(truth_of, seed):
    truth = truth_of(seed)
    asked = list(questions_about(truth, 30, seed))
    assert len({question.template for question, _ in asked}) >= 6
    for question, correct in asked:
        assert [index for index in range(5) if holds(question, index, truth.spans)] == [correct], question
        assert not any(question.subject in option for option in question.options)
    assert len(set(asked)) == len(asked)


@pytest.mark.parametrize("seed", range(8))
def test_the_options_alone_say_nothing(truth_of, seed):
    by_options = grouped(questions_about(truth_of(seed), 30, seed), lambda one: (one[0].options, one[0].times))
    for (options, _), asked in by_options.items():
        if asked[0][0].template == "Q1":
            # Seen from any of the five orders, the others are the same rearrangements.
            assert len({frozenset(tuple(map(own.index, other)) for other in options) for own in options}) == 1
        else:
            assert Counter(correct for _, correct in asked) == dict.fromkeys(range(5), len(asked) // 5)


def test_wrong_answers_are_used_nearer_in_time_than_any_object(truth_of):
    truth = truth_of(1, 400)
    near = [
        any(one.label == option[0].name and abs(one.start_s - question.time_s) < 20 for one in truth.spans)
        for question, correct in questions_about(truth, 30, 0)
        if question.template == "Q2"
        for index, option in enumerate(question.options)
        if index != correct
    ]
    anything = [
        any(one.label == f"thing {number}" and abs(one.start_s - time_s) < 20 for one in truth.spans)
        for number in range(14)
        for time_s in range(0, 400, 7)
    ]
    assert sum(near) / len(near) > sum(anything) / len(anything) + 0.1


def test_crops_are_the_least_hidden_and_lie_apart():
    mug, hand = (0.0, 0.0, 0.4, 0.4), (0.2, 0.0, 0.6, 0.4)
    covered = {0.0: [hand], 1.0: [], 1.2: [], 2.0: [], 3.0: [hand, hand], 4.0: []}
    views = [View(at, [("left", "mug", mug)], hands) for at, hands in covered.items()] + [View(5.0, [], [])]
    crops = choose_crops(Truth("a", None, [TrueSpan("place", 0, 6, "sink")], views), 10)
    assert [one.frame for one in crops[OBJECTS]["mug"].crops] == [11, 21, 41]
    frames = [one.frame for one in crops[PLACES]["sink"].crops]
    assert frames[0] == 51 and all(abs(a - b) >= 10 for a, b in combinations(frames, 2))


def test_the_command_writes_all_eight_templates_and_the_seed_decides(labelled, tmp_path, run):
    labels = "--timeline", labelled / "timeline.csv", "--boxes", labelled / "boxes.jsonl", "--json"
    video = labelled / "videos/P01/videos/P01_01.MP4"
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        counts = json.loads(run("evaluate", "make-amb", video, "-o", tmp_path / name, "--seed", seed, *labels).stdout)
    a, b, c = (read_questions(tmp_path / name) for name in "abc")
    assert a == b != c
    assert Counter(one.question.template for one in c[0]) == counts and list(counts) == list(TEMPLATES)
    report = json.loads(run("evaluate", "amb", tmp_path / "c", "--method", "oracle", "--json").stdout)
    assert report["all"]["accuracy"] > 97
    assert {report[one]["blind"] for one in list(TEMPLATES)[1:]} == {20}


def test_other_peoples_questions_are_not_overwritten(labelled, like_official, run):
    before = (like_official / "Q2.json").read_bytes() + b"\n"
    (like_official / "Q2.json").write_bytes(before)
    labels = "--timeline", labelled / "timeline.csv", "--boxes", labelled / "boxes.jsonl"
    command = "evaluate", "make-amb", labelled / "videos/P01/videos/P01_01.MP4", "-o", like_official, *labels
    result = run(*command)
    assert result.exit_code == 1 and "--overwrite" in result.stderr
    assert (like_official / "Q2.json").read_bytes() == before
    assert run(*command, "--overwrite").exit_code == 0
    assert (like_official / "Q2.json").read_bytes() != before


def test_paired_actions_give_whole_uses(tmp_path):
    rows = ["1,2,0,knife", "4,5,7,knife", "8,9,1,knife", "20,21,2,knife", "3,4,3,fridge", "6,7,4,fridge"]
    rows += ["10,11,0,plate", "12,13,0,plate", "15,16,1,plate", "30,31,0,cup"]
    (file := tmp_path / "a.csv").write_text(ACTIONS + "".join(f"P01_01,{row}\n" for row in rows))
    spans = {(one.label, one.start_s, one.end_s) for one in read_action_spans(file)["P01_01"]}
    several = {("?", 10, 11), ("?", 12, 13), ("?", 15, 16)}
    assert spans == {("knife", 1, 9), ("knife", 20, 21), ("fridge", 3, 7), ("cup", 30, 31)} | several
    file.write_text(ACTIONS + "P01_01,00:00:01.5,00:00:02.0,take,knife\n")
    with pytest.raises(InputError, match=r"line 2: .* verb class"):
        read_action_spans(file)


def test_an_action_takes_its_hand_from_a_box_and_no_hand_is_guessed(labelled, tmp_path):
    nouns = [a + b for a, b in permutations("abcd", 2)]
    rows = (f"P01_01,{6 * at},{6 * at + 4},2,{noun}\n" for at, noun in enumerate([*nouns, "unseen", "ab"]))
    (tmp_path / "actions.csv").write_text(ACTIONS + "".join(rows))
    hands = ([{"side": "left", "held": [{"name": noun, "box": [0, 0, 1, 1]}]}] for noun in [*nouns, "?", "ab"])
    lines = (json.dumps({"source": "P01_01", "time_s": 6 * at + 1, "hands": one}) for at, one in enumerate(hands))
    (tmp_path / "boxes.jsonl").write_text("\n".join(lines))
    videos = {"P01_01": [labelled / "videos/P01/videos/P01_01.MP4"]}
    (truth,) = labelled_truths(videos, [tmp_path / "boxes.jsonl"], actions=tmp_path / "actions.csv")
    assert Counter(one.track for one in truth.spans) == {"left": 13, "either": 1}
    after = [one for seed in range(5) for one, _ in questions_about(truth, 4, seed) if one.template == "Q2"]
    assert {one.subject.name for one in after} == set(nouns[:-1])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"source": "P01_01", "time_s": NaN, "hands": []}', "time_s is nan"),
        ('{"source": "P01_01", "time_s": 1}', "no 'hands'"),
        ('{"source": "P01_01", "time_s": 1, "hands": [{"side": "left", "held": [{"box": [5, 5, 60, 30]}]}]}', "0..1"),
    ],
)
def test_a_bad_line_of_boxes_is_named(labelled, tmp_path, run, line, cause):
    (tmp_path / "boxes.jsonl").write_text(f"\n{line}\n")
    labels = "--timeline", labelled / "timeline.csv", "--boxes", tmp_path / "boxes.jsonl"
    result = run("evaluate", "make-amb", labelled / "videos/P01/videos/P01_01.MP4", "-o", tmp_path / "out", *labels)
    assert result.exit_code == 1 and "line 2" in result.stderr and cause in result.stderr
    assert not (tmp_path / "out").exists()
