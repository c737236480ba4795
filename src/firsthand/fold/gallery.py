"""The known objects, or the known places, and the paper's mean similarity to each."""

from collections.abc import Callable, Collection

import numpy as np

ROUNDING = 1e-4  # far more than float32 can be off by in a cosine

Fits = Callable[[np.ndarray, np.ndarray], np.ndarray]  # from ids and their similarities to a mask


class Gallery:
    def __init__(self) -> None:
        self._sums = np.zeros((0, 0))  # row i belongs to id i
        self._counts = np.zeros(0, int)
        self._means = np.zeros((0, 0), np.float32)  # all of these are read for each hold, so they are kept small
        self._rooms = np.zeros((0, 0), np.float32)  # the sum of the views in which each was held
        self._from_elsewhere = np.zeros(0, bool)  # known only from earlier recordings
        self.next_id = 1

    def start_recording(self) -> None:
        self._from_elsewhere[:] = True

    def add(self, identity: int, feature: np.ndarray, room: np.ndarray | None = None, count: int = 1) -> None:
        """`feature` and `room` are sums over `count` members."""
        rows = len(self._counts) if identity < len(self._counts) else 2 * identity + 1
        self._sums, self._means = (_grown(one, rows, len(feature)) for one in (self._sums, self._means))
        self._counts, self._from_elsewhere = (_grown(one, rows) for one in (self._counts, self._from_elsewhere))
        self._rooms = _grown(self._rooms, rows, self._rooms.shape[1] if room is None else len(room))
        if room is not None:
            self._rooms[identity] += room
        self._from_elsewhere[identity] = False
        self._sums[identity] += feature
        self._counts[identity] += count
        self._means[identity] = self._sums[identity] / max(self._counts[identity], 1)
        self.next_id = max(self.next_id, identity + 1)

    def remove(self, identity: int, feature: np.ndarray, room: np.ndarray) -> None:
        self.add(identity, -feature, -room, -1)

    def best(
        self, feature: np.ndarray, excluded: Collection[int] = (), fits: Fits | None = None
    ) -> tuple[int | None, float]:
        """The id with the highest mean cosine between its members and `feature` (Eq. 2), and that mean.

        Only ids that `fits` accepts count. Of equals, the lowest wins.
        """
        if self.next_id == 1:
            return None, -1.0
        rough = self._means[: self.next_id] @ feature.astype(np.float32)
        rough[self._counts[: self.next_id] == 0] = rough[list(excluded)] = -np.inf
        least, reach = float(rough.max()), 0.01
        while least > -np.inf:
            # The rough pass only says where to look. What decides does not depend on how BLAS splits its sums.
            ids = np.flatnonzero(rough >= least - ROUNDING)
            exact = np.einsum("ij,j->i", self._sums[ids], feature) / self._counts[ids]
            exact = np.where(fits(ids, exact), exact, -np.inf) if fits else exact
            if exact.max() >= least - ROUNDING / 2:
                return int(ids[exact.argmax()]), float(exact.max())
            rough[ids[exact == -np.inf]] = -np.inf
            least, reach = float(rough.max()) - reach, 2 * reach
        return None, -1.0

    def room_likeness(self, ids: np.ndarray, room: np.ndarray) -> np.ndarray:
        """1 where the room is not in doubt, since it was held in this recording too, or is not known."""
        rooms = self._rooms[ids]
        lengths = np.sqrt(np.einsum("ij,ij->i", rooms, rooms))
        likeness, doubted = np.ones(len(ids)), self._from_elsewhere[ids] & (lengths > 0)
        if doubted.any():
            likeness[doubted] = np.einsum("ij,j->i", rooms, room)[doubted] / lengths[doubted]
        return likeness


def _grown(array: np.ndarray, *shape: int) -> np.ndarray:
    if array.shape == shape:
        return array
    return np.pad(array, [(0, new - old) for new, old in zip(shape, array.shape, strict=True)])
