"""A recording that grows frame by frame. The caller owns the loop."""

import io
import math
import os
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from PIL.Image import Image

from firsthand.base.errors import SettingError
from firsthand.base.hardware import one_thread
from firsthand.base.observation import Observation, Thumbnail
from firsthand.base.records import RecordedFile
from firsthand.fold.fold import OpenSpan
from firsthand.fold.settings import Settings
from firsthand.indexing.consistency import store_or_check_models, store_or_check_settings
from firsthand.indexing.folding import RecordingFold
from firsthand.live.anticipation import LiveAnticipator
from firsthand.live.events import Event, EventDetector, stored_event
from firsthand.next_object.past import stored_past, with_unfinished
from firsthand.perception.adaptive_sampling import AdaptiveSampler
from firsthand.perception.detector import Detector
from firsthand.perception.observer import FrameObserver
from firsthand.query.names import clean_tags
from firsthand.query.search.guessing import refresh_guesses
from firsthand.store.filing import SpanFiler
from firsthand.store.guesses import has_views
from firsthand.store.identities import name_of
from firsthand.store.kinds import KINDS
from firsthand.store.live import LiveSpan, LiveState, clear_live, save_live
from firsthand.store.writer import writing
from firsthand.video.frame import Frame, Sampler
from firsthand.video.pushed import as_picture

SAVE_EVERY_S = 0.5


class Live:
    """Adds one recording to the memory at `output`, from frames that you push, and returns the events in them.

    Use it in a `with` block, and call `push` from the thread that made it. `name` stands for the recording's file.
    `model` is a file for the task `next`, to anticipate with. The other arguments are those of `index`.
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
        path = Path(output)
        self._tags = clean_tags(tags)
        with ExitStack() as stack:
            writer = stack.enter_context(writing(path, create=True))
            is_adaptive = store_or_check_settings(writer, path, sample_hz, settings)
            with writer.paused():
                detector = detector or Detector()
            self._detector = store_or_check_models(writer, path, detector)
            self._anticipator = LiveAnticipator(writer, Path(model) if model else None)
            self._open_memory: ExitStack | None = stack.pop_all()
        self._writer = writer

        self.sample_hz: float = writer.meta("sample_hz")
        self.recording = writer.add_recording()
        self.file = RecordedFile(name, f"live:{uuid.uuid4().hex}:", 0.0, 0.0)

        self._sampler = Sampler(self.sample_hz)
        self._adaptive_sampler = AdaptiveSampler(self._detector.projections) if is_adaptive else None
        self._observer = FrameObserver(self._detector.projections)
        self._filer = SpanFiler(writer)
        self._fold = RecordingFold.begin(writer, self.recording, self._filer)
        self._event_detector = EventDetector(self._identify)

        self._first_push_at: float | None = None  # on the monotonic clock
        self._last_frame_s = -math.inf
        self._frame_step_s = 1 / self.sample_hz
        self._saved_s = -math.inf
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
        if not self._open_memory:
            raise SettingError("this recording is closed")
        if self._first_push_at is None:
            self._first_push_at = time.monotonic()
        time_s = time.monotonic() - self._first_push_at if time_s is None else float(time_s)
        if not max(self._last_frame_s, 0) <= time_s < math.inf:
            raise SettingError(f"a frame's time ({time_s:g} s) cannot be negative, or before the last frame's")

        picture = as_picture(frame) if time_s >= self._sampler.due_s else None
        if time_s > self._last_frame_s:
            self._frame_step_s = min(time_s - self._last_frame_s, 1 / self.sample_hz)
        self._last_frame_s = time_s
        if picture is None or not self._sampler.takes(time_s):
            return []
        sample = Frame(time_s, picture)
        if self._adaptive_sampler and self._adaptive_sampler.skips(sample):
            return []
        with one_thread():
            return self._index_sample(sample)

    def gap(self) -> list[Event]:
        """Say that frames are missing from here on. Whatever is going on ends, and its events are returned."""
        if not self._has_frames:
            return []
        end_s = self._last_frame_s + self._frame_step_s / 2
        self._last_frame_s = end_s
        self._writer.resume()
        blank = Observation.gap(end_s, next(self._writer.observations(self.recording)))
        self._fold.add([blank])
        events = self._store_spans([])
        self._commit(end_s, "indexing")
        self._writer.pause()
        return events

    def close(self, end_s: float | None = None, complete: bool = True) -> list[Event]:
        """End the recording, and return the last events. A recording that got no frame is not kept.

        `end_s` is by default one frame after the last. `complete=False` notes that the source broke off.
        With hindsight, the recording is then decided again, which may change what `stored` events have said.
        """
        open_memory = self._open_memory
        if not open_memory:
            return []
        self._open_memory = None
        with open_memory:
            self._writer.resume()
            if not self._has_frames:
                return []
            end_s = max(end_s, self._last_frame_s) if end_s else self._last_frame_s + self._frame_step_s
            self._fold.end_open_spans(end_s)
            events = self._store_spans([])
            self._fold.finish(end_s)
            clear_live(self._writer)
            self._commit(end_s, "complete" if complete else "partial")
            if has_views(self._writer):  # things that it has seen again have lost their guesses
                refresh_guesses(self._writer)
                self._writer.commit()
            return events

    def _index_sample(self, sample: Frame) -> list[Event]:
        """Run perception while the writer is paused, store the result, and pause again for corrections."""
        observation, thumbnails = self._observe(sample)
        self._writer.resume()
        if not self._has_frames:
            self._begin(sample)
        self._writer.add_thumbnails(self.recording, thumbnails)
        (stored,) = self._fold.add([observation])
        open_spans = self._fold.online.unfinished()
        events = self._store_spans(open_spans)
        if events:
            events += self._anticipate_object(open_spans, sample.time_s)
        if events or sample.time_s - self._saved_s >= SAVE_EVERY_S:
            self._save_for_viewer(sample.picture, open_spans)
            self._saved_s = sample.time_s
        self._commit(sample.time_s + self._frame_step_s, "indexing")
        self._writer.pause()
        return [*events, *self._anticipator.next_action(stored)]

    def _begin(self, first: Frame) -> None:
        started_at = self.file.started_at or datetime.now().astimezone() - timedelta(seconds=first.time_s)
        self.file = replace(self.file, size=self.file.size or first.picture.size, started_at=started_at)
        self._writer.add_tags(self.recording, self._tags)
        self._has_frames = True

    def _observe(self, sample: Frame) -> tuple[Observation, list[Thumbnail]]:
        (view,) = self._detector.network.perceive([sample.picture])
        observation, thumbnails = self._observer.observe(sample, view)
        if self._adaptive_sampler:
            self._adaptive_sampler.update(sample, view)
        return observation, thumbnails

    def _store_spans(self, open_spans: Sequence[OpenSpan]) -> list[Event]:
        """Store the finished spans, and return the events of those and of the open ones."""
        stored = self._fold.file_spans()
        return [*self._event_detector.update(open_spans), *map(stored_event, stored)]

    def _anticipate_object(self, open_spans: Sequence[OpenSpan], time_s: float) -> Iterator[Event]:
        clusters = [span.owner for span in open_spans]
        owners: dict[str, dict[int, int]] = {
            kind.identity: self._filer.owners(self._writer, kind, clusters) for kind in KINDS.values()
        }
        ended = stored_past(self._writer, self.recording, time_s)
        past = with_unfinished(ended, self.recording, open_spans, owners)
        return self._anticipator.next_object(past, self.recording, time_s)

    def _identify(self, span: OpenSpan) -> tuple[int | None, str | None]:
        """Return the id and the name of an open span's object or place, as far as they are known."""
        kind = KINDS[span.kind]
        identity = self._filer.owners(self._writer, kind, [span.owner]).get(span.owner or 0)
        if identity is None:
            return None, None
        return identity, name_of(self._writer, kind, identity)

    def _save_for_viewer(self, picture: Image, open_spans: Sequence[OpenSpan]) -> None:
        spans = []
        for span in open_spans:
            identity, _ = self._identify(span)
            spans.append(LiveSpan(span.track, span.start_s, span.end_s, identity, False if span.is_over else span.box))
        # A viewer only reads the file, so there is no telling whether one is open. Unscaled, this takes half a ms.
        jpeg = io.BytesIO()
        picture.save(jpeg, "JPEG", quality=70)
        save_live(self._writer, LiveState(self.recording, self._last_frame_s, time.time(), spans), jpeg.getvalue())

    def _commit(self, duration_s: float, status: str) -> None:
        self.file = replace(self.file, duration_s=duration_s)
        self._writer.set_files(self.recording, [self.file])
        self._writer.set_progress(self.recording, duration_s, status)
        self._writer.commit()
