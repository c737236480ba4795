"""Keeping workers busy ahead of the writer, across the ends of recordings."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING

from firsthand.base.errors import InputError, ModelError
from firsthand.base.observation import CHUNK_S
from firsthand.importers.detections.given import GivenDetections
from firsthand.indexing.workers import Observed, Workers
from firsthand.video.source import Excerpt, Source

if TYPE_CHECKING:
    from firsthand.perception.detector import Detector
    from firsthand.perception.observer import Chunk

EXCERPT_S = 3 * CHUNK_S
AHEAD = 2  # excerpts for each worker


@dataclass(eq=False)
class Job:
    """One recording to index. It has a `source`, or else the `error` of opening it."""

    files: tuple[str, ...]
    source: Source | None = None
    given: GivenDetections | None = None
    error: InputError | None = None
    excerpts: list[Excerpt] = field(default_factory=list)  # none where the writer reads it itself


def excerpts_of(source: Source, rate_hz: float, start_s: float) -> list[Excerpt]:
    starts_s = [
        start_s + EXCERPT_S * number for number in range(max(math.ceil((source.duration_s - start_s) / EXCERPT_S), 1))
    ]
    return [source.excerpt(rate_hz, *times) for times in zip(starts_s, [*starts_s[1:], math.inf], strict=True)]


class Schedule:
    def __init__(
        self, workers: Callable[[], Workers], detector: Callable[[], "Detector"], is_paced: bool, jobs: Iterable[Job]
    ) -> None:
        self._workers, self._detector, self._is_paced = workers, detector, is_paced
        self._coming = ((job, excerpt) for job in jobs for excerpt in job.excerpts)
        self._started: deque[tuple[Job, Callable[[], Observed]]] = deque()

    def stretches(self, job: Job, source: Source) -> Iterator["Chunk"]:
        """Ask for the jobs in their order. What was started for one that is passed over is dropped."""
        for excerpt in job.excerpts:
            while (started := self._next())[0] is not job:
                pass
            stretches, faults, features_id = started[1]()
            if features_id != self._detector().features_id:
                raise ModelError("a worker has other heads or another backbone than this machine")
            source.other_faults += faults
            yield from stretches[:-1]
            yield replace(stretches[-1], end_s=excerpt.end_s if excerpt.end_s < math.inf else None)

    def _next(self) -> tuple[Job, Callable[[], Observed]]:
        detector, workers = self._detector(), self._workers()
        for job, excerpt in islice(self._coming, AHEAD * workers.count - len(self._started)):
            self._started.append((job, workers.submit(detector, excerpt, self._is_paced)))
        return self._started.popleft()
