"""Taking one source through perception and the fold into an open memory file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from firsthand.corrections.log import lifted
from firsthand.errors import InputError
from firsthand.indexing.report import Outcome, Progress, label
from firsthand.memory.fold import Fold
from firsthand.memory.records import RecordedFile
from firsthand.perception.given import GivenDetections
from firsthand.store.filing import Filing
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
        self._filing = Filing(writer)

    def add(self, source: Source, given: GivenDetections | None, tags: Sequence[str]) -> Outcome:
        known = self._already_known(source)
        if known and known.finished:
            message = f"{label(source.files)}: already in the memory, in recording {known.id}"
            message += "; its new location is noted" if self._relink(known.id, source) else ""
            self._writer.add_tags(known.id, tags)
            self._writer.commit()
            return Outcome(source.files, "known", message, known.id)
        recording = self._index(source, given, known, tags)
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

    def _relink(self, recording: int, source: Source) -> bool:
        """A video that is no longer where it was has been moved here."""
        here = dict(zip(source.fingerprints, (str(part.path.resolve()) for part in source.parts), strict=True))
        parts = next(one.parts for one in self._writer.recordings() if one.id == recording)
        moved = [one for one in parts if here.get(one.fingerprint, one.path) != one.path and not _is_in_place(one)]
        for part in moved:
            self._writer.set_path(part.fingerprint, here[part.fingerprint])
        return bool(moved)

    def _index(
        self, source: Source, given: GivenDetections | None, interrupted: KnownRecording | None, tags: Sequence[str]
    ) -> int:
        from firsthand.perception.observer import observe

        writer, detector = self._writer, self._detector()
        recording, done_s = (interrupted.id, interrupted.duration_s) if interrupted else (writer.add_recording(), 0)
        writer.add_tags(recording, tags)
        fold = self._resumed(recording) if interrupted else Fold(recording, self._settings, self._filing.knowledge)
        with closing(observe(self._frames(source, done_s), detector, given)) as stretches:
            for stretch in stretches:
                writer.add_thumbnails(recording, stretch.thumbnails)
                self._filing.add(fold.update(writer.add_observations(recording, stretch.observations)))
                if stretch.end_s is not None:
                    self._commit(source, recording, stretch.end_s, "indexing")
        self._filing.add(fold.finish(source.duration_s))
        if interrupted:
            with lifted(writer):  # a correction made in between may touch what has only now ended
                pass
            self._filing = Filing(writer)
        self._commit(source, recording, source.duration_s, "partial" if source.faults else "complete")
        self._progress(Progress(source.files, source.duration_s, source.duration_s))
        return recording

    def _resumed(self, recording: int) -> Fold:
        """The fold as it stood, found again from the stored observations."""
        with lifted(self._writer):
            self._writer.forget_findings(recording)
            self._filing = Filing(self._writer)
            fold = Fold(recording, self._settings, self._filing.knowledge)
            self._filing.add(fold.update(self._writer.observations(recording)))
        return fold

    def _frames(self, source: Source, start_s: float) -> Iterator[Frame]:
        for frame in source.frames(self._sample_hz, start_s):
            self._progress(Progress(source.files, frame.time_s, source.duration_s))
            yield frame

    def _commit(self, source: Source, recording: int, duration_s: float, status: str) -> None:
        files = [
            RecordedFile(str(part.path.resolve()), mark, 0.0, part.duration_s, source.fps, part.size, part.started_at)
            for part, mark in zip(source.parts, source.fingerprints, strict=True)
        ]
        self._writer.set_files(recording, files)
        self._writer.set_progress(recording, duration_s, status)
        self._writer.commit()


def _is_in_place(file: RecordedFile) -> bool:
    try:
        return Source([Path(file.path)], file.fps).fingerprints == [file.fingerprint]
    except InputError:
        return False
