"""The file that the EPIC-KITCHENS-100 anticipation and recognition challenges take."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from firsthand.actions.data.dataset import Dataset
from firsthand.actions.data.windows import segment_windows
from firsthand.actions.model import Model
from firsthand.actions.scoring.evaluation import with_model_class_names
from firsthand.base.errors import InputError, SettingError

CHALLENGES = {"next": "action_anticipation", "recognise": "action_recognition"}
VERBS = 97
NOUNS = 300
BEST_ACTIONS = 100


def epic_submission(model: Model, data: Dataset, supervision: tuple[int, int, int]) -> dict[str, Any]:
    """Return the content of test.json.

    `supervision` is the challenge's scale for pre-training, training labels and training data.
    """
    if model.settings.task not in CHALLENGES or not model.card.parts:
        raise SettingError("a submission needs a next or recognise model that was trained with verbs and nouns")
    if model.settings.input in ("labels", "both") and not any(video.labelled for video in data.videos):
        raise InputError("this model reads past labels, and the data have none; train it with the input features")
    videos = with_model_class_names(data, model).videos
    windows, segments = segment_windows(videos, model.settings)
    if not segments or not all(segment.id for segment in segments):
        raise InputError("a submission needs segments with narration ids")

    probabilities = model.scores(videos, windows)
    action_keys = [f"{verb},{noun}" for verb, noun in model.card.verbs_and_nouns]
    results = {}
    for row, segment in enumerate(segments):
        results[segment.id] = {
            "verb": _every_class(probabilities["verb"][row], VERBS),
            "noun": _every_class(probabilities["noun"][row], NOUNS),
            "action": _best_actions(probabilities["action"][row], action_keys),
        }
    pre_training, training_labels, training_data = supervision
    return {
        "version": "0.2",
        "challenge": CHALLENGES[model.settings.task],
        "sls_pt": pre_training,
        "sls_tl": training_labels,
        "sls_td": training_data,
        "results": results,
    }


def _every_class(probabilities: np.ndarray, class_count: int) -> dict[str, float]:
    """Return a score for each of the challenge's classes, which is 0 for those that the model lacks."""
    scores = {str(number): 0.0 for number in range(class_count)}
    return scores | {str(number): _rounded(probability) for number, probability in enumerate(probabilities)}


def _best_actions(probabilities: np.ndarray, keys: Sequence[str]) -> dict[str, float]:
    best = np.argsort(-probabilities, kind="stable")[:BEST_ACTIONS]
    return {keys[number]: _rounded(probabilities[number]) for number in best}


def _rounded(probability: float) -> float:
    return float(f"{probability:.6g}")
