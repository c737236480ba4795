"""Using an action model on a memory. The results are the plain data that `actions predict --json` prints."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from firsthand.actions import Model, Segment, Video
from firsthand.base.errors import InputError, SettingError
from firsthand.base.records import Action, Recording
from firsthand.corrections.actions import NEW_ID, store_predictions
from firsthand.query.moments import moment_of
from firsthand.query.names import Reference, find_recording
from firsthand.steps.features import model_modalities
from firsthand.steps.labels import known_actions
from firsthand.steps.videos import video_of
from firsthand.store.reader import reading
from firsthand.store.writer import correcting

FORECAST_ACTIONS = 5  # the default horizon, in typical lengths of an action


def anticipate_actions(
    model: Model,
    path: Path,
    from_files: Sequence[Action],
    *,
    recording: Reference | None,
    at: float | str | None,
    horizon_s: float | None,
) -> dict[str, Any]:
    """Return the next action, or the segments of the next `horizon_s` seconds. Nothing from `at` on is read."""
    with reading(path) as reader:
        modalities = model_modalities(model.modalities, reader)
        recordings = reader.recordings()
    chosen, at_s = moment_of(recordings, recording, at)
    # Predicted segments were made with later video in view, so they are not part of the past.
    labels = known_actions(path, from_files)[chosen.id]
    if model.settings.input in ("labels", "both") and not labels:
        raise InputError(f"the model reads labels, and recording {chosen.id} has none; give --labels, or mark some")

    past = video_of(path, chosen, modalities, model.card.fps, labels, until_s=at_s)
    answer: dict[str, Any] = {"recording": chosen.id, "at_s": at_s}
    if model.settings.task == "next":
        return answer | {"next": plain_ranking(model.next_action(past, at_s))}
    if horizon_s is None:
        horizon_s = FORECAST_ACTIONS * model.card.typical_s
    future = model.forecast(past, horizon_s, at_s)
    return answer | {"segments": [_plain_segment(chosen, segment) for segment in future]}


def label_recordings(
    model: Model,
    path: Path,
    from_files: Sequence[Action],
    *,
    recording: Reference | None,
    at: float | str | None,
    store: bool,
    progress: Callable[[str, float, float], None],
) -> dict[str, Any]:
    """Segment one recording or all, or name their known segments, by the model's task. `at` must be None."""
    with reading(path) as reader:
        modalities = model_modalities(model.modalities, reader)
        recordings = reader.recordings()
    task = model.settings.task
    if at is not None:
        raise SettingError(f"a model for the task {task} takes no time")
    if recording is not None:
        recordings = [find_recording(recordings, recording)]
    known = known_actions(path, from_files, with_predicted=not from_files)
    if task == "recognise":
        recordings = [candidate for candidate in recordings if known[candidate.id]]
        if not recordings:
            raise InputError("there are no segments to recognise; give --labels, or use a model for the task segment")

    label_video = _segment if task == "segment" else _recognise
    found = {}
    for done, chosen in enumerate(recordings):
        progress("predicting", done, len(recordings))
        video = video_of(path, chosen, modalities, model.card.fps, known[chosen.id])
        found[chosen.id] = label_video(model, chosen, video)
    if store:
        _store(path, found)
    return {"segments": [segment for segments in found.values() for segment in segments]}


def plain_ranking(ranking: Sequence[tuple[str, float]]) -> list[dict[str, Any]]:
    return [{"label": label, "probability": probability} for label, probability in ranking]


def _segment(model: Model, recording: Recording, video: Video) -> list[dict[str, Any]]:
    return [
        _plain_segment(recording, segment) | {"end_s": min(segment.end_s, recording.duration_s)}
        for segment in model.segment(video)
    ]


def _recognise(model: Model, recording: Recording, video: Video) -> list[dict[str, Any]]:
    return [
        _plain_segment(recording, segment) | plain_ranking(ranking)[0]
        for segment, ranking in zip(video.segments, model.recognise(video), strict=True)
    ]


def _plain_segment(recording: Recording, segment: Segment) -> dict[str, Any]:
    return {"recording": recording.id, "start_s": segment.start_s, "end_s": segment.end_s, "label": segment.label}


def _store(path: Path, found: dict[int, list[dict[str, Any]]]) -> None:
    predictions = {recording: list(map(_predicted_action, segments)) for recording, segments in found.items()}
    with correcting(path) as writer:
        store_predictions(writer, predictions)


def _predicted_action(segment: dict[str, Any]) -> Action:
    return Action(NEW_ID, segment["recording"], segment["start_s"], segment["end_s"], segment["label"], predicted=True)
