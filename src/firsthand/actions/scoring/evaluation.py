"""Scoring a model on labelled videos, beside a trivial baseline."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from firsthand.actions.aggregates.snippets import Windows
from firsthand.actions.class_probabilities import ClassProbabilities, completed
from firsthand.actions.data.dataset import MOST_CLASSES, UNLABELLED, Dataset, Segment, Video, segments_of
from firsthand.actions.data.windows import (
    OBSERVED_PERCENT,
    PREDICTED_PERCENT,
    background_classes,
    dense_cell,
    last_labels,
    next_cuts,
    segment_windows,
)
from firsthand.actions.model import Model
from firsthand.actions.scoring import metrics
from firsthand.actions.segmenter.grammar import transitions
from firsthand.base.errors import InputError

UNKNOWN = (MOST_CLASSES, MOST_CLASSES)  # the verb and noun of a class that has none


@dataclass(frozen=True)
class Evaluation:
    figures: dict[str, Any]  # in percent, with the same keys under "baseline"
    timelines: dict[str, list[Segment]]  # what was predicted for each video; for dense, the future after 30%


def evaluate(model: Model, data: Dataset) -> Evaluation:
    """Score `model` by its task's protocol. A class that it was not trained on counts as missed."""
    data = in_model_terms(data, model)
    videos = [video for video in data.videos if video.labelled]
    if not videos:
        raise InputError("no video has a labelled segment to score")
    classes = list(dict.fromkeys([*model.classes, *data.classes]))
    score = {"segment": _segmentation, "dense": _dense}.get(model.settings.task, _classification)
    result = score(model, replace(data, videos=videos), classes)
    trained_on = len({video.name for video in videos} & set(model.card.trained_on))
    counts = {"task": model.settings.task, "videos": len(videos), "videos_trained_on": trained_on}
    return replace(result, figures=counts | result.figures)


def in_model_terms(data: Dataset, model: Model) -> Dataset:
    """EPIC's tables spell an action's name in several ways. Its verb and noun say which class it is."""
    known = {tuple(pair): name for name, pair in zip(model.classes, model.card.verbs_and_nouns, strict=False)}
    if not known or not data.verbs_and_nouns or tuple(data.classes) == tuple(model.classes):
        return data
    names = {name: known.get(pair, f"verb {pair[0]}, noun {pair[1]}") for name, pair in data.verbs_and_nouns.items()}
    pairs = {names[name]: pair for name, pair in data.verbs_and_nouns.items()}
    videos = [
        replace(video, segments=[replace(one, label=names.get(str(one.label))) for one in video.segments])
        for video in data.videos
    ]
    return Dataset(videos, list(pairs), pairs, data.subsets)


def asked_segments(model: Model, videos: Sequence[Video]) -> tuple[Windows, list[Segment]]:
    return next_cuts(videos, model.settings.gap_s) if model.settings.anticipates else segment_windows(videos)


def _classification(model: Model, data: Dataset, classes: list[str]) -> Evaluation:
    windows, segments = asked_segments(model, data.videos)
    known = np.flatnonzero([one.label is not None for one in segments])
    windows, segments = windows[known], [segments[one] for one in known]
    if not segments:
        raise InputError("no labelled segment has anything before it to anticipate it from")
    numbers = {name: number for number, name in enumerate(classes)}
    truth = {"action": np.array([numbers[str(one.label)] for one in segments])}
    if model.card.parts:
        pairs = dict(zip(model.classes, model.card.verbs_and_nouns, strict=True)) | dict(data.verbs_and_nouns)
        truth |= zip(
            model.card.parts, np.array([pairs.get(str(one.label), UNKNOWN) for one in segments]).T, strict=True
        )
    subsets = {name: np.array([one.id in ids for one in segments]) for name, ids in data.subsets.items()}
    scores, counts = model.scores(data.videos, windows), model.statistics["class_counts"]
    if model.settings.anticipates:
        follows = transitions(model.statistics["bigrams"], len(model.classes))
        last = last_labels(data.videos, windows, classes)
        name, trivial = "bigram of the true labels", follows[last.clip(max=len(model.classes))]
    else:
        name, trivial = "most frequent class", np.tile(counts.astype(np.float32), (len(windows), 1))
    baseline = _ranked(completed({"action": trivial}, model.card, counts), truth, subsets)
    timelines: dict[str, list[Segment]] = {video.name: [] for video in data.videos}
    for video, one, best in zip(windows.video, segments, scores["action"].argmax(1), strict=True):
        timelines[data.videos[video].name].append(replace(one, label=model.classes[best]))
    figures = {"segments": len(segments), **_ranked(scores, truth, subsets), "baseline": {"name": name, **baseline}}
    return Evaluation(figures, timelines)


def _ranked(scores: ClassProbabilities, truth: dict[str, np.ndarray], subsets: dict[str, np.ndarray]) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for part, labels in truth.items():
        first, five = (metrics.in_top(scores[part], labels, count) for count in (1, 5))
        figures[part] = {
            "accuracy": metrics.percent(first),
            "class_mean": metrics.class_mean(first, labels),
            "top5": metrics.percent(five),
            "top5_recall": metrics.class_mean(five, labels),
        }
        for name, chosen in subsets.items():
            subset, _, only = name.partition(":")  # "tail:verb" counts for verbs alone
            if only in ("", part) and chosen.any():
                figures[part][f"top5_recall_{subset}"] = metrics.class_mean(five[chosen], labels[chosen])
    return figures.pop("action") | figures


def _dense(model: Model, data: Dataset, classes: list[str]) -> Evaluation:
    videos = data.videos
    truths = [video.frame_labels(classes) for video in videos]
    cells: dict[str, dict[str, float]] = {"model": {}, "baseline": {}}
    for observed in OBSERVED_PERCENT:
        first, last = np.array([dense_cell(one.frames, observed, max(PREDICTED_PERCENT)) for one in videos]).T
        cuts, frames = Windows(np.arange(len(videos)), first, first), np.array([one.frames for one in videos])
        futures = model.futures(videos, cuts, last - first, frames - first)
        repeated = list(map(np.full, last - first, last_labels(videos, cuts, classes)))
        for predicted, (name, guesses) in itertools.product(
            PREDICTED_PERCENT, zip(cells, (futures, repeated), strict=True)
        ):
            scored = [one[slice(*dense_cell(len(one), observed, predicted))] for one in truths]
            truth = np.concatenate(scored)
            hits = np.concatenate([guess[: len(one)] for guess, one in zip(guesses, scored, strict=True)]) == truth
            known = truth != UNLABELLED
            if known.any():
                cells[name][f"obs{observed}_pred{predicted}"] = metrics.class_mean(hits[known], truth[known])
    if not cells["model"]:
        raise InputError("nothing is labelled from 20% to 80% of the videos, where a dense forecast is scored")
    ours, baseline = ({"cells": one, "mean": float(np.mean(list(one.values())))} for one in cells.values())
    length_given = model.settings.length_given and (model.settings.decoder == "direct" or model.settings.simulation)
    return Evaluation(
        ours | {"length_given": length_given, "baseline": {"name": "repeat the last true label", **baseline}},
        {
            one.name: segments_of(future, classes, one.fps, cut)
            for one, future, cut in zip(videos, futures, first, strict=True)
        },
    )


def _segmentation(model: Model, data: Dataset, classes: list[str]) -> Evaluation:
    timelines = {video.name: model.segment(video) for video in data.videos}
    truths = [video.frame_labels(classes) for video in data.videos]
    guesses = [replace(video, segments=timelines[video.name]).frame_labels(classes) for video in data.videos]
    background = background_classes(classes)
    commonest = model.statistics["class_counts"].argmax()
    baseline = metrics.segmentation_scores([(np.full_like(one, commonest), one) for one in truths], background)
    figures = metrics.segmentation_scores(list(zip(guesses, truths, strict=True)), background)
    return Evaluation(figures | {"baseline": {"name": "most frequent class", **baseline}}, timelines)
