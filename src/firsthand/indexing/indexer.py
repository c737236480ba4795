"""Taking one source through perception and the fold into an open memory file."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, tee
from pathlib import Path
from typing import TYPE_CHECKING

from firsthand.errors import InputError
from firsthand.indexing.folding import RecordingFold, ResumedFold
from firsthand.indexing.report import Outcome, Progress, label
from firsthand.indexing.schedule import Job, Schedule, excerpts_of
from firsthand.indexing.workers import Workers
from firsthand.memory.records import RecordedFile
from firsthand.store.filing import Filing
from firsthand.store.writer import KnownRecording, Writer
from firsthand.video.frame import AS_IT_IS, Frame, Orientation
from firsthand.video.source import Source

if TYPE_CHECKING:
    from firsthand.perception.detector import Detector
    from firsthand.perception.observer import Stretch


class Indexer:
    """`detector` and `workers` are called when the first new video needs them."""

    def __init__(
        self,
        writer: Writer,
        detector: Callable[[], "Detector"],
        workers: Callable[[], Workers] | None,
        is_paced: bool,
        tags: Sequence[str],
        progress: Callable[[Progress], None],
    ) -> None:
        self._writer, self._detector, self._workers = writer, detector, workers
        self._is_paced, self._tags, self._progress = is_paced, tags, progress
        self._sample_hz = writer.meta("sample_hz")
        self._filing = Filing(writer)

    def add_all(self, jobs: Iterable[Job]) -> Iterator[Outcome]:
        if self._workers:
            jobs, ahead = tee(map(self._divided, jobs))
            self._schedule = Schedule(self._workers, self._detector, self._is_paced, ahead)
        for job in jobs:
            try:
                yield self._add(job, job.source) if job.source else Outcome(job.files, "failed", str(job.error))
            except InputError as error:
                yield Outcome(job.files, "failed", str(error))

    def _divided(self, job: Job) -> Job:
        if job.source and not job.given:
            known = self._writer.recording_with(job.source.fingerprints[0])
            if not (known and known.finished) and job.source.measure():
                job.excerpts = excerpts_of(job.source, self._sample_hz, known.duration_s if known else 0.0)
        return job

    def _add(self, job: Job, source: Source) -> Outcome:
        known, writer = self._already_known(source), self._writer
        if known and known.finished:
            message = f"{label(source.files)}: already in the memory, in recording {known.id}"
            message += "; its new location is noted" if self._relink(known.id, source) else ""
            writer.add_tags(known.id, self._tags)
            writer.commit()
            return Outcome(source.files, "known", message, known.id)
        try:
            recording = self._index(job, source, known)
        except InputError:
            self._filing = Filing(writer)  # the fold may have learned of holds that it never filed
            raise
        if source.faults:
            return Outcome(source.files, "partial", "; ".join(source.faults), recording)
        message = f"{label(source.files)}: indexed as recording {recording}"
        if not writer.saw_hands(recording):
            message += "; no hands were seen, so it has no interactions"
        return Outcome(source.files, "indexed", message, recording)

    def _already_known(self, source: Source) -> KnownRecording | None:
        for position, (part, fingerprint) in enumerate(zip(source.parts, source.fingerprints, strict=True)):
            if fingerprint in source.fingerprints[:position]:
                raise InputError(f"{part.path}: the same video is given twice to be joined")
            if known := self._writer.recording_with(fingerprint):
                all_there = known.finished and set(source.fingerprints) <= set(known.fingerprints)
                if all_there or known.fingerprints == source.fingerprints:
                    return self._read_alike(known, source)
                advice = "" if known.finished else "; finish that with the inputs that began it"
                raise InputError(f"{part.path}: already part of recording {known.id}{advice}")
        return None

    def _read_alike(self, known: KnownRecording, source: Source) -> KnownRecording:
        stored = self._writer.recordings(only=known.id)[0].parts[0]
        is_only_named_again = known.finished and source.orientation == AS_IT_IS
        is_turned_anew = source.orientation != Orientation(stored.rotate, stored.mirror) and not is_only_named_again
        if is_turned_anew or (stored.fps and source.fps and stored.fps != source.fps):
            advice = f"`firsthand forget` recording {known.id} to index it anew"
            raise InputError(f"{label(source.files)}: in the memory with another --rotate, --mirror or --fps; {advice}")
        return known

    def _relink(self, recording: int, source: Source) -> bool:
        """A video that is no longer where it was has been moved here."""
        here = dict(zip(source.fingerprints, (str(part.path.resolve()) for part in source.parts), strict=True))
        parts = self._writer.recordings(only=recording)[0].parts
        moved = [one for one in parts if here.get(one.fingerprint, one.path) != one.path and not _is_in_place(one)]
        for part in moved:
            self._writer.set_path(part.fingerprint, here[part.fingerprint])
        return bool(moved)

    def _index(self, job: Job, source: Source, interrupted: KnownRecording | None) -> int:
        writer = self._writer
        with closing(self._stretches(job, source, interrupted.duration_s if interrupted else 0.0)) as stretches:
            first = next(stretches)  # nothing is written for a video that fails at once
            recording = interrupted.id if interrupted else writer.add_recording()
            writer.add_tags(recording, self._tags)
            source.other_faults[:0] = writer.meta(f"faults_{recording}") or []
            fold = ResumedFold(writer, recording) if interrupted else RecordingFold(writer, recording, self._filing)
            for stretch in chain([first], stretches):
                writer.add_thumbnails(recording, stretch.thumbnails)
                fold.add(stretch.observations)
                if stretch.end_s is not None:
                    self._commit(source, recording, stretch.end_s, "indexing")
        fold.finish(source.duration_s)
        if interrupted:
            self._filing = Filing(writer)
        self._commit(source, recording, source.duration_s, "partial" if source.faults else "complete")
        self._progress(Progress(source.files, source.duration_s, source.duration_s))
        return recording

    def _stretches(self, job: Job, source: Source, start_s: float) -> "Generator[Stretch]":
        from firsthand.perception.observer import observe

        if not job.excerpts:
            yield from observe(self._frames(source, start_s), self._detector(), job.given, self._is_paced)
            return
        for stretch in self._schedule.stretches(job, source):
            yield stretch
            self._progress(Progress(source.files, stretch.end_s or source.duration_s, source.duration_s))

    def _frames(self, source: Source, start_s: float) -> Iterator[Frame]:
        rest = source.excerpt(self._sample_hz, start_s) if start_s and source.measure() else None
        for frame in rest.frames() if rest else source.frames(self._sample_hz, start_s):
            self._progress(Progress(source.files, frame.time_s, source.duration_s))
            yield frame
        source.other_faults += rest.faults if rest else []

    def _commit(self, source: Source, recording: int, duration_s: float, status: str) -> None:
        turn, files = source.orientation, []
        for part, mark in zip(source.parts, source.fingerprints, strict=True):
            how = source.fps, turn.of_size(part.size), part.started_at, turn.rotate, turn.mirror
            files.append(RecordedFile(str(part.path.resolve()), mark, 0.0, part.duration_s, *how))
        self._writer.set_files(recording, files)
        self._writer.delete_meta(f"faults_{recording}")
        if source.faults and status == "indexing":  # a resumed run does not read the damaged part again
            self._writer.set_meta(f"faults_{recording}", source.faults)
        self._writer.set_progress(recording, duration_s, status)
        self._writer.commit()


def _is_in_place(file: RecordedFile) -> bool:
    try:
        return Source([Path(file.path)], file.fps).fingerprints == [file.fingerprint]
    except InputError:
        return False
