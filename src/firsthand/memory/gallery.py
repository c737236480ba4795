"""The known objects, or the known places, and the paper's mean similarity to each."""

from collections.abc import Collection

import numpy as np


class Gallery:
    def __init__(self) -> None:
        self._sums = np.zeros((0, 0))  # row i belongs to id i
        self._counts = np.zeros(0)
        self.next_id = 1

    def add(self, identity: int, feature: np.ndarray) -> None:
        if identity >= len(self._counts):
            more = 2 * identity + 1 - len(self._counts)
            self._sums = np.pad(self._sums, ((0, more), (0, len(feature) - self._sums.shape[1])))
            self._counts = np.pad(self._counts, (0, more))
        self._sums[identity] += feature
        self._counts[identity] += 1
        self.next_id = max(self.next_id, identity + 1)

    def remove(self, identity: int, feature: np.ndarray) -> None:
        self._sums[identity] -= feature
        self._counts[identity] -= 1

    def best(self, feature: np.ndarray, excluded: Collection[int] = ()) -> tuple[int | None, float]:
        """The id with the highest mean cosine between its members and `feature` (Eq. 2), and that mean."""
        counts = self._counts[: self.next_id]
        allowed = counts > 0
        allowed[list(excluded)] = False
        if not allowed.any():
            return None, -1.0
        means = np.where(allowed, self._sums[: self.next_id] @ feature / np.maximum(counts, 1), -np.inf)
        return int(means.argmax()), float(means.max())
