"""Using an action model on a memory."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from firsthand import actions
from firsthand.base.errors import InputError, SettingError
from firsthand.base.records import Action, Recording
from firsthand.corrections.marker import changing_actions
from firsthand.query.moments import moment_of
from firsthand.query.names import Reference, find_recording
from firsthand.steps.features import modalities_of
from firsthand.steps.training import Progress, known_actions
from firsthand.steps.videos import video_of
from firsthand.store.reader import reading

FORECAST_ACTIONS = 5  # the usual horizon, in typical lengths of an action


def predict(
    model: actions.Model,
    path: Path,
    *,
    recording: Reference | None = None,
    at: float | str | None = None,
    horizon_s: float | None = None,
    given: Sequence[Action] = (),
    store: bool = True,
    progress: Progress = lambda *_: None,
) -> dict[str, Any]:
    with reading(path) as reader:
        modalities, recordings = modalities_of(model.modalities, reader), reader.recordings()
    settings = model.settings
    # Predicted segments were made with later video in view, so an anticipation gets only marked ones as its past.
    known = known_actions(path, given, predicted=not given and not settings.anticipates)

    def video(one: Recording, until_s: float = math.inf) -> actions.Video:
        return video_of(path, one, modalities, model.card.fps, known[one.id], until_s)

    if not settings.anticipates:
        if at is not None:
            raise SettingError(f"a model for the task {settings.task} takes no time")
        chosen = recordings if recording is None else [find_recording(recordings, recording)]
        if settings.task == "recognise" and not (chosen := [one for one in chosen if known[one.id]]):
            raise InputError("there are no segments to recognise; give --labels, or use a model for the task segment")
        found = {}
        for number, one in enumerate(chosen):
            progress("predicting", number, len(chosen))
            found[one.id] = _segments(model, one, video(one))
        if store:
            _store(path, found)
        return {"segments": [segment for own in found.values() for segment in own]}

    one, at_s = moment_of(recordings, recording, at)
    if settings.input in ("labels", "both") and not known[one.id]:
        raise InputError(f"the model reads labels, and recording {one.id} has none; give --labels, or mark some")
    past, when = video(one, at_s), {"recording": one.id, "at_s": at_s}
    if settings.task == "next":
        return when | {"next": ranked(model.next_action(past, at_s))}
    future = model.forecast(past, FORECAST_ACTIONS * model.card.typical_s if horizon_s is None else horizon_s, at_s)
    return when | {"segments": [_plain(one, segment) for segment in future]}


def ranked(ranking: Sequence[tuple[str, float]]) -> list[dict[str, Any]]:
    return [{"label": label, "probability": probability} for label, probability in ranking]


def _segments(model: actions.Model, recording: Recording, video: actions.Video) -> list[dict[str, Any]]:
    if model.settings.task == "segment":
        return [
            _plain(recording, one) | {"end_s": min(one.end_s, recording.duration_s)} for one in model.segment(video)
        ]
    rankings = model.recognise(video)
    return [_plain(recording, one) | ranked(own)[0] for one, own in zip(video.segments, rankings, strict=True)]


def _plain(recording: Recording, segment: actions.Segment) -> dict[str, Any]:
    return {"recording": recording.id, "start_s": segment.start_s, "end_s": segment.end_s, "label": segment.label}


def _store(path: Path, found: dict[int, list[dict[str, Any]]]) -> None:
    with changing_actions(path) as plan:
        for id, segments in found.items():
            plan.predict(id, [Action(0, id, one["start_s"], one["end_s"], one["label"], True) for one in segments])
        plan.carry_out("Predict actions")
