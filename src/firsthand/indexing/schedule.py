"""Keeping workers busy ahead of the writer, across the ends of recordings."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice, pairwise
from typing import TYPE_CHECKING

from firsthand.base.errors import InputError, ModelError
from firsthand.base.observation import CHUNK_S
from firsthand.importers.detections.given import GivenDetections
from firsthand.indexing.workers import ExcerptResult, WorkerPool
from firsthand.video.source import Excerpt, Source

if TYPE_CHECKING:
    from firsthand.perception.detector import Detector
    from firsthand.perception.observer import Chunk

EXCERPT_S = 3 * CHUNK_S
AHEAD = 2  # excerpts for each worker


@dataclass(eq=False)
class IndexingJob:
    """One recording to index. It has a `source`, or else the `error` of opening it."""

    files: tuple[str, ...]
    source: Source | None = None
    detections: GivenDetections | None = None
    error: InputError | None = None
    excerpts: list[Excerpt] = field(default_factory=list)  # none where the writer reads it itself


def excerpts_of(source: Source, rate_hz: float, start_s: float) -> list[Excerpt]:
    """Divide a source from `start_s` on. The last excerpt has no end, so that it takes whatever is left."""
    count = max(math.ceil((source.duration_s - start_s) / EXCERPT_S), 1)
    bounds_s = [start_s + EXCERPT_S * number for number in range(count)] + [math.inf]
    return [source.excerpt(rate_hz, from_s, to_s) for from_s, to_s in pairwise(bounds_s)]


class Schedule:
    """Hands the jobs' excerpts to the workers a little before the writer needs them."""

    def __init__(
        self,
        start_workers: Callable[[], WorkerPool],
        load_detector: Callable[[], "Detector"],
        is_paced: bool,
        jobs: Iterable[IndexingJob],
    ) -> None:
        self._start_workers = start_workers
        self._load_detector = load_detector
        self._is_paced = is_paced
        self._waiting = ((job, excerpt) for job in jobs for excerpt in job.excerpts)
        self._started: deque[tuple[IndexingJob, Callable[[], ExcerptResult]]] = deque()

    def chunks(self, job: IndexingJob, source: Source) -> Iterator["Chunk"]:
        """Yield a job's chunks, and add the workers' faults to `source`. Jobs must be asked for in their order."""
        for excerpt in job.excerpts:
            result = self._next_result(job)
            if result.features_id != self._load_detector().features_id:
                raise ModelError("a worker has other heads or another backbone than this machine")
            source.other_faults += result.faults
            yield from result.chunks[:-1]
            yield replace(result.chunks[-1], end_s=excerpt.end_s if excerpt.end_s < math.inf else None)

    def _next_result(self, job: IndexingJob) -> ExcerptResult:
        """Wait for the job's next excerpt. What was started for a job that the writer passed over is dropped."""
        while True:
            self._fill_workers()
            started_job, wait_for_result = self._started.popleft()
            if started_job is job:
                return wait_for_result()

    def _fill_workers(self) -> None:
        detector = self._load_detector()
        workers = self._start_workers()
        room = AHEAD * workers.count - len(self._started)
        for job, excerpt in islice(self._waiting, room):
            self._started.append((job, workers.submit(detector, excerpt, self._is_paced)))
