"""What comes next, while the video goes on. Each answer costs the same however long it has run."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from firsthand.base.errors import SettingError
from firsthand.base.observation import Observation
from firsthand.live.events import Event
from firsthand.next_object.anticipation import next_objects, routine_weights
from firsthand.next_object.moments import PastSpan
from firsthand.next_object.routine import fitted
from firsthand.steps.features import LONGEST_CONTEXT_S, Describer, Row, modalities_of
from firsthand.store.reader import Reader

EVERY_S = 1.0
LISTED = 3


class Foresight:
    """Objects are always anticipated, and actions with a model for the task `next`. Only a change is told."""

    def __init__(self, reader: Reader, model: Path | None) -> None:
        weights = routine_weights(model) if model else None
        self._reader, self._weights = reader, fitted([]) if weights is None else weights
        self._told: dict[str, object] = {}
        self._model, self._due_s = None, 0.0
        if model and weights is None:
            from firsthand.actions import load

            self._model = load(model)
            settings, rate_hz = self._model.settings, self._model.card.fps
            if settings.task != "next" or settings.input != "features":
                raise SettingError(f"{model}: live video needs a model for the task next, trained from features")
            self._names = dict(zip(self._model.modalities, modalities_of(self._model.modalities, reader), strict=True))
            context_s = min(max(settings.spanning_s, *settings.recent_s), LONGEST_CONTEXT_S)
            self._describer, self._rows = Describer(rate_hz), deque[Row](maxlen=math.ceil(context_s * rate_hz) + 1)

    def next_action(self, observation: Observation) -> Iterator[Event]:
        if self._model:
            from firsthand.steps.prediction import ranked
            from firsthand.steps.videos import video_from

            self._rows += self._describer.rows(observation)
            if observation.time_s >= self._due_s:
                self._due_s = observation.time_s + EVERY_S
                ranking = self._model.next_action(video_from(self._rows, self._names, self._model.card.fps))
                yield from self._changed("next_action", observation.time_s, ranked(ranking))

    def next_object(self, past: Sequence[PastSpan], recording: int, time_s: float) -> Iterator[Event]:
        if len(ranking := next_objects(self._reader, past, recording, time_s, self._weights)) > 1:
            yield from self._changed("next_object", time_s, ranking)

    def _changed(self, event: str, time_s: float, ranking: list[Event]) -> Iterator[Event]:
        if self._told.get(event) != ranking[0]["label"]:
            self._told[event] = ranking[0]["label"]
            yield {"event": event, "time_s": time_s, "next": ranking[:LISTED]}
