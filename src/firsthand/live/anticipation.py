"""Anticipating the next object and the next action in live video, at a cost that does not grow with its length."""

import math
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from firsthand.base.errors import SettingError
from firsthand.base.observation import Observation
from firsthand.live.events import Event
from firsthand.next_object.anticipation import next_objects
from firsthand.next_object.past import Past
from firsthand.next_object.ranking import fit_weights
from firsthand.next_object.routine import routine_weights
from firsthand.steps.features import LONGEST_CONTEXT_S, FeatureExtractor, FrameFeatures, model_modalities
from firsthand.store.reader import Reader

PREDICT_EVERY_S = 1.0
GUESSES_LISTED = 3


class LiveAnticipator:
    """Yields an event whenever the best guess of the next object, or of the next action, changes.

    Objects are always anticipated. `model` is a file for the task `next`: either a routine, whose weights then
    serve for the objects, or an action model.
    """

    def __init__(self, reader: Reader, model: Path | None) -> None:
        weights = routine_weights(model) if model else None
        self._reader = reader
        self._weights = fit_weights([]) if weights is None else weights
        self._action_model = _RollingActionModel(reader, model) if model and weights is None else None
        self._best_labels: dict[str, str] = {}  # by the event's name

    def next_action(self, observation: Observation) -> Iterator[Event]:
        """Take the next observation of the recording."""
        ranking = self._action_model.update(observation) if self._action_model else None
        if ranking:
            yield from self._if_changed("next_action", observation.time_s, ranking)

    def next_object(self, past: Past, recording: int, time_s: float) -> Iterator[Event]:
        """Take all the interactions and visits up to `time_s`."""
        ranking = next_objects(self._reader, past, recording, time_s, self._weights)
        if len(ranking) > 1:
            yield from self._if_changed("next_object", time_s, ranking)

    def _if_changed(self, event_name: str, time_s: float, ranking: list[dict[str, Any]]) -> Iterator[Event]:
        best_label = ranking[0]["label"]
        if self._best_labels.get(event_name) != best_label:
            self._best_labels[event_name] = best_label
            yield {"event": event_name, "time_s": time_s, "next": ranking[:GUESSES_LISTED]}


class _RollingActionModel:
    """An action model, with the features of as much of the latest video as it reads."""

    def __init__(self, reader: Reader, path: Path) -> None:
        from firsthand.actions import load

        self._model = load(path)
        settings = self._model.settings
        if settings.task != "next" or settings.input != "features":
            raise SettingError(f"{path}: live video needs a model for the task next, trained from features")
        modalities = model_modalities(self._model.modalities, reader)
        self._modality_by_name = dict(zip(self._model.modalities, modalities, strict=True))

        self._rate_hz = self._model.card.fps
        context_s = min(max(settings.spanning_s, *settings.recent_s), LONGEST_CONTEXT_S)
        self._extractor = FeatureExtractor(self._rate_hz)
        self._frames: deque[FrameFeatures] = deque(maxlen=math.ceil(context_s * self._rate_hz) + 1)
        self._due_s = 0.0

    def update(self, observation: Observation) -> list[dict[str, Any]] | None:
        """Take an observation. Return the next actions, best first, or None if no prediction is due."""
        from firsthand.steps.prediction import plain_ranking
        from firsthand.steps.videos import video_from_frames

        self._frames += self._extractor.update(observation)
        if observation.time_s < self._due_s:
            return None
        self._due_s = observation.time_s + PREDICT_EVERY_S
        video = video_from_frames(self._frames, self._modality_by_name, self._rate_hz)
        return plain_ranking(self._model.next_action(video))
