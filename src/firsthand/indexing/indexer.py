"""Taking one source through perception and the fold into an open memory file."""

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import TYPE_CHECKING

from firsthand.errors import InputError
from firsthand.indexing.report import Outcome, Progress, label
from firsthand.memory.fold import Fold
from firsthand.perception.given import GivenDetections
from firsthand.store.writer import KnownRecording, Writer
from firsthand.video.frame import Frame
from firsthand.video.source import Source

if TYPE_CHECKING:
    from firsthand.perception.detector import Detector


class Indexer:
    """`detector` is called when the first new video needs it."""

    def __init__(
        self, writer: Writer, detector: Callable[[], "Detector"], progress: Callable[[Progress], None]
    ) -> None:
        self._writer, self._detector, self._progress = writer, detector, progress
        self._settings, self._sample_hz = writer.settings(), writer.meta("sample_hz")
        self._knowledge = writer.knowledge()

    def add(self, source: Source, given: GivenDetections | None) -> Outcome:
        known = self._already_known(source)
        if known and known.finished:
            message = f"{label(source.files)}: already in the memory, in recording {known.id}"
            return Outcome(source.files, "known", message, known.id)
        recording = self._index(source, given, known)
        if source.faults:
            return Outcome(source.files, "partial", "; ".join(source.faults), recording)
        message = f"{label(source.files)}: indexed as recording {recording}"
        if not self._writer.saw_hands(recording):
            message += "; no hands were seen, so it has no interactions"
        return Outcome(source.files, "indexed", message, recording)

    def _already_known(self, source: Source) -> KnownRecording | None:
        for position, (part, fingerprint) in enumerate(zip(source.parts, source.fingerprints, strict=True)):
            if fingerprint in source.fingerprints[:position]:
                raise InputError(f"{part.path}: the same video is given twice to be joined")
            if known := self._writer.recording_with(fingerprint):
                all_there = known.finished and set(source.fingerprints) <= set(known.fingerprints)
                if all_there or known.fingerprints == source.fingerprints:
                    return known
                advice = "" if known.finished else "; finish that with the inputs that began it"
                raise InputError(f"{part.path}: already part of recording {known.id}{advice}")
        return None

    def _index(self, source: Source, given: GivenDetections | None, interrupted: KnownRecording | None) -> int:
        from firsthand.perception.observer import observe

        writer, detector = self._writer, self._detector()
        recording, done_s = (interrupted.id, interrupted.duration_s) if interrupted else (writer.add_recording(), 0)
        if interrupted:
            writer.forget_findings(recording)
            self._knowledge = writer.knowledge()
        fold = Fold(recording, self._settings, self._knowledge)
        writer.add_findings(fold.update(writer.observations(recording)))
        with closing(observe(self._frames(source, done_s), detector, given)) as stretches:
            for stretch in stretches:
                writer.add_thumbnails(recording, stretch.thumbnails)
                writer.add_findings(fold.update(writer.add_observations(recording, stretch.observations)))
                if stretch.end_s is not None:
                    self._commit(source, recording, stretch.end_s, "indexing")
        writer.add_findings(fold.finish(source.duration_s))
        self._commit(source, recording, source.duration_s, "partial" if source.faults else "complete")
        self._progress(Progress(source.files, source.duration_s, source.duration_s))
        return recording

    def _frames(self, source: Source, start_s: float) -> Iterator[Frame]:
        for frame in source.frames(self._sample_hz, start_s):
            self._progress(Progress(source.files, frame.time_s, source.duration_s))
            yield frame

    def _commit(self, source: Source, recording: int, duration_s: float, status: str) -> None:
        parts = zip(source.parts, source.fingerprints, strict=True)
        self._writer.set_files(recording, [(part.path.resolve(), mark, part.duration_s) for part, mark in parts])
        self._writer.set_progress(recording, duration_s, status)
        self._writer.commit()
