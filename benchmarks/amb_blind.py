"""How much questions give away with no video: the official ones, and ones generated from the same timelines.

    python benchmarks/amb_blind.py AMB [DATA] [--actions EPIC_100_validation.csv]

A tie counts as its share of a right answer, so there is no luck in the figures.
"""

import argparse
import tempfile
from collections import Counter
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

SEEDS = 10  # of the test footage, where one seed makes too few Q1 to tell 5 points from luck


def features(question):
    """[options, features]. A rule picks the option with the most, or the least, of one feature."""
    if question.times:
        sets = [{second for start, end in one for second in range(int(start), int(end) + 1)} for one in question.times]
        own = [
            [*one[0], *one[-1], len(one), np.mean(one), np.diff(one).max(), np.diff(one).min()]
            for one in question.times
        ]
    else:
        in_order = question.template == "Q1"
        sets = [set(combinations(one, 2) if in_order else one) for one in question.options]
        crops = [[crop for thing in (one[:1] if in_order else one) for crop in thing.crops] for one in question.options]
        own = [[len(one), np.mean([(x1 - x0) * (y1 - y0) for _, (x0, y0, x1, y1) in one])] for one in crops]
    likeness = np.array([[len(a & b) / len(a | b) for b in sets if b is not a] for a in sets])
    shared = [range(5), blind(question), list(map(len, sets)), likeness.mean(1), likeness.max(1), likeness.min(1)]
    return np.column_stack([own, *shared])


def accuracy(scores, correct):
    best = np.isclose(scores, scores.max(1, keepdims=True), rtol=0, atol=1e-9)
    return 100 * np.mean(best[np.arange(len(best)), correct] / best.sum(1))


def fitted(values, correct, videos):
    """A softmax over each feature's value and rank, trained on half of the videos and scored on the others."""
    ranks = (values[:, :, None] > values[:, None]).sum(2)
    scaled = (values - values.mean(1, keepdims=True)) / (values.std(1, keepdims=True) + 1e-9)
    inputs, scores = np.concatenate([scaled, *(ranks == rank for rank in range(5))], 2), np.zeros(values.shape[:2])
    half = np.unique(videos, return_inverse=True)[1] % 2 == 0
    for train in (half, ~half):
        weights, seen, wanted = np.zeros(inputs.shape[2]), inputs[train], np.eye(5)[correct[train]]
        for _ in range(200):
            chances = np.exp(seen @ weights)
            weights += 0.3 * np.tensordot(wanted - chances / chances.sum(1, keepdims=True), seen) / len(seen)
        scores[~train] = inputs[~train] @ weights
    return scores


def pooled(entries):
    """Not blind in the same sense: it reads a video's other questions, and votes for the pairs that recur."""

    def pairs(question, option):
        if question.template == "Q1":
            return list(combinations(option, 2))
        return [frozenset([question.subject, one]) for one in option]

    votes = Counter(
        (one.video, pair) for one in entries for option in one.question.options for pair in pairs(one.question, option)
    )
    return {
        one: [sum(votes[one.video, pair] for pair in pairs(one.question, option)) for option in one.question.options]
        for one in entries
    }


def audit(*benchmarks):
    columns, votes = {}, {entry: own for one in benchmarks for entry, own in pooled(one).items()}
    for template, own in grouped(votes, lambda one: one.question.template).items():
        values, correct = np.array([features(one.question) for one in own]), np.array([one.correct for one in own])
        rules = [sign * values[..., index] for index in range(values.shape[2]) for sign in (1, -1)]
        columns[template] = {
            "questions": len(own),
            "best single rule": f"{max(accuracy(one, correct) for one in rules):.1f}",
            "fitted rule": f"{accuracy(fitted(values, correct, [one.video for one in own]), correct):.1f}",
            "pooled": f"{accuracy(np.array([votes[one] for one in own]), correct):.1f}" if votes[own[0]] else None,
        }
    return {name: {one: columns.get(one, {}).get(name) for one in TEMPLATES} for name in columns[template]}


def official_truth(video, entries):
    """The files name no hands, so all is taken for the right hand's doing."""
    objects = {one.question.subject for one in entries if one.question.template == "Q7"}
    rate = epic_frame_rate(video)
    views = [
        BoxedFrame((frame - 1) / rate, [("right", name, box)], [])
        for name, own in sorted(objects)
        for frame, box in own
    ]
    spans = [one._replace(track=one.track.replace(EITHER, "right")) for one in spans_in_answers(entries)]
    return GroundTruth(video, None, spans, views)


def generated(truths, seed):
    asked = ((one.name, *question) for one in truths for question in questions_about(one, 60, seed))
    return [QuestionRecord(f"{seed}-{number}", *one) for number, one in enumerate(asked)]


def derived_timelines(actions, truths):
    """Against the official timeline of each object that both have, by whole seconds."""

    def seconds(spans):
        by_label = grouped((one for one in spans if one.track != "place"), lambda one: one.label)
        return {
            name: {t for one in own for t in range(int(one.start_s), int(one.end_s) + 1)}
            for name, own in by_label.items()
        }

    derived = read_action_spans(actions)
    both = [(seconds(derived[one.name]), seconds(one.spans)) for one in truths if one.name in derived]
    ious = [
        len(ours[name] & own) / len(ours[name] | own)
        for ours, true in both
        for name, own in true.items()
        if name in ours
    ]
    counts = {"videos": len(both), "official objects": sum(len(true) for _, true in both), "also derived": len(ious)}
    return counts | {"mean IoU": float(np.mean(ious)), "median IoU": float(np.median(ious))}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("amb", type=Path)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--actions", type=Path)
    arguments = parser.parse_args()
    official = read_questions(arguments.amb)[0]
    truths = [official_truth(*one) for one in grouped(official, lambda one: one.video).items()]
    if arguments.actions:
        print_table("Paired actions", {"derived": derived_timelines(arguments.actions, truths)})
    print_table("Official", audit(official))
    print_table("Generated from the official timelines", audit(generated(truths, 0)))
    with tempfile.TemporaryDirectory() as folder:
        truths = real_truths(arguments.data, "test", Path(folder))
    print_table("Generated from the test footage", audit(*(generated(truths, seed) for seed in range(SEEDS))))


if __name__ == "__main__":
    main()
