"""The known objects, or the known places, and the paper's mean similarity to each."""

from collections.abc import Collection, Iterator

import numpy as np

from firsthand.perception.observation import unit


class Gallery:
    def __init__(self) -> None:
        self._sums = np.zeros((0, 0))  # row i belongs to id i
        self._counts = np.zeros(0)
        self._rooms = np.zeros((0, 0), np.float32)  # the sum of the views in which each was held
        self._from_elsewhere = np.zeros(0, bool)  # known only from earlier recordings
        self.next_id = 1

    def start_recording(self) -> None:
        self._from_elsewhere[:] = True

    def add(self, identity: int, feature: np.ndarray, room: np.ndarray | None = None) -> None:
        if identity >= len(self._counts):
            more = 2 * identity + 1 - len(self._counts)
            self._sums = np.pad(self._sums, ((0, more), (0, len(feature) - self._sums.shape[1])))
            self._counts, self._from_elsewhere = (
                np.pad(one, (0, more)) for one in (self._counts, self._from_elsewhere)
            )
        if room is not None:
            if self._rooms.shape != (shape := (len(self._counts), len(room))):
                self._rooms = np.pad(
                    self._rooms, [(0, new - old) for new, old in zip(shape, self._rooms.shape, strict=True)]
                )
            self._rooms[identity] += room
        self._from_elsewhere[identity] = False
        self._sums[identity] += feature
        self._counts[identity] += 1
        self.next_id = max(self.next_id, identity + 1)

    def remove(self, identity: int, feature: np.ndarray, room: np.ndarray) -> None:
        self._rooms[identity] -= room
        self._sums[identity] -= feature
        self._counts[identity] -= 1

    def best(self, feature: np.ndarray, excluded: Collection[int] = ()) -> tuple[int | None, float]:
        """The id with the highest mean cosine between its members and `feature` (Eq. 2), and that mean."""
        return next(self.ranked(feature, excluded), (None, -1.0))

    def ranked(self, feature: np.ndarray, excluded: Collection[int] = ()) -> Iterator[tuple[int, float]]:
        counts = self._counts[: self.next_id]
        allowed = counts > 0
        allowed[list(excluded)] = False
        if allowed.any():
            means = np.where(allowed, self._sums[: self.next_id] @ feature / np.maximum(counts, 1), -np.inf)
            for _ in range(allowed.sum()):
                yield (best := int(means.argmax())), float(means[best])
                means[best] = -np.inf

    def room_likeness(self, identity: int, room: np.ndarray) -> float:
        """1 where the room is not in doubt, since it was held in this recording too, or is not known."""
        if not self._from_elsewhere[identity] or identity >= len(self._rooms) or not self._rooms[identity].any():
            return 1.0
        return float(unit(self._rooms[identity]) @ room)
