"""Perception in other processes. Each takes an excerpt, and one writer folds what they return, in order."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from firsthand.base.errors import FirsthandError
from firsthand.video.source import Excerpt

if TYPE_CHECKING:
    from firsthand.perception.detector import Detector
    from firsthand.perception.observer import Chunk

ATTEMPTS = 4
MOST_ON_WINDOWS = 61  # Python's process pool refuses more there
LOST = f"a worker was lost {ATTEMPTS} times on the same stretch; it may be short of memory"


class Observed(NamedTuple):
    stretches: "list[Chunk]"
    faults: list[str]
    features_id: str


class Workers(Protocol):
    count: int

    def submit(self, detector: "Detector", excerpt: Excerpt, is_paced: bool) -> Callable[[], Observed]:
        """Starts the work. The function waits for it, and does it again if its worker is lost."""

    def close(self) -> None: ...


def observe_excerpt(arguments: tuple[Any, ...], threads: int, excerpt: Excerpt, is_paced: bool) -> Observed:
    from firsthand.perception.observer import observe

    detector = _detector(arguments, threads)
    return Observed(list(observe(excerpt.frames(), detector, None, is_paced)), excerpt.faults, detector.features_id)


@cache
def _detector(arguments: tuple[Any, ...], threads: int) -> "Detector":
    import torch

    from firsthand.perception.detector import Detector

    torch.set_num_threads(threads)
    return Detector(*arguments)


class Processes:
    def __init__(self, count: int) -> None:
        self.count = min(count, MOST_ON_WINDOWS) if sys.platform == "win32" else count
        self._pool = self._start(self.count)

    def submit(self, detector: "Detector", excerpt: Excerpt, is_paced: bool) -> Callable[[], Observed]:
        import torch

        call = observe_excerpt, detector.arguments, max(torch.get_num_threads() // self.count, 1), excerpt, is_paced

        def start() -> Any:
            try:
                return self._pool.submit(*call)
            except BrokenExecutor:  # one lost process takes the whole pool with it
                self._pool = self._start(self.count)
                return self._pool.submit(*call)

        def result(future: Any = start()) -> Observed:  # noqa: B008
            for _ in range(ATTEMPTS):
                try:
                    return future.result()
                except BrokenExecutor:
                    future = start()
            raise FirsthandError(LOST)

        return result

    def close(self) -> None:
        for process in list((self._pool._processes or {}).values()):  # `kill_workers` needs Python 3.14
            process.kill()
        self._pool.shutdown(cancel_futures=True)

    @staticmethod
    def _start(count: int) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), initializer=_follow_parent)


def _follow_parent() -> None:
    """Ctrl-C is the writer's to handle, and a killed writer must leave no worker behind."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if parent := multiprocessing.parent_process():
        threading.Thread(target=lambda: parent.join() or os._exit(1), daemon=True).start()  # type: ignore[func-returns-value]
