"""How much questions give away with no video: the official ones, and ones generated from the same timelines.

    python benchmarks/amb_blind.py AMB [DATA] [--actions EPIC_100_validation.csv]

A tie counts as its share of a right answer, so there is no luck in the figures.
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np
from accuracy import print_table
from amb_footage import real_truths

from firsthand.base.spans import grouped
from firsthand.evaluation.amb.answering.blind import blind
from firsthand.evaluation.amb.answering.oracle import spans_in_answers
from firsthand.evaluation.amb.generating.benchmark import questions_about
from firsthand.evaluation.amb.generating.epic_actions import read_action_spans
from firsthand.evaluation.amb.ground_truth import EITHER, BoxedFrame, GroundTruth
from firsthand.evaluation.amb.questions.files import read_questions
from firsthand.evaluation.amb.questions.question import TEMPLATES, QuestionRecord
from firsthand.evaluation.amb.videos import epic_frame_rate

OPTIONS = 5
SEEDS = 10  # of the test footage, where one seed makes too few Q1 to tell 5 points from luck


def whole_seconds(intervals):
    return {second for start, end in intervals for second in range(int(start), int(end) + 1)}


def iou(first, second):
    return len(first & second) / len(first | second)


def time_features(intervals):
    lengths = np.diff(intervals)
    return [*intervals[0], *intervals[-1], len(intervals), np.mean(intervals), lengths.max(), lengths.min()]


def crop_features(things):
    areas = [(x1 - x0) * (y1 - y0) for thing in things for _, (x0, y0, x1, y1) in thing.crops]
    return [len(areas), np.mean(areas)]


def features(question):
    """Return [options, features]. A rule picks the option with the most, or the least, of one feature."""
    if question.times:
        contents = [whole_seconds(intervals) for intervals in question.times]
        option_features = [time_features(intervals) for intervals in question.times]
    elif question.template == "Q1":
        contents = [set(combinations(option, 2)) for option in question.options]
        option_features = [crop_features(option[:1]) for option in question.options]
    else:
        contents = [set(option) for option in question.options]
        option_features = [crop_features(option) for option in question.options]
    likeness = np.array([[iou(content, other) for other in contents if other is not content] for content in contents])
    sizes = [len(content) for content in contents]
    common = [range(OPTIONS), blind(question), sizes, likeness.mean(1), likeness.max(1), likeness.min(1)]
    return np.column_stack([option_features, *common])


def accuracy(scores, correct):
    """Return the percentage of right answers, from scores [questions, options]."""
    best = np.isclose(scores, scores.max(1, keepdims=True), rtol=0, atol=1e-9)
    return 100 * np.mean(best[np.arange(len(best)), correct] / best.sum(1))


def fitted_scores(values, correct, videos):
    """Fit a softmax over each feature's value and rank on half of the videos, and score the other half with it."""
    ranks = (values[:, :, None] > values[:, None]).sum(2)
    scaled = (values - values.mean(1, keepdims=True)) / (values.std(1, keepdims=True) + 1e-9)
    inputs = np.concatenate([scaled, *(ranks == rank for rank in range(OPTIONS))], 2)
    scores = np.zeros(values.shape[:2])
    in_first_half = np.unique(videos, return_inverse=True)[1] % 2 == 0
    for is_training in (in_first_half, ~in_first_half):
        weights = np.zeros(inputs.shape[2])
        training_inputs = inputs[is_training]
        targets = np.eye(OPTIONS)[correct[is_training]]
        for _ in range(200):
            odds = np.exp(training_inputs @ weights)
            errors = targets - odds / odds.sum(1, keepdims=True)
            weights += 0.3 * np.tensordot(errors, training_inputs) / len(training_inputs)
        scores[~is_training] = inputs[~is_training] @ weights
    return scores


def pooled_votes(entries):
    """Score each option by how often its pairs recur in the video's other questions. This is not wholly blind."""

    def pairs(entry, option):
        if entry.question.template == "Q1":
            return [(entry.video, pair) for pair in combinations(option, 2)]
        return [(entry.video, frozenset([entry.question.subject, thing])) for thing in option]

    votes = Counter(pair for entry in entries for option in entry.question.options for pair in pairs(entry, option))
    return {
        entry: [sum(votes[pair] for pair in pairs(entry, option)) for option in entry.question.options]
        for entry in entries
    }


def audit_template(entries, votes):
    values = np.array([features(entry.question) for entry in entries])
    correct = np.array([entry.correct for entry in entries])
    rules = [sign * values[..., index] for index in range(values.shape[2]) for sign in (1, -1)]
    fitted = fitted_scores(values, correct, [entry.video for entry in entries])
    pooled = np.array([votes[entry] for entry in entries])
    return {
        "questions": len(entries),
        "best single rule": f"{max(accuracy(rule, correct) for rule in rules):.1f}",
        "fitted rule": f"{accuracy(fitted, correct):.1f}",
        "pooled": f"{accuracy(pooled, correct):.1f}" if pooled.size else None,
    }


def audit(*benchmarks):
    """Return a table with a row for each kind of rule, and a column for each template."""
    votes = {}
    for entries in benchmarks:
        votes |= pooled_votes(entries)
    table = defaultdict(lambda: dict.fromkeys(TEMPLATES))
    for template, entries in grouped(votes, lambda entry: entry.question.template).items():
        for name, figure in audit_template(entries, votes).items():
            table[name][template] = figure
    return table


def official_truth(video, entries):
    """The files name no hands, so all is taken for the right hand's doing."""
    objects = {entry.question.subject for entry in entries if entry.question.template == "Q7"}
    rate = epic_frame_rate(video)
    views = [
        BoxedFrame((frame - 1) / rate, [("right", name, box)], [])
        for name, crops in sorted(objects)
        for frame, box in crops
    ]
    spans = [span._replace(track=span.track.replace(EITHER, "right")) for span in spans_in_answers(entries)]
    return GroundTruth(video, None, spans, views)


def generated(truths, seed):
    asked = ((truth.name, *question) for truth in truths for question in questions_about(truth, 60, seed))
    return [QuestionRecord(f"{seed}-{number}", *fields) for number, fields in enumerate(asked)]


def seconds_by_object(spans):
    seconds = defaultdict(set)
    for span in spans:
        if span.track != "place":
            seconds[span.label] |= whole_seconds([(span.start_s, span.end_s)])
    return seconds


def derived_timelines(actions, truths):
    """Compare the timelines derived from EPIC's actions with the official ones, by whole seconds."""
    derived_spans = read_action_spans(actions)
    truths = [truth for truth in truths if truth.name in derived_spans]
    official_count = 0
    ious = []
    for truth in truths:
        derived = seconds_by_object(derived_spans[truth.name])
        official = seconds_by_object(truth.spans)
        official_count += len(official)
        ious += [iou(derived[name], seconds) for name, seconds in official.items() if name in derived]
    return {
        "videos": len(truths),
        "official objects": official_count,
        "also derived": len(ious),
        "mean IoU": float(np.mean(ious)),
        "median IoU": float(np.median(ious)),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("amb", type=Path)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--actions", type=Path)
    arguments = parser.parse_args()
    official = read_questions(arguments.amb)[0]
    by_video = grouped(official, lambda entry: entry.video)
    truths = [official_truth(video, entries) for video, entries in by_video.items()]
    if arguments.actions:
        print_table("Paired actions", {"derived": derived_timelines(arguments.actions, truths)})
    print_table("Official", audit(official))
    print_table("Generated from the official timelines", audit(generated(truths, 0)))
    with tempfile.TemporaryDirectory() as folder:
        truths = real_truths(arguments.data, "test", Path(folder))
    print_table("Generated from the test footage", audit(*(generated(truths, seed) for seed in range(SEEDS))))


if __name__ == "__main__":
    main()
