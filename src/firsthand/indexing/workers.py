"""Perception in other processes. Each takes an excerpt, and one writer folds what they return, in order."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from firsthand.base.errors import FirsthandError
from firsthand.video.source import Excerpt

if TYPE_CHECKING:
    from firsthand.perception.detector import Detector
    from firsthand.perception.observer import Chunk

ATTEMPTS = 4
MOST_ON_WINDOWS = 61  # Python's process pool refuses more there
LOST = f"a worker was lost {ATTEMPTS} times on the same part of a video; it may be short of memory"


class ExcerptResult(NamedTuple):
    """What a worker saw in an excerpt. `features_id` identifies the models that it used."""

    chunks: "list[Chunk]"
    faults: list[str]
    features_id: str


class WorkerPool(Protocol):
    """Runs perception on excerpts, `count` of them at a time."""

    count: int

    def submit(self, detector: "Detector", excerpt: Excerpt, is_paced: bool) -> Callable[[], ExcerptResult]:
        """Start the work. Return a function that waits for its result, and retries if the worker is lost."""

    def close(self) -> None: ...


def observe_excerpt(arguments: tuple[Any, ...], threads: int, excerpt: Excerpt, is_paced: bool) -> ExcerptResult:
    """Run perception on an excerpt, in a worker. The detector is built from `arguments` once in each process."""
    from firsthand.perception.observer import observe

    detector = _load_detector(arguments, threads)
    chunks = list(observe(excerpt.frames(), detector, None, is_paced))
    return ExcerptResult(chunks, excerpt.faults, detector.features_id)


@cache
def _load_detector(arguments: tuple[Any, ...], threads: int) -> "Detector":
    import torch

    from firsthand.perception.detector import Detector

    torch.set_num_threads(threads)
    return Detector(*arguments)


class ProcessPool:
    """A WorkerPool of processes on this machine."""

    def __init__(self, count: int) -> None:
        self.count = min(count, MOST_ON_WINDOWS) if sys.platform == "win32" else count
        self._pool = self._start(self.count)

    def submit(self, detector: "Detector", excerpt: Excerpt, is_paced: bool) -> Callable[[], ExcerptResult]:
        import torch

        threads = max(torch.get_num_threads() // self.count, 1)
        task = partial(observe_excerpt, detector.arguments, threads, excerpt, is_paced)
        future = self._submit_task(task)

        def result() -> ExcerptResult:
            nonlocal future
            for _ in range(ATTEMPTS):
                try:
                    return future.result()
                except BrokenExecutor:
                    future = self._submit_task(task)
            raise FirsthandError(LOST)

        return result

    def close(self) -> None:
        for process in list((self._pool._processes or {}).values()):  # `kill_workers` needs Python 3.14
            process.kill()
        self._pool.shutdown(cancel_futures=True)

    def _submit_task(self, task: Callable[[], ExcerptResult]) -> Future[ExcerptResult]:
        try:
            return self._pool.submit(task)
        except BrokenExecutor:  # one lost process takes the whole pool with it
            self._pool = self._start(self.count)
            return self._pool.submit(task)

    @staticmethod
    def _start(count: int) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), initializer=_follow_parent)


def _follow_parent() -> None:
    """Leave Ctrl-C to the writer, and end this worker if the writer is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    if parent:
        parent.join()
        os._exit(1)
