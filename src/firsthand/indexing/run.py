"""Indexing inputs into a memory file, and folding its observations again."""

import math
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from firsthand.base.errors import InputError, MemoryFileError, SettingError
from firsthand.base.observation import SAMPLE_HZ
from firsthand.base.progress import Progress
from firsthand.fold.settings import Settings
from firsthand.importers.detections.given import GivenDetections
from firsthand.indexing.cluster import Cluster
from firsthand.indexing.folding import fold_again
from firsthand.indexing.indexer import Indexer
from firsthand.indexing.outcome import Outcome
from firsthand.indexing.schedule import Job
from firsthand.indexing.workers import Processes, Workers
from firsthand.store.writer import Writer, writing
from firsthand.video.discovery import DiscoveredRecording
from firsthand.video.frame import Orientation
from firsthand.video.source import Source

if TYPE_CHECKING:
    from firsthand.perception.detector import Detector

MOST_PROCESSES = 128
SAMPLE_HZ_RANGE = (1.0, 60.0)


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
    detections: Callable[[Source], GivenDetections] | None,
    workers: int | None,
    ray: str | None,
    progress: Callable[[Progress], None],
) -> Generator[Outcome]:
    """Add each recording to the memory. A bad input does not stop the others.

    With `check_models`, the detector must be the memory's even if no video is new.
    """
    if workers is not None and not 1 <= workers <= (math.inf if ray else MOST_PROCESSES):
        raise SettingError(f"workers must be from 1 to {MOST_PROCESSES} on one machine, not {workers}")

    def opened(found: DiscoveredRecording) -> Job:
        job = Job(tuple(map(str, found.paths)))
        try:
            if found.error:
                raise InputError(found.error)
            source = Source(found.paths, fps, orientation, skip_bad=found.chapters)
            source.other_faults += found.missing
            job.source, job.given = source, detections(source) if detections else None
        except InputError as error:
            job.error = error
        return job

    with writing(path, create=True) as writer, ExitStack() as stack:

        @cache
        def started() -> Workers:
            return stack.enter_context(closing(Cluster(ray, workers) if ray else Processes(workers or 1)))

        is_paced = agree_on(writer, path, sample_hz, settings)
        detector = cache(lambda: agree_on_models(writer, path, load_detector()))
        if check_models and writer.meta("features") is not None:
            detector()
        indexer = Indexer(writer, detector, started if ray or (workers or 1) > 1 else None, is_paced, tags, progress)
        yield from indexer.add_all(map(opened, recordings))


def create_memory(path: Path) -> None:
    """An empty memory, for readers to wait on. One that exists is left as it is."""
    with writing(path, create=True) as writer:
        writer.commit()


def agree_on(writer: Writer, path: Path, sample_hz: float | None, settings: Settings | None) -> bool:
    """Returns whether samples may be left out: only where no rate is named, now or when the memory was made."""
    if sample_hz is not None and not SAMPLE_HZ_RANGE[0] <= sample_hz <= SAMPLE_HZ_RANGE[1]:
        raise SettingError("the sample rate must be from {:g} to {:g} a second".format(*SAMPLE_HZ_RANGE))
    if writer.meta("sample_hz") is None:
        # Under the paper's thresholds, a sample that stood for two would start an interaction alone.
        writer.set_meta("paced", sample_hz is None and (settings or Settings()).start_s > 2 / SAMPLE_HZ)
    _keep_or_check(writer, path, "sample_hz", sample_hz, SAMPLE_HZ, "another sample rate")
    chosen = asdict(settings) if settings else None
    _keep_or_check(writer, path, "settings", chosen, asdict(Settings()), "other settings; `rebuild` changes them")
    return sample_hz is None and bool(writer.meta("paced"))


def agree_on_models(writer: Writer, path: Path, detector: "Detector") -> "Detector":
    cause = "other heads or another backbone, whose features do not compare; use a new memory"
    _keep_or_check(writer, path, "features", detector.features_id, None, cause)
    return detector


def _keep_or_check(writer: Writer, path: Path, key: str, wanted: object, default: object, cause: str) -> None:
    """One memory is made one way throughout."""
    stored = writer.meta(key)
    if stored is None:
        writer.set_meta(key, default if wanted is None else wanted)
    elif wanted is not None and wanted != (default | stored if isinstance(default, dict) else stored):
        raise MemoryFileError(f"{path}: this memory was made with {cause}")


def rebuild_memory(path: Path, settings: Settings | None) -> None:
    """Fold the stored observations again, in one transaction."""
    with writing(path) as writer:
        fold_again(writer, settings or writer.settings())
        writer.commit()
