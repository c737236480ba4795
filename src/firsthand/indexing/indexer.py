"""Taking one source through perception and the fold into an open memory file."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from itertools import chain, tee
from pathlib import Path
from typing import TYPE_CHECKING

from firsthand.base.errors import InputError
from firsthand.base.progress import Progress
from firsthand.base.records import RecordedFile
from firsthand.base.spans import Interval
from firsthand.indexing.conflicts import check_no_conflict, detections_key, how_to_index_anew
from firsthand.indexing.folding import RecordingFold, ResumedFold, reopen, resume_time_s
from firsthand.indexing.known_footage import FootageMatch, KnownFootage
from firsthand.indexing.outcome import Outcome, name_of_files
from firsthand.indexing.schedule import IndexingJob, Schedule, excerpts_of
from firsthand.indexing.workers import WorkerPool
from firsthand.store.filing import SpanFiler
from firsthand.store.writer import KnownRecording, Writer
from firsthand.video.fingerprints import is_plain
from firsthand.video.frame import Frame
from firsthand.video.source import Source

if TYPE_CHECKING:
    from firsthand.perception.detector import Detector
    from firsthand.perception.observer import Chunk


class Indexer:
    """Adds recordings to an open memory.

    `load_detector` and `start_workers` are first called when a new video needs them, and must keep their result.
    Without `start_workers`, perception runs in this process. With `is_paced`, it may leave out samples.
    `forgotten` has the times to keep out of new recordings, by the fingerprint of their first file.
    """

    def __init__(
        self,
        writer: Writer,
        load_detector: Callable[[], "Detector"],
        start_workers: Callable[[], WorkerPool] | None,
        is_paced: bool,
        tags: Sequence[str],
        progress: Callable[[Progress], None],
        forgotten: Mapping[str, Sequence[Interval]] | None = None,
    ) -> None:
        self._forgotten = forgotten or {}
        self._writer = writer
        self._load_detector = load_detector
        self._start_workers = start_workers
        self._is_paced = is_paced
        self._tags = tags
        self._progress = progress
        self._sample_hz = writer.meta("sample_hz")
        self._filer = SpanFiler(writer)
        self._changes_known = writer.outside_changes
        self._known = KnownFootage(writer)

    def add_all(self, jobs: Iterable[IndexingJob]) -> Iterator[Outcome]:
        """Index each job, and yield what became of it."""
        jobs = chain.from_iterable(map(self._split_as_indexed, jobs))
        if self._start_workers:
            jobs, ahead = tee(map(self._assign_excerpts, jobs))
            self._schedule = Schedule(self._start_workers, self._load_detector, self._is_paced, ahead)
        for job in self._writer.pausing_for(jobs):
            if job.source is None:
                yield Outcome(job.files, "failed", str(job.error))
                continue
            try:
                yield self._add(job, job.source)
            except InputError as error:
                yield Outcome(job.files, "failed", str(error))

    def _split_as_indexed(self, job: IndexingJob) -> list[IndexingJob]:
        """Return the job, divided and read as its files were when the memory took them in."""
        if job.source is None:
            return [job]
        try:
            sources = self._known.as_indexed(job.source)
        except InputError as error:
            return [IndexingJob(job.files, error=error)]
        if job.detections and len(sources) > 1:  # its detections fit none of them, so it is left to be refused
            return [job]
        return [IndexingJob(source.files, source, job.detections) for source in sources]

    def _assign_excerpts(self, job: IndexingJob) -> IndexingJob:
        """Give the job its excerpts for the workers. This runs ahead of `_add`, which reports any error."""
        if job.source is None or job.detections:
            return job
        with suppress(InputError):
            match = self._known.match(job.source)
            if (match is None or match.needs_reading) and job.source.measure():
                job.excerpts = excerpts_of(job.source, self._sample_hz, _resume_s(match))
        return job

    def _add(self, job: IndexingJob, source: Source) -> Outcome:
        """Skip, complete or index one source, according to what the memory holds of it."""
        match = self._known.match(source)
        if match:
            check_no_conflict(self._writer, match, source, job.detections)
        if match and not match.needs_reading:
            return self._skip(match, source)

        if job.excerpts and job.excerpts[0].start_s != _resume_s(match):  # an earlier job changed the recording
            job.excerpts = []
        try:
            interrupted = self._prepare_resume(match, source) if match else None
            recording = self._index(job, source, interrupted)
        except InputError:
            self._filer = SpanFiler(self._writer)  # the fold may have learned of holds that it never filed
            raise

        if source.faults:
            return Outcome(source.files, "partial", "; ".join(source.faults), recording)
        has_grown = match is not None and match.new_from_s is not None
        verb = "added the rest to" if has_grown else "indexed as"
        message = f"{name_of_files(source.files)}: {verb} recording {recording}"
        if not self._writer.saw_hands(recording):
            message += "; no hands were seen, so it has no interactions"
        return Outcome(source.files, "indexed", message, recording)

    def _prepare_resume(self, match: FootageMatch, source: Source) -> KnownRecording | None:
        """Return the recording to go on with, which is first made unfinished if the source has new footage for it."""
        if match.new_from_s is not None:
            self._load_detector()  # other models must be refused before anything is dropped
            resume_s = reopen(self._writer, match.recording.id, match.new_from_s)
            self._commit(source, match.recording.id, resume_s, "indexing")
        return self._writer.recording_with(source.fingerprints[0])

    def _skip(self, match: FootageMatch, source: Source) -> Outcome:
        """Note the tags and the location of a source that holds nothing new."""
        recording = match.recording
        message = f"{name_of_files(source.files)}: already in the memory, in recording {recording.id}"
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
        paths = [str(part.path.resolve()) for part in source.parts]
        path_of = dict(zip(source.fingerprints, paths, strict=True))
        elsewhere = [file for file in files if path_of.get(file.fingerprint, file.path) != file.path]
        moved = [file for file in elsewhere if not _is_in_place(file)]
        for file in moved:
            self._writer.set_path(file.fingerprint, path_of[file.fingerprint])
        return bool(moved)

    def _index(self, job: IndexingJob, source: Source, interrupted: KnownRecording | None) -> int:
        """Perceive and fold a source, with a commit after each chunk. Return the recording's id."""
        writer = self._writer
        start_s = interrupted.duration_s if interrupted else 0.0
        with closing(self._chunks(job, source, start_s)) as perceived:
            chunks = writer.pausing_for(perceived)
            first = next(chunks)  # nothing is written for a video that fails at once
            recording = interrupted.id if interrupted else writer.add_recording()
            writer.add_tags(recording, self._tags)
            writer.keep_out(recording, self._forgotten.get(source.fingerprints[0], ()))
            if job.detections:
                writer.set_meta(detections_key(recording), True)
            source.other_faults[:0] = writer.meta(_faults_key(recording)) or []
            fold = self._fold_of(recording, is_resumed=interrupted is not None)
            for chunk in chain([first], chunks):
                writer.add_thumbnails(recording, chunk.thumbnails)
                fold.add(chunk.observations)
                if chunk.end_s is not None:
                    fold.file_spans()
                    self._commit(source, recording, chunk.end_s, "indexing")
        fold.finish(source.duration_s)
        if interrupted:
            self._filer = SpanFiler(writer)
        self._commit(source, recording, source.duration_s, "partial" if source.faults else "complete")
        self._progress(Progress(source.files, source.duration_s, source.duration_s))
        return recording

    def _fold_of(self, recording: int, is_resumed: bool) -> RecordingFold:
        if is_resumed:
            return ResumedFold(self._writer, recording)
        if self._changes_known != self._writer.outside_changes:
            self._changes_known = self._writer.outside_changes
            self._filer = SpanFiler(self._writer)
        return RecordingFold.begin(self._writer, recording, self._filer)

    def _chunks(self, job: IndexingJob, source: Source, start_s: float) -> "Generator[Chunk]":
        """Yield the source's chunks from `start_s` on, from the workers if the job has excerpts."""
        from firsthand.perception.observer import observe

        if not job.excerpts:
            yield from observe(self._frames(source, start_s), self._load_detector(), job.detections, self._is_paced)
            return
        for chunk in self._schedule.chunks(job, source):
            yield chunk
            self._progress(Progress(source.files, chunk.end_s or source.duration_s, source.duration_s))

    def _frames(self, source: Source, start_s: float) -> Iterator[Frame]:
        """Yield the samples from `start_s` on, and report progress. It seeks there if seeking is exact."""
        rest = None
        if start_s and source.measure():
            rest = source.excerpt(self._sample_hz, start_s)
        frames = rest.frames() if rest else source.frames(self._sample_hz, start_s)
        for frame in frames:
            self._progress(Progress(source.files, frame.time_s, source.duration_s))
            yield frame
        if rest:
            source.other_faults += rest.faults

    def _commit(self, source: Source, recording: int, duration_s: float, status: str) -> None:
        """Store how far the recording has got, so that an interrupted run can go on from `duration_s`."""
        self._writer.set_files(recording, _recorded_files(source))
        self._writer.delete_meta(_faults_key(recording))
        if source.faults and status == "indexing":  # a resumed run does not read the damaged part again
            self._writer.set_meta(_faults_key(recording), source.faults)
        self._writer.set_progress(recording, duration_s, status)
        self._writer.commit()
        self._known.refresh(recording)


def _faults_key(recording: int) -> str:
    """Return the key in `meta` under which an unfinished recording keeps the faults found so far."""
    return f"faults_{recording}"


def _recorded_files(source: Source) -> list[RecordedFile]:
    return [
        RecordedFile(
            path=str(part.path.resolve()),
            fingerprint=fingerprint,
            offset_s=0.0,  # the store adds up the lengths
            duration_s=part.duration_s,
            fps=source.fps,
            size=source.orientation.of_size(part.size),
            started_at=part.started_at,
            rotate=source.orientation.rotate,
            mirror=source.orientation.mirror,
        )
        for part, fingerprint in zip(source.parts, source.fingerprints, strict=True)
    ]


def _resume_s(match: FootageMatch | None) -> float:
    """Return the time from which a source will be read."""
    if match is None:
        return 0.0
    if match.new_from_s is None:
        return match.recording.duration_s
    return resume_time_s(match.recording, match.new_from_s)


def _is_in_place(file: RecordedFile) -> bool:
    """Return whether the stored path still leads to the same footage."""
    path = Path(file.path)
    plain = [path] if is_plain(file.fingerprint) else []
    try:
        return Source([path], file.fps, plain=plain).fingerprints == [file.fingerprint]
    except InputError:
        return False
