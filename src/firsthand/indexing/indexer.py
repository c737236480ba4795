"""Taking one source through perception and the fold into an open memory file."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain, tee
from pathlib import Path
from typing import TYPE_CHECKING

from firsthand.base.errors import InputError
from firsthand.base.progress import Progress
from firsthand.base.records import RecordedFile
from firsthand.indexing.conflicts import check_no_conflict, detections_key, how_to_index_anew
from firsthand.indexing.folding import RecordingFold, ResumedFold, reopen, resume_time_s
from firsthand.indexing.known_footage import KnownFootage, Match
from firsthand.indexing.outcome import Outcome, label
from firsthand.indexing.schedule import Job, Schedule, excerpts_of
from firsthand.indexing.workers import Workers
from firsthand.store.filing import SpanFiler
from firsthand.store.writer import KnownRecording, Writer
from firsthand.video.fingerprints import is_plain
from firsthand.video.frame import Frame
from firsthand.video.source import Source

if TYPE_CHECKING:
    from firsthand.perception.detector import Detector
    from firsthand.perception.observer import Chunk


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
        self._filing = SpanFiler(writer)
        self._known = KnownFootage(writer)

    def add_all(self, jobs: Iterable[Job]) -> Iterator[Outcome]:
        """Index each job, and yield what became of it."""
        jobs = chain.from_iterable(map(self._as_indexed, jobs))
        if self._workers:
            jobs, ahead = tee(map(self._divided, jobs))
            self._schedule = Schedule(self._workers, self._detector, self._is_paced, ahead)
        for job in jobs:
            try:
                yield self._add(job, job.source) if job.source else Outcome(job.files, "failed", str(job.error))
            except InputError as error:
                yield Outcome(job.files, "failed", str(error))

    def _as_indexed(self, job: Job) -> list[Job]:
        """Return the job, divided and read as its files were when the memory took them in."""
        if job.source is None:
            return [job]
        try:
            sources = self._known.as_indexed(job.source)
        except InputError as error:
            return [Job(job.files, error=error)]
        if job.given and len(sources) > 1:  # its detections fit none of them, so it is left to be refused
            return [job]
        return [Job(source.files, source, job.given) for source in sources]

    def _divided(self, job: Job) -> Job:
        """Give the job its excerpts for the workers. This runs ahead of `_add`, which reports any error."""
        if job.source is None or job.given:
            return job
        with suppress(InputError):
            match = self._known.match(job.source)
            if (match is None or match.needs_reading) and job.source.measure():
                job.excerpts = excerpts_of(job.source, self._sample_hz, _resume_s(match))
        return job

    def _add(self, job: Job, source: Source) -> Outcome:
        match = self._known.match(source)
        if match:
            check_no_conflict(self._writer, match, source, job.given)
        if match and not match.needs_reading:
            return self._skip(match, source)

        if job.excerpts and job.excerpts[0].start_s != _resume_s(match):  # an earlier job changed the recording
            job.excerpts = []
        try:
            recording = self._index(job, source, self._to_resume(match, source) if match else None)
        except InputError:
            self._filing = SpanFiler(self._writer)  # the fold may have learned of holds that it never filed
            raise

        if source.faults:
            return Outcome(source.files, "partial", "; ".join(source.faults), recording)
        has_grown = match is not None and match.new_from_s is not None
        message = f"{label(source.files)}: {'added the rest to' if has_grown else 'indexed as'} recording {recording}"
        if not self._writer.saw_hands(recording):
            message += "; no hands were seen, so it has no interactions"
        return Outcome(source.files, "indexed", message, recording)

    def _to_resume(self, match: Match, source: Source) -> KnownRecording | None:
        """Return the recording to go on with, which is first made unfinished if the source has new footage for it."""
        if match.new_from_s is not None:
            self._detector()  # other models must be refused before anything is dropped
            resume_s = reopen(self._writer, match.recording.id, match.new_from_s)
            self._commit(source, match.recording.id, resume_s, "indexing")
        return self._writer.recording_with(source.fingerprints[0])

    def _skip(self, match: Match, source: Source) -> Outcome:
        """Note the tags and the location of a source that holds nothing new."""
        recording = match.recording
        message = f"{label(source.files)}: already in the memory, in recording {recording.id}"
        if any(file and file.is_shorter_copy for file in match.files):
            message += "; this is a shorter copy"
        if self._relink(recording.parts, source):
            message += "; its new location is noted"
        if source.plain:
            message += f"; to apply its camera's timestamps or mirroring, {how_to_index_anew(match)}"
        self._writer.add_tags(recording.id, self._tags)
        self._writer.commit()
        self._known.refresh(recording.id)

        lacks_chapters = len(recording.parts) < len(source.parts) + len(source.faults)
        if recording.complete and not lacks_chapters:
            return Outcome(source.files, "known", message, recording.id)
        faults = source.faults or ["it could be read only in part"]
        return Outcome(source.files, "partial", "; ".join([message, *faults]), recording.id)

    def _relink(self, files: Sequence[RecordedFile], source: Source) -> bool:
        """Note the new location of each file that is no longer where it was. Return whether there was one."""
        here = dict(zip(source.fingerprints, (str(part.path.resolve()) for part in source.parts), strict=True))
        elsewhere = [file for file in files if here.get(file.fingerprint, file.path) != file.path]
        moved = [file for file in elsewhere if not _is_in_place(file)]
        for file in moved:
            self._writer.set_path(file.fingerprint, here[file.fingerprint])
        return bool(moved)

    def _index(self, job: Job, source: Source, interrupted: KnownRecording | None) -> int:
        writer = self._writer
        with closing(self._stretches(job, source, interrupted.duration_s if interrupted else 0.0)) as stretches:
            first = next(stretches)  # nothing is written for a video that fails at once
            recording = interrupted.id if interrupted else writer.add_recording()
            writer.add_tags(recording, self._tags)
            if job.given:
                writer.set_meta(detections_key(recording), True)
            source.other_faults[:0] = writer.meta(f"faults_{recording}") or []
            fold = ResumedFold(writer, recording) if interrupted else RecordingFold(writer, recording, self._filing)
            for stretch in chain([first], stretches):
                writer.add_thumbnails(recording, stretch.thumbnails)
                fold.add(stretch.observations)
                if stretch.end_s is not None:
                    self._commit(source, recording, stretch.end_s, "indexing")
        fold.finish(source.duration_s)
        if interrupted:
            self._filing = SpanFiler(writer)
        self._commit(source, recording, source.duration_s, "partial" if source.faults else "complete")
        self._progress(Progress(source.files, source.duration_s, source.duration_s))
        return recording

    def _stretches(self, job: Job, source: Source, start_s: float) -> "Generator[Chunk]":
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
        self._known.refresh(recording)


def _resume_s(match: Match | None) -> float:
    """Return the time from which a source will be read."""
    if match is None:
        return 0.0
    if match.new_from_s is None:
        return match.recording.duration_s
    return resume_time_s(match.recording, match.new_from_s)


def _is_in_place(file: RecordedFile) -> bool:
    path = Path(file.path)
    try:
        return Source([path], file.fps, plain=[path] if is_plain(file.fingerprint) else []).fingerprints == [
            file.fingerprint
        ]
    except InputError:
        return False
