"""Fits the model of an interaction's confidence on the training timelines, and checks it on the development ones.

    python benchmarks/confidence.py DATA [--cache DIR]

Copy the weights that it prints into `src/firsthand/fold/confidence.py` when the heads or the fold change.
One model serves every method, rate and detector, so the footage is folded in each of these ways.
"""

import argparse
import tempfile
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from accuracy import print_table, timelines
from scipy.optimize import minimize
from scipy.special import expit
from timeline_figures import CONFIDENT, RIGHT_IOU

import firsthand
from firsthand.base.observation import SURE_HAND, SURE_OBJECT
from firsthand.base.records import DOUBTFUL_BELOW
from firsthand.base.spans import grouped, length_s, overlap_s, temporal_iou
from firsthand.evaluation.memory import true_spans
from firsthand.evaluation.timeline import UNSURE
from firsthand.fold.confidence import Cues, confidence_of
from firsthand.fold.settings import PAPER, Settings
from firsthand.indexing.folding import RecordingFold
from firsthand.store.filing import SpanFiler
from firsthand.store.kinds import OBJECTS
from firsthand.store.reader import reading
from firsthand.store.spans import span_by_id
from firsthand.store.writer import writing

PENALTY = 1.0  # on the squared weights of the standardised cues
BANDS = ((0, DOUBTFUL_BELOW), (DOUBTFUL_BELOW, 0.75), (0.75, CONFIDENT), (CONFIDENT, 1))


class Variant(NamedTuple):
    """One way to fold the footage, and how much its interactions count in the fit."""

    settings: Settings
    change: Callable  # of a recording's observations
    weight: float


class Example(NamedTuple):
    variant: str
    cues: Cues
    is_right: bool


def without_scores(observations):
    """Return the observations as from a detector that lists only what it believes, and gives no scores."""
    changed = []
    for observation in observations:
        hands = [replace(hand, score=1.0) for hand in observation.hands if hand.score >= SURE_HAND]
        held = [thing for thing in observation.candidates if thing.hand and thing.score >= SURE_OBJECT]
        tracked = [thing for thing in observation.candidates if not thing.hand]
        candidates = [replace(thing, score=1.0) for thing in held] + tracked
        changed.append(replace(observation, hands=tuple(hands), candidates=tuple(candidates)))
    return changed


VARIANTS = {
    "default": Variant(Settings(), list, 0.3),
    "every second sample": Variant(Settings(), lambda observations: observations[::2], 0.3),
    "online": Variant(Settings(hindsight=False), list, 0.15),
    "no scores": Variant(Settings(), without_scores, 0.15),
    "paper": Variant(PAPER, list, 0.1),
}


def folded_cues(memory, variant):
    """Return each interaction that a variant finds in a memory's observations, with its cues."""
    with (
        tempfile.TemporaryDirectory() as folder,
        writing(Path(folder, "scratch.firsthand"), create=True) as writer,
        reading(memory.path) as reader,
    ):
        writer.set_meta("settings", asdict(variant.settings))
        filer = SpanFiler(writer)
        for recording in reader.recordings():
            fold = RecordingFold.begin(writer, writer.add_recording(), filer)
            fold.add(variant.change(list(reader.observations(recording.id))))
            fold.finish(recording.duration_s)
        return [
            (hold, writer.cues(hold, span_by_id(writer, OBJECTS, hold.id).feature, variant.settings))
            for hold in writer.interactions()
        ]


def examples_of(memory, table):
    """Return the interactions of all variants, apart from those that lie mostly where the labels are unsure."""
    with reading(memory.path) as reader:
        truth = grouped(true_spans(reader, table), lambda span: span.lane)
    examples = []
    for name, variant in VARIANTS.items():
        for hold, cues in folded_cues(memory, variant):
            lane = truth[hold.recording, hold.hand]
            unsure_s = sum(overlap_s(hold, span) for span in lane if span.label == UNSURE)
            is_right = any(temporal_iou(hold, span) >= RIGHT_IOU for span in lane if span.label != UNSURE)
            if unsure_s <= length_s(hold) / 2:
                examples.append(Example(name, cues, is_right))
    return examples


def fit(examples):
    """Return the weights and the bias of a penalised logistic regression, to two decimals."""
    cues = np.array([example.cues for example in examples])
    is_right = np.array([example.is_right for example in examples])
    importance = np.array([VARIANTS[example.variant].weight for example in examples])
    standardised = (cues - cues.mean(axis=0)) / cues.std(axis=0)

    def loss(parameters):
        probabilities = expit(standardised @ parameters[1:] + parameters[0])
        surprises = -np.log(np.where(is_right, probabilities, 1 - probabilities))
        return importance @ surprises + PENALTY / 2 * parameters[1:] @ parameters[1:]

    parameters = minimize(loss, np.zeros(1 + len(Cues._fields))).x
    weights = parameters[1:] / cues.std(axis=0)
    bias = parameters[0] - weights @ cues.mean(axis=0)
    return Cues(*weights.round(2).tolist()), round(float(bias), 2)


def calibration(examples, weights, bias):
    """Return, for each variant, how many interactions are right in each band of confidence."""
    rows = {}
    for name, own in grouped(examples, lambda example: example.variant).items():
        confidences = np.array([confidence_of(example.cues, weights, bias) for example in own])
        is_right = np.array([example.is_right for example in own])
        rows[name] = {"mean confidence": float(confidences.mean()), "right": float(is_right.mean())}
        for low, high in BANDS:
            in_band = (low <= confidences) & (confidences < high)
            rows[name][f"{low} to {high}"] = f"{is_right[in_band].sum()} of {in_band.sum()}"
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--cache", type=Path, default=Path("build/accuracy"), help="delete it when perception changes")
    arguments = parser.parse_args()
    detector = firsthand.Detector()
    folder = arguments.cache / detector.features_id
    folder.mkdir(parents=True, exist_ok=True)

    examples = {}
    for split in ("train", "dev"):
        memory, tables = timelines(arguments.data, split, folder, detector, sample_hz=4)
        examples[split] = examples_of(memory, tables["all"])
    weights, bias = fit(examples["train"])
    print(f"WEIGHTS = {weights}\nBIAS = {bias}")
    for split, own in examples.items():
        print_table(split, calibration(own, weights, bias))


if __name__ == "__main__":
    main()
