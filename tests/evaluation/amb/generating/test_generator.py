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
from firsthand.evaluation.amb.ground_truth import BoxedFrame, GroundTruth, TrueSpan
from firsthand.evaluation.amb.questions.files import read_questions
from firsthand.evaluation.amb.questions.question import TEMPLATES
from firsthand.store.kinds import OBJECTS, PLACES

ACTIONS = "video_id,start_timestamp,stop_timestamp,verb_class,noun\n"


def is_right(question, index, spans):
    """Whether an option is right, worked out from the spans without the product's query code."""
    subject_spans = [span for span in spans if question.subject and span.label == question.subject.name]
    names = [thing.name for thing in question.options[index]] if question.options else []
    if question.template == "Q1":
        rest = iter(sorted((span for span in spans if span.track != "place"), key=lambda span: span.start_s))
        return all(any(span.label == name for span in rest) for name in names)
    if question.template in ("Q2", "Q3"):
        lane = [span for span in spans if span.track == question.hand]
        at = next(at for at, span in enumerate(lane) if span in subject_spans and span.end_s > question.time_s)
        beyond = lane[at:] if question.template == "Q2" else lane[at::-1]
        return names == [next(span.label for span in beyond if span not in subject_spans)]
    if question.template == "Q4":
        time_s = (
            max(span.end_s for span in subject_spans) - 0.1
            if question.asks_where_left
            else min(span.start_s for span in subject_spans) + 0.1
        )
        places = (span for span in spans if span.track == "place")
        return names == [min(places, key=lambda span: max(span.start_s - time_s, time_s - span.end_s)).label]
    if question.template in ("Q5", "Q6"):
        met = {
            span.label
            for span in spans
            for hold in subject_spans
            if span.start_s < hold.end_s and hold.start_s < span.end_s
        }
        return set(names) <= met
    seconds = {second for span in subject_spans for second in range(int(span.start_s), int(span.end_s) + 1)}
    return seconds == {second for start, end in question.times[index] for second in range(start, end + 1)}


@pytest.mark.parametrize("seed", range(8))
def test_exactly_the_marked_option_is_right(truth_of, seed):
    truth = truth_of(seed)
    asked = list(questions_about(truth, 30, seed))
    assert len({question.template for question, _ in asked}) >= 6
    for question, correct in asked:
        assert [index for index in range(5) if is_right(question, index, truth.spans)] == [correct], question
        assert not any(question.subject in option for option in question.options)
    assert len(set(asked)) == len(asked)


@pytest.mark.parametrize("seed", range(8))
def test_the_options_alone_say_nothing(truth_of, seed):
    by_options = grouped(questions_about(truth_of(seed), 30, seed), lambda pair: (pair[0].options, pair[0].times))
    for (options, _), asked in by_options.items():
        if asked[0][0].template == "Q1":
            # Seen from any of the five orders, the others are the same rearrangements.
            assert len({frozenset(tuple(map(order.index, other)) for other in options) for order in options}) == 1
        else:
            assert Counter(correct for _, correct in asked) == dict.fromkeys(range(5), len(asked) // 5)


def test_wrong_answers_are_used_nearer_in_time_than_any_object(truth_of):
    truth = truth_of(1, 400)
    near = [
        any(span.label == option[0].name and abs(span.start_s - question.time_s) < 20 for span in truth.spans)
        for question, correct in questions_about(truth, 30, 0)
        if question.template == "Q2"
        for index, option in enumerate(question.options)
        if index != correct
    ]
    anything = [
        any(span.label == f"thing {number}" and abs(span.start_s - time_s) < 20 for span in truth.spans)
        for number in range(14)
        for time_s in range(0, 400, 7)
    ]
    assert sum(near) / len(near) > sum(anything) / len(anything) + 0.1


def test_crops_are_the_least_hidden_and_lie_apart():
    mug = (0.0, 0.0, 0.4, 0.4)
    hand = (0.2, 0.0, 0.6, 0.4)
    covered = {0.0: [hand], 1.0: [], 1.2: [], 2.0: [], 3.0: [hand, hand], 4.0: []}
    boxed_frames = [BoxedFrame(at, [("left", "mug", mug)], hands) for at, hands in covered.items()] + [
        BoxedFrame(5.0, [], [])
    ]
    crops = choose_crops(GroundTruth("a", None, [TrueSpan("place", 0, 6, "sink")], boxed_frames), 10)
    assert [crop.frame for crop in crops[OBJECTS]["mug"].crops] == [11, 21, 41]
    frames = [crop.frame for crop in crops[PLACES]["sink"].crops]
    assert frames[0] == 51 and all(abs(first - second) >= 10 for first, second in combinations(frames, 2))


def test_the_command_writes_all_eight_templates_and_the_seed_decides(labelled, tmp_path, run):
    labels = "--timeline", labelled / "timeline.csv", "--boxes", labelled / "boxes.jsonl", "--json"
    video = labelled / "videos/P01/videos/P01_01.MP4"
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        counts = json.loads(run("evaluate", "make-amb", video, "-o", tmp_path / name, "--seed", seed, *labels).stdout)
    first, repeated, reseeded = (read_questions(tmp_path / name) for name in "abc")
    assert first == repeated != reseeded
    assert Counter(record.question.template for record in reseeded[0]) == counts and list(counts) == list(TEMPLATES)
    report = json.loads(run("evaluate", "amb", tmp_path / "c", "--method", "oracle", "--json").stdout)
    assert report["all"]["accuracy"] > 97
    assert {report[template]["blind"] for template in list(TEMPLATES)[1:]} == {20}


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
    file = tmp_path / "a.csv"
    file.write_text(ACTIONS + "".join(f"P01_01,{row}\n" for row in rows), "utf-8")
    spans = {(span.label, span.start_s, span.end_s) for span in read_action_spans(file)["P01_01"]}
    several = {("?", 10, 11), ("?", 12, 13), ("?", 15, 16)}
    assert spans == {("knife", 1, 9), ("knife", 20, 21), ("fridge", 3, 7), ("cup", 30, 31)} | several
    file.write_text(ACTIONS + "P01_01,00:00:01.5,00:00:02.0,take,knife\n", "utf-8")
    with pytest.raises(InputError, match=r"line 2: .* verb class"):
        read_action_spans(file)


def test_an_action_takes_its_hand_from_a_box_and_no_hand_is_guessed(labelled, tmp_path):
    nouns = ["".join(letters) for letters in permutations("abcd", 2)]
    rows = (f"P01_01,{6 * at},{6 * at + 4},2,{noun}\n" for at, noun in enumerate([*nouns, "unseen", "ab"]))
    (tmp_path / "actions.csv").write_text(ACTIONS + "".join(rows), "utf-8")
    hands = ([{"side": "left", "held": [{"name": noun, "box": [0, 0, 1, 1]}]}] for noun in [*nouns, "?", "ab"])
    lines = (
        json.dumps({"source": "P01_01", "time_s": 6 * at + 1, "hands": frame_hands})
        for at, frame_hands in enumerate(hands)
    )
    (tmp_path / "boxes.jsonl").write_text("\n".join(lines), "utf-8")
    videos = {"P01_01": [labelled / "videos/P01/videos/P01_01.MP4"]}
    (truth,) = labelled_truths(videos, [tmp_path / "boxes.jsonl"], actions=tmp_path / "actions.csv")
    assert Counter(span.track for span in truth.spans) == {"left": 13, "either": 1}
    after = [
        question for seed in range(5) for question, _ in questions_about(truth, 4, seed) if question.template == "Q2"
    ]
    assert {question.subject.name for question in after} == set(nouns[:-1])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"source": "P01_01", "time_s": NaN, "hands": []}', "time_s is nan"),
        ('{"source": "P01_01", "time_s": 1}', "no 'hands'"),
        ('{"source": "P01_01", "time_s": 1, "hands": [{"side": "left", "held": [{"box": [5, 5, 60, 30]}]}]}', "0..1"),
    ],
)
def test_a_bad_line_of_boxes_is_named(labelled, tmp_path, run, line, cause):
    (tmp_path / "boxes.jsonl").write_text(f"\n{line}\n", "utf-8")
    labels = "--timeline", labelled / "timeline.csv", "--boxes", tmp_path / "boxes.jsonl"
    result = run("evaluate", "make-amb", labelled / "videos/P01/videos/P01_01.MP4", "-o", tmp_path / "out", *labels)
    assert result.exit_code == 1 and "line 2" in result.stderr and cause in result.stderr
    assert not (tmp_path / "out").exists()
