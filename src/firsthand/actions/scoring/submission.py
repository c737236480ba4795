"""The file that the EPIC-KITCHENS-100 anticipation and recognition challenges take."""

from typing import Any

import numpy as np

from firsthand.actions.data.dataset import Dataset
from firsthand.actions.model import Model
from firsthand.actions.scoring.evaluation import asked_segments, in_model_terms
from firsthand.base.errors import InputError, SettingError

CHALLENGES = {"next": "action_anticipation", "recognise": "action_recognition"}
CLASS_COUNTS = {"verb": 97, "noun": 300}
BEST_ACTIONS = 100


def epic_submission(model: Model, data: Dataset, supervision: tuple[int, int, int]) -> dict[str, Any]:
    """The content of test.json. `supervision` is the challenge's scale for pre-training, labels and training data."""
    if model.settings.task not in CHALLENGES or not model.card.parts:
        raise SettingError("a submission needs a next or recognise model that was trained with verbs and nouns")
    if model.settings.input in ("labels", "both") and not any(video.labelled for video in data.videos):
        raise InputError("this model reads past labels, and the data have none; train it with the input features")
    videos = in_model_terms(data, model).videos
    windows, segments = asked_segments(model, videos)
    if not segments or not all(one.id for one in segments):
        raise InputError("a submission needs segments with narration ids")
    scores, results = model.scores(videos, windows), {}
    actions = [f"{verb},{noun}" for verb, noun in model.card.verbs_and_nouns]
    for row, one in enumerate(segments):
        best = np.argsort(-scores["action"][row], kind="stable")[:BEST_ACTIONS]
        results[one.id] = {
            part: dict.fromkeys(map(str, range(count)), 0.0)
            | {str(n): _short(p) for n, p in enumerate(scores[part][row])}
            for part, count in CLASS_COUNTS.items()
        } | {"action": {actions[number]: _short(scores["action"][row, number]) for number in best}}
    levels = dict(zip(("sls_pt", "sls_tl", "sls_td"), supervision, strict=True))
    return {"version": "0.2", "challenge": CHALLENGES[model.settings.task], **levels, "results": results}


def _short(probability: float) -> float:
    return float(f"{probability:.6g}")
