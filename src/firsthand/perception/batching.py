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

Item = TypeVar("Item")
PendingView = Callable[[], PerceivedFrame]  # waits for the view
Picture = Image.Image | Callable[[], Image.Image]  # a function is called on the network's thread


@dataclass
class _Batch:
    pictures: list[Picture] = field(default_factory=list)
    views: Future[list[PerceivedFrame]] | None = None


class Queue:
    """A batch starts when it is full, or when one of its views is wanted."""

    def __init__(self, network: PerceptionNetwork, pool: ThreadPoolExecutor, workers: int) -> None:
        self._network, self._pool, self._filling = network, pool, _Batch()
        self.depth = workers * max(2 * network.batch_size, 4)  # pictures to add ahead, so that no worker waits

    def add(self, picture: Picture) -> PendingView:
        batch, position = self._filling, len(self._filling.pictures)
        batch.pictures.append(picture)
        if len(batch.pictures) >= self._network.batch_size:
            self._start()
        return lambda: (batch.views or self._start()).result()[position]

    def _start(self) -> Future[list[PerceivedFrame]]:
        batch, self._filling = self._filling, _Batch()
        batch.views = self._pool.submit(
            self._network.perceive, (one() if callable(one) else one for one in batch.pictures)
        )
        return batch.views


@contextmanager
def queue_of(network: PerceptionNetwork) -> Iterator[Queue]:
    """On a CPU each core runs whole batches alone.

    That beats sharing each matrix product between cores, which stalls them all whenever the decoder takes one.
    """
    with one_thread() as threads:
        workers = network.hardware.workers(threads)
        pool = ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(1,))
        try:
            yield Queue(network, pool, workers)
        finally:
            pool.shutdown(cancel_futures=True)


def ahead(items: Iterable[Item], count: int) -> Iterator[Item]:
    """The same items, each given once `count` more have been drawn."""
    waiting: deque[Item] = deque()
    for item in items:
        waiting.append(item)
        if len(waiting) > count:
            yield waiting.popleft()
    yield from waiting


def views(network: PerceptionNetwork, pictures: Iterable[Picture]) -> Generator[PerceivedFrame]:
    with queue_of(network) as queue:
        yield from (view() for view in ahead(map(queue.add, pictures), queue.depth))
