"""The known objects, or the known places, and the paper's mean similarity to each."""

from collections.abc import Callable, Collection

import numpy as np

ROUNDING = 1e-4  # far more than float32 can be off by in a cosine
FIRST_STEP = 0.01  # how far the search lowers its bar when the best instances are refused; it doubles each time

# From ids and their similarities to a mask of those that may be chosen.
InstanceFilter = Callable[[np.ndarray, np.ndarray], np.ndarray]
_SavedInstance = tuple[np.ndarray, np.ndarray, int]  # the sum of its features, that of its rooms, and its count


class Gallery:
    """The paper's instances, numbered from 1.

    Features have unit length, so the mean cosine to an instance's members is the product with their mean feature.
    Only their sum and their count are kept. Row i of each array belongs to id i.
    """

    def __init__(self) -> None:
        self._sums = np.zeros((0, 0))
        self._counts = np.zeros(0, int)
        self._means = np.zeros((0, 0), np.float32)  # each search reads all of these, so they are kept small
        self._rooms = np.zeros((0, 0), np.float32)  # the sum of the features of the frames in which each was held
        self._from_elsewhere = np.zeros(0, bool)  # known only from earlier recordings
        self.next_id = 1
        self._checkpoint: tuple[int, dict[int, _SavedInstance]] | None = None  # `next_id`, and the rows changed since

    def checkpoint(self) -> None:
        """Remember the gallery as it is now, for `roll_back`."""
        self._checkpoint = self.next_id, {}

    def roll_back(self) -> None:
        """Take back all that was added since the last checkpoint."""
        if self._checkpoint is None:
            return
        self.next_id, saved = self._checkpoint
        for instance, (feature_sum, room_sum, count) in saved.items():
            self._sums[instance] = feature_sum
            self._rooms[instance] = room_sum if len(room_sum) else 0
            self._counts[instance] = count
            self._means[instance] = feature_sum / max(count, 1)
        saved.clear()

    def start_recording(self) -> None:
        """Note that every instance so far comes from another recording."""
        self._from_elsewhere[:] = True

    def add(self, instance: int, feature: np.ndarray, room: np.ndarray | None = None, count: int = 1) -> None:
        """Add `count` members to an instance, which may be new. `feature` and `room` are the sums over them."""
        room_size = self._rooms.shape[1] if room is None else len(room)
        self._make_space(instance, len(feature), room_size)
        if self._checkpoint and instance not in self._checkpoint[1]:
            before = self._sums[instance].copy(), self._rooms[instance].copy(), int(self._counts[instance])
            self._checkpoint[1][instance] = before
        if room is not None:
            self._rooms[instance] += room
        self._from_elsewhere[instance] = False
        self._sums[instance] += feature
        self._counts[instance] += count
        self._means[instance] = self._sums[instance] / max(self._counts[instance], 1)
        self.next_id = max(self.next_id, instance + 1)

    def remove(self, instance: int, feature: np.ndarray, room: np.ndarray) -> None:
        """Take back a member that was added."""
        self.add(instance, -feature, -room, -1)

    def best(
        self, feature: np.ndarray, excluded: Collection[int] = (), fits: InstanceFilter | None = None
    ) -> tuple[int | None, float]:
        """Return the id with the highest mean cosine between its members and `feature` (Eq. 2), and that mean.

        Only ids that are not `excluded` and that `fits` accepts count; with none, the result is (None, -1).
        Of equals, the lowest id wins.
        """
        if self.next_id == 1:
            return None, -1.0
        # A fast pass makes the shortlist. The exact one decides, since it does not depend on how BLAS splits its sums.
        rough = self._means[: self.next_id] @ feature.astype(np.float32)
        rough[self._counts[: self.next_id] == 0] = -np.inf
        rough[list(excluded)] = -np.inf
        bar = float(rough.max())
        step = FIRST_STEP
        while bar > -np.inf:
            shortlist = np.flatnonzero(rough >= bar - ROUNDING)
            exact = np.einsum("ij,j->i", self._sums[shortlist], feature) / self._counts[shortlist]
            if fits:
                exact = np.where(fits(shortlist, exact), exact, -np.inf)
            if exact.max() >= bar - ROUNDING / 2:
                return int(shortlist[exact.argmax()]), float(exact.max())
            rough[shortlist[exact == -np.inf]] = -np.inf
            bar = float(rough.max()) - step
            step *= 2
        return None, -1.0

    def room_similarities(self, ids: np.ndarray, room: np.ndarray) -> np.ndarray:
        """Return the cosine between `room` and the room of each id.

        It is 1 for an object that was held in this recording too, or whose room is not known.
        """
        rooms = self._rooms[ids]
        lengths = np.sqrt(np.einsum("ij,ij->i", rooms, rooms))
        similarities = np.ones(len(ids))
        in_doubt = self._from_elsewhere[ids] & (lengths > 0)
        if in_doubt.any():
            similarities[in_doubt] = np.einsum("ij,j->i", rooms, room)[in_doubt] / lengths[in_doubt]
        return similarities

    def _make_space(self, instance: int, feature_size: int, room_size: int) -> None:
        """Grow the arrays to hold an instance. They double, so that growing is rare."""
        rows = len(self._counts) if instance < len(self._counts) else 2 * instance + 1
        self._sums = _padded(self._sums, rows, feature_size)
        self._means = _padded(self._means, rows, feature_size)
        self._rooms = _padded(self._rooms, rows, room_size)
        self._counts = _padded(self._counts, rows)
        self._from_elsewhere = _padded(self._from_elsewhere, rows)


def _padded(array: np.ndarray, *shape: int) -> np.ndarray:
    """Return the array, filled up to `shape` with zeros."""
    if array.shape == shape:
        return array
    return np.pad(array, [(0, new - old) for new, old in zip(shape, array.shape, strict=True)])
