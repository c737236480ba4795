"""A recording that grows frame by frame. The caller owns the loop."""

import io
import json
import math
import os
import time
import uuid
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from PIL.Image import Image

from firsthand.base.errors import SettingError
from firsthand.base.hardware import one_thread
from firsthand.base.observation import Observation
from firsthand.base.records import RecordedFile
from firsthand.fold.fold import Fold, FoldedSpan, OpenSpan
from firsthand.fold.settings import Settings
from firsthand.indexing.consistency import store_or_check_models, store_or_check_settings
from firsthand.live.events import Announcer, Event
from firsthand.live.foresight import Foresight
from firsthand.next_object.moments import stored_past, with_unfinished
from firsthand.perception.adaptive_sampling import AdaptiveSampler
from firsthand.perception.detector import Detector
from firsthand.perception.observer import FrameObserver
from firsthand.query.names import clean_tags
from firsthand.store.filing import SpanFiler
from firsthand.store.kinds import KINDS
from firsthand.store.stored_span import StoredSpan
from firsthand.store.writer import writing
from firsthand.video.frame import Frame, Sampler
from firsthand.video.pushed import as_picture

SAVE_EVERY_S = 0.5


class Live:
    """Use it in a `with` block, and `push` frames from the thread that made it.

    `model` is a file for the task `next`. `name` stands for the recording's file. The rest is as for `index`.
    """

    def __init__(
        self,
        output: str | os.PathLike[str],
        *,
        name: str = "live",
        model: str | os.PathLike[str] | None = None,
        tags: Iterable[str] = (),
        sample_hz: float | None = None,
        settings: Settings | None = None,
        detector: Detector | None = None,
    ) -> None:
        self._tags = clean_tags(tags)
        with ExitStack() as stack:
            self._writer = writer = stack.enter_context(writing(path := Path(output), create=True))
            is_paced = store_or_check_settings(writer, path, sample_hz, settings)
            self._detector = store_or_check_models(writer, path, detector or Detector())
            self._foresight = Foresight(writer, Path(model) if model else None)
            self._closing: ExitStack | None = stack.pop_all()
        self.sample_hz: float = writer.meta("sample_hz")
        self.recording = writer.add_recording()
        self.file = RecordedFile(name, f"live:{uuid.uuid4().hex}:", 0.0, 0.0)
        self._filing, self._watcher = SpanFiler(writer), FrameObserver(self._detector.projections)
        self._fold = Fold(self.recording, writer.settings(), self._filing.knowledge)
        self._sampler, self._announcer = Sampler(self.sample_hz), Announcer(self._identify)
        self._pace = AdaptiveSampler(self._detector.projections) if is_paced else None
        self._began: float | None = None
        self._last_s, self._step_s, self._saved_s = -math.inf, 1 / self.sample_hz, -math.inf
        self._has_frames = False

    def __enter__(self) -> "Live":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def push(self, frame: Any, time_s: float | None = None) -> list[Event]:
        """Take a Pillow image, an RGB array or a PyAV frame, and return the events that it brings.

        `time_s` counts from the start of the recording, and is by default the time since the first push. Frames
        between two samples cost nothing.
        """
        if not self._closing:
            raise SettingError("this recording is closed")
        self._began = self._began or time.monotonic()
        time_s = time.monotonic() - self._began if time_s is None else float(time_s)
        if not max(self._last_s, 0) <= time_s < math.inf:
            raise SettingError(f"a frame's time ({time_s:g} s) cannot be negative, or before the last frame's")
        picture = as_picture(frame) if time_s >= self._sampler.due_s else None
        self._step_s, self._last_s = min(time_s - self._last_s, 1 / self.sample_hz) or self._step_s, time_s
        if not picture or not self._sampler.takes(time_s) or (self._pace and self._pace.spares(Frame(time_s, picture))):
            return []
        with one_thread():
            return self._look_at(picture, time_s)

    def _look_at(self, picture: Image, time_s: float) -> list[Event]:
        if not self._has_frames:
            started_at = self.file.started_at or datetime.now().astimezone() - timedelta(seconds=time_s)
            self.file = replace(self.file, size=self.file.size or picture.size, started_at=started_at)
            self._writer.add_tags(self.recording, self._tags)
        self._has_frames, (view,) = True, self._detector.network.perceive([picture])
        observation, thumbnails = self._watcher.see(frame := Frame(time_s, picture), view)
        if self._pace:
            self._pace.note(frame, view)
        self._writer.add_thumbnails(self.recording, thumbnails)
        (stored,) = self._writer.add_observations(self.recording, [observation])
        events = self._told(self._fold.update([stored]), unfinished := self._fold.unfinished())
        if events:
            owners: dict[str, dict[int, int]] = {
                kind.identity: self._filing.owners(self._writer, kind, [one.owner for one in unfinished])
                for kind in KINDS.values()
            }
            past = with_unfinished(
                stored_past(self._writer, self.recording, time_s), self.recording, unfinished, owners
            )
            events += self._foresight.next_object(past, self.recording, time_s)
        if events or time_s - self._saved_s >= SAVE_EVERY_S:
            self._show(picture, unfinished)
            self._save(time_s + self._step_s, "indexing")
        return [*events, *self._foresight.next_action(stored)]

    def gap(self) -> list[Event]:
        """Say that frames are missing from here on. Whatever is going on ends."""
        if not self._has_frames:
            return []
        blank = Observation.gap(
            end_s := self._last_s + self._step_s / 2, next(self._writer.observations(self.recording))
        )
        self._last_s = end_s
        events = self._told(self._fold.update(self._writer.add_observations(self.recording, [blank])), [])
        self._save(end_s, "indexing")
        return events

    def close(self, end_s: float | None = None, complete: bool = True) -> list[Event]:
        """End the recording, and return the last events. One that got no frame leaves no trace."""
        closing, self._closing = self._closing, None
        if not closing:
            return []
        with closing:
            if not self._has_frames:
                return []
            end_s = max(end_s or 0, self._last_s + self._step_s * (not end_s))
            events = self._told(self._fold.finish(end_s), [])
            self._writer.execute("DELETE FROM live")
            self._save(end_s, "complete" if complete else "partial")
            return events

    def _told(self, findings: Sequence[FoldedSpan], unfinished: Sequence[OpenSpan]) -> list[Event]:
        filed = self._filing.add(findings)
        return [*self._announcer.update(unfinished), *map(_stored_event, filed)]

    def _identify(self, one: OpenSpan) -> tuple[int | None, str | None]:
        kind = KINDS[one.kind]
        id = self._filing.owners(self._writer, kind, [one.owner]).get(one.owner or 0)
        return id, dict(self._writer.identities(kind, "id = ?", [id])).get(id or 0)

    def _show(self, picture: Image, unfinished: Sequence[OpenSpan]) -> None:
        """For the viewer: the latest frame, and what the file does not hold yet."""
        spans = [
            [one.track, one.start_s, one.end_s, self._identify(one)[0], not one.is_over and one.box]
            for one in unfinished
        ]
        # A viewer only reads the file, so there is no telling whether one is open. Unscaled, this takes half a ms.
        picture.save(jpeg := io.BytesIO(), "JPEG", quality=70)
        self._writer.execute("DELETE FROM live")
        state = json.dumps({"time_s": self._last_s, "saved_at": time.time(), "spans": spans})
        self._writer.insert("live", {"recording": self.recording, "state": state, "jpeg": jpeg.getvalue()})

    def _save(self, duration_s: float, status: str) -> None:
        self.file = replace(self.file, duration_s=duration_s)
        self._writer.set_files(self.recording, [self.file])
        self._writer.set_progress(self.recording, duration_s, status)
        self._writer.commit()
        self._saved_s = self._last_s


def _stored_event(span: StoredSpan) -> Event:
    event = {"event": "stored", "time_s": span.end_s, span.kind.span: span.id, span.kind.identity: span.identity}
    event |= {"start_s": span.start_s, "end_s": span.end_s}
    if span.track != "place":
        event |= {"hand": span.track, "start_seen": span.start_seen, "end_seen": span.end_seen}
    return event
