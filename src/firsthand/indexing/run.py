"""Indexing inputs into a memory file, and folding its observations again."""

import math
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from firsthand.base.errors import InputError, SettingError
from firsthand.base.progress import Progress
from firsthand.fold.settings import Settings
from firsthand.importers.detections.files import read_detections
from firsthand.indexing.cluster import RayPool
from firsthand.indexing.consistency import store_or_check_models, store_or_check_settings
from firsthand.indexing.folding import fold_again
from firsthand.indexing.indexer import Indexer
from firsthand.indexing.outcome import Outcome
from firsthand.indexing.schedule import IndexingJob
from firsthand.indexing.workers import ProcessPool, WorkerPool
from firsthand.query.search.guessing import refresh_guesses
from firsthand.store.guesses import has_views
from firsthand.store.writer import writing
from firsthand.video.discovery.recordings import DiscoveredRecording
from firsthand.video.frame import Orientation
from firsthand.video.source import Source

if TYPE_CHECKING:
    from firsthand.perception.detector import Detector

MOST_PROCESSES = 128


def index_inputs(
    recordings: Sequence[DiscoveredRecording],
    path: Path,
    *,
    fps: float | None,
    orientation: Orientation,
    tags: Sequence[str],
    sample_hz: float | None,
    settings: Settings | None,
    load_detector: Callable[[], "Detector"],
    check_models: bool,
    detections: Path | None,
    workers: int | None,
    ray: str | None,
    progress: Callable[[Progress], None],
) -> Generator[Outcome]:
    """Add each recording to the memory, and yield what became of it. A bad input does not stop the others.

    With `check_models`, the detector must be the memory's even if no video is new. `detections` is a file of another
    detector's boxes, or a folder of such files. `ray` is a cluster's address, or "local".
    """
    check_worker_count(workers, on_one_machine=not ray)
    process_count = workers or 1

    with writing(path, create=True) as writer, ExitStack() as stack:

        @cache
        def start_workers() -> WorkerPool:
            pool = RayPool(ray, workers) if ray else ProcessPool(process_count)
            return stack.enter_context(closing(pool))

        @cache
        def load_checked_detector() -> "Detector":
            with writer.paused():
                detector = load_detector()
            return store_or_check_models(writer, path, detector)

        is_paced = store_or_check_settings(writer, path, sample_hz, settings)
        if check_models and writer.meta("features") is not None:
            load_checked_detector()

        uses_workers = bool(ray) or process_count > 1
        indexer = Indexer(
            writer, load_checked_detector, start_workers if uses_workers else None, is_paced, tags, progress
        )
        jobs = (_open_job(recording, fps, orientation, detections) for recording in recordings)
        yield from indexer.add_all(jobs)
        if has_views(writer):
            refresh_guesses(writer)
            writer.commit()


def check_worker_count(workers: int | None, on_one_machine: bool) -> None:
    most_workers = MOST_PROCESSES if on_one_machine else math.inf
    if workers is not None and not 1 <= workers <= most_workers:
        raise SettingError(f"workers must be from 1 to {MOST_PROCESSES} on one machine, not {workers}")


def _open_job(
    recording: DiscoveredRecording, fps: float | None, orientation: Orientation, detections: Path | None
) -> IndexingJob:
    """Open a recording's files and its detections. If that fails, the job holds the error."""
    job = IndexingJob(tuple(map(str, recording.paths)))
    try:
        if recording.error:
            raise InputError(recording.error)
        source = Source(recording.paths, fps, orientation, are_chapters=recording.chapters)
        source.other_faults += recording.missing
        if detections:
            job.detections = read_detections(detections, source.parts[0].path, source.duration_s)
        job.source = source
    except InputError as error:
        job.error = error
    return job


def create_memory(path: Path) -> None:
    """Create an empty memory, for readers to wait on. A memory that exists is left as it is."""
    with writing(path, create=True) as writer:
        writer.commit()


def rebuild_memory(path: Path, settings: Settings | None) -> None:
    """Fold the stored observations with new settings, in one transaction. Without any, nothing changes."""
    with writing(path) as writer:
        if settings:
            fold_again(writer, settings)
            refresh_guesses(writer)
            writer.commit()
