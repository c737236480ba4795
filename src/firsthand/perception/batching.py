"""Keeping the network busy while the caller decodes frames and reads the results."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

import torch
from PIL import Image

from firsthand.base.hardware import one_thread
from firsthand.perception.network import PerceivedFrame, PerceptionNetwork

Value = TypeVar("Value")
PendingResult = Callable[[], PerceivedFrame]  # waits for the network
LazyPicture = Image.Image | Callable[[], Image.Image]  # a function is called on the network's thread


@dataclass
class _PictureBatch:
    pictures: list[LazyPicture] = field(default_factory=list)
    results: Future[list[PerceivedFrame]] | None = None  # None until it is started


class BatchQueue:
    """Gathers pictures into batches for a pool of threads. A batch starts when it is full, or a result is wanted."""

    def __init__(self, network: PerceptionNetwork, pool: ThreadPoolExecutor, workers: int) -> None:
        self._network = network
        self._pool = pool
        self._filling = _PictureBatch()
        self.depth = workers * max(2 * network.batch_size, 4)  # pictures to add ahead, so that no worker waits

    def add(self, picture: LazyPicture) -> PendingResult:
        """Queue a picture, and return a function that waits for its result."""
        batch = self._filling
        position = len(batch.pictures)
        batch.pictures.append(picture)
        if len(batch.pictures) >= self._network.batch_size:
            self._start_batch()

        def wait_for_result() -> PerceivedFrame:
            results = batch.results or self._start_batch()
            return results.result()[position]

        return wait_for_result

    def _start_batch(self) -> Future[list[PerceivedFrame]]:
        batch = self._filling
        self._filling = _PictureBatch()
        pictures = (picture() if callable(picture) else picture for picture in batch.pictures)
        batch.results = self._pool.submit(self._network.perceive, pictures)
        return batch.results


@contextmanager
def batch_queue(network: PerceptionNetwork) -> Iterator[BatchQueue]:
    """Yield a queue for a network, and stop its threads afterwards. On a CPU each core runs whole batches alone.

    That beats sharing each matrix product between cores, which stalls them all whenever the decoder takes one.
    """
    with one_thread() as threads:
        workers = network.hardware.workers(threads)
        pool = ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(1,))
        try:
            yield BatchQueue(network, pool, workers)
        finally:
            pool.shutdown(cancel_futures=True)


def read_ahead(values: Iterable[Value], count: int) -> Iterator[Value]:
    """Yield the same values, each once `count` more have been drawn."""
    waiting: deque[Value] = deque()
    for value in values:
        waiting.append(value)
        if len(waiting) > count:
            yield waiting.popleft()
    yield from waiting


def perceive_all(network: PerceptionNetwork, pictures: Iterable[LazyPicture]) -> Generator[PerceivedFrame]:
    """Yield the network's result for each picture, in order, while it works on the next ones."""
    with batch_queue(network) as queue:
        for wait_for_result in read_ahead(map(queue.add, pictures), queue.depth):
            yield wait_for_result()
