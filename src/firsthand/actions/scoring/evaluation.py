"""Scoring a model on labelled videos, beside a trivial baseline."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from firsthand.actions.bigrams import bigram_prediction, last_labels
from firsthand.actions.class_probabilities import ClassProbabilities, balance_classes
from firsthand.actions.data.dataset import (
    MOST_CLASSES,
    UNLABELLED,
    Dataset,
    Segment,
    background_classes,
    number_names,
    segments_of,
)
from firsthand.actions.data.windows import Windows, segment_windows
from firsthand.actions.model import Model
from firsthand.actions.scoring import metrics
from firsthand.actions.scoring.dense_cells import OBSERVED_PERCENT, PREDICTED_PERCENT, cell_name, cell_span
from firsthand.base.errors import InputError

UNKNOWN_PAIR = (MOST_CLASSES, MOST_CLASSES)  # the verb and noun of a class that has none


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` returns."""

    figures: dict[str, Any]  # in percent, with the same keys under "baseline"
    timelines: dict[str, list[Segment]]  # what was predicted for each video; for dense, the future after 30%


def evaluate(model: Model, data: Dataset) -> Evaluation:
    """Score `model` by its task's protocol. A class that it was not trained on counts as missed."""
    data = with_model_class_names(data, model)
    videos = [video for video in data.videos if video.labelled]
    if not videos:
        raise InputError("no video has a labelled segment to score")
    classes = list(dict.fromkeys([*model.classes, *data.classes]))
    score = {"segment": _score_segmentation, "dense": _score_dense}.get(model.settings.task, _score_classification)
    evaluation = score(model, replace(data, videos=videos), classes)
    trained_on = {video.name for video in videos} & set(model.card.trained_on)
    counts = {"task": model.settings.task, "videos": len(videos), "videos_trained_on": len(trained_on)}
    return replace(evaluation, figures=counts | evaluation.figures)


def with_model_class_names(data: Dataset, model: Model) -> Dataset:
    """Name each class as the model does, by its verb and noun. EPIC's tables spell an action in several ways."""
    if not model.card.verbs_and_nouns or not data.verbs_and_nouns or tuple(data.classes) == tuple(model.classes):
        return data
    name_of_pair = {tuple(pair): name for name, pair in zip(model.classes, model.card.verbs_and_nouns, strict=True)}
    new_names = {}
    for name, (verb, noun) in data.verbs_and_nouns.items():
        new_names[name] = name_of_pair.get((verb, noun), f"verb {verb}, noun {noun}")
    pairs = {new_names[name]: pair for name, pair in data.verbs_and_nouns.items()}
    videos = []
    for video in data.videos:
        segments = [replace(segment, label=new_names.get(str(segment.label))) for segment in video.segments]
        videos.append(replace(video, segments=segments))
    return Dataset(videos, list(pairs), pairs, data.subsets)


def _score_classification(model: Model, data: Dataset, classes: list[str]) -> Evaluation:
    """Score the tasks next and recognise, which give one label for each segment."""
    windows, segments = segment_windows(data.videos, model.settings)
    labelled = np.flatnonzero([segment.label is not None for segment in segments])
    windows = windows[labelled]
    segments = [segments[position] for position in labelled]
    if not segments:
        raise InputError("no labelled segment has anything before it to anticipate it from")

    number_of_class = number_names(classes)
    truth = {"action": np.array([number_of_class[str(segment.label)] for segment in segments])}
    if model.card.parts:
        pair_of_class = dict(zip(model.classes, model.card.verbs_and_nouns, strict=True)) | dict(data.verbs_and_nouns)
        true_pairs = [pair_of_class.get(str(segment.label), UNKNOWN_PAIR) for segment in segments]
        truth["verb"], truth["noun"] = np.array(true_pairs).T
    subsets = {name: np.array([segment.id in ids for segment in segments]) for name, ids in data.subsets.items()}

    probabilities = model.scores(data.videos, windows)
    baseline_name, baseline = _classification_baseline(model, data, windows, classes)
    figures = {
        "segments": len(segments),
        **_ranking_figures(probabilities, truth, subsets),
        "baseline": {"name": baseline_name, **_ranking_figures(baseline, truth, subsets)},
    }
    timelines: dict[str, list[Segment]] = {video.name: [] for video in data.videos}
    for video, segment, best in zip(windows.video, segments, probabilities["action"].argmax(1), strict=True):
        timelines[data.videos[video].name].append(replace(segment, label=model.classes[best]))
    return Evaluation(figures, timelines)


def _classification_baseline(
    model: Model, data: Dataset, windows: Windows, classes: list[str]
) -> tuple[str, ClassProbabilities]:
    """Return the baseline's name and its scores for the windows."""
    class_counts = model.statistics["class_counts"]
    if model.settings.anticipates:
        name = "bigram of the true labels"
        last = last_labels(data.videos, windows, classes)
        scores = bigram_prediction(model.statistics["bigrams"], len(model.classes), last)
    else:
        name = "most frequent class"
        scores = np.tile(class_counts.astype(np.float32), (len(windows), 1))
    return name, balance_classes({"action": scores}, model.card, class_counts)


def _ranking_figures(
    probabilities: ClassProbabilities, truth: dict[str, np.ndarray], subsets: dict[str, np.ndarray]
) -> dict[str, Any]:
    """Return the action's figures, with those of the verb and the noun under their names."""
    figures: dict[str, Any] = {}
    for part, labels in truth.items():
        is_first = metrics.in_top(probabilities[part], labels, 1)
        in_top_five = metrics.in_top(probabilities[part], labels, 5)
        figures[part] = {
            "accuracy": metrics.percent(is_first),
            "class_mean": metrics.class_mean(is_first, labels),
            "top5": metrics.percent(in_top_five),
            "top5_recall": metrics.class_mean(in_top_five, labels),
        }
        for name, in_subset in subsets.items():
            subset, _, only_part = name.partition(":")  # "tail:verb" counts for verbs alone
            if only_part in ("", part) and in_subset.any():
                figures[part][f"top5_recall_{subset}"] = metrics.class_mean(in_top_five[in_subset], labels[in_subset])
    return figures.pop("action") | figures


def _score_dense(model: Model, data: Dataset, classes: list[str]) -> Evaluation:
    videos = data.videos
    truths = [video.frame_labels(classes) for video in videos]
    frames = np.array([video.frames for video in videos])
    cells: dict[str, float] = {}
    baseline_cells: dict[str, float] = {}
    for observed in OBSERVED_PERCENT:
        starts, ends = np.array([cell_span(video.frames, observed, max(PREDICTED_PERCENT)) for video in videos]).T
        cuts = Windows.at_cuts(np.arange(len(videos)), starts)
        horizons = ends - starts
        futures = model.futures(videos, cuts, horizons, frames - starts)
        last = last_labels(videos, cuts, classes)
        repeated = [np.full(horizon, label) for horizon, label in zip(horizons, last, strict=True)]
        cells |= _dense_cells(futures, truths, observed)
        baseline_cells |= _dense_cells(repeated, truths, observed)
    if not cells:
        raise InputError("nothing is labelled from 20% to 80% of the videos, where a dense forecast is scored")

    settings = model.settings
    can_use_length = settings.decoder == "direct" or settings.simulation
    figures = {
        **cells_with_mean(cells),
        "length_given": settings.length_given and can_use_length,
        "baseline": {"name": "repeat the last true label", **cells_with_mean(baseline_cells)},
    }
    timelines = {}
    for video, future, cut in zip(videos, futures, starts, strict=True):
        timelines[video.name] = segments_of(future, classes, video.fps, cut)
    return Evaluation(figures, timelines)


def cells_with_mean(cells: dict[str, float]) -> dict[str, Any]:
    return {"cells": cells, "mean": float(np.mean(list(cells.values())))}


def _dense_cells(futures: Sequence[np.ndarray], truths: Sequence[np.ndarray], observed: int) -> dict[str, float]:
    """Return the mean over classes in each cell that has labels. The futures begin after `observed` percent."""
    cells = {}
    for predicted in PREDICTED_PERCENT:
        true_parts = []
        predicted_parts = []
        for future, frame_labels in zip(futures, truths, strict=True):
            start, end = cell_span(len(frame_labels), observed, predicted)
            true_parts.append(frame_labels[start:end])
            predicted_parts.append(future[: end - start])
        truth = np.concatenate(true_parts)
        hits = np.concatenate(predicted_parts) == truth
        is_labelled = truth != UNLABELLED
        if is_labelled.any():
            cells[cell_name(observed, predicted)] = metrics.class_mean(hits[is_labelled], truth[is_labelled])
    return cells


def _score_segmentation(model: Model, data: Dataset, classes: list[str]) -> Evaluation:
    commonest = model.statistics["class_counts"].argmax()
    timelines = {}
    pairs = []
    baseline_pairs = []
    for video in data.videos:
        timelines[video.name] = model.segment(video)
        predicted = replace(video, segments=timelines[video.name]).frame_labels(classes)
        truth = video.frame_labels(classes)
        pairs.append((predicted, truth))
        baseline_pairs.append((np.full_like(truth, commonest), truth))
    background = background_classes(classes)
    figures = metrics.segmentation_scores(pairs, background)
    baseline = metrics.segmentation_scores(baseline_pairs, background)
    return Evaluation(figures | {"baseline": {"name": "most frequent class", **baseline}}, timelines)
