"""Another detector's hands and objects, in place of our own. Features, tracking and motion stay ours."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from firsthand.base.geometry import Box, Side

FURTHEST_S = 0.5
NEAREST_S = 0.02


@dataclass(frozen=True)
class GivenHand:
    """A hand as another detector found it, with what it holds."""

    side: Side
    score: float
    box: Box
    holding: bool  # may be true with no object found
    objects: tuple[tuple[float, Box], ...]  # score and box, the main one first


class GivenDetections:
    """Another detector's results for one recording. `hands(i)` gives the hands at `times_s[i]`, which rise."""

    def __init__(self, times_s: Sequence[float], hands: Callable[[int], list[GivenHand]]) -> None:
        self._times_s = times_s
        self._hands = hands
        step_s = median([later - earlier for earlier, later in pairwise(times_s)] or [0])
        self._reach_s = min(step_s / 2, FURTHEST_S) + NEAREST_S

    def at(self, time_s: float) -> list[GivenHand]:
        """Return the best hand of each side in the nearest entry. A time that is left out has no hands."""
        after = bisect_left(self._times_s, time_s)
        around = range(max(after - 1, 0), min(after + 1, len(self._times_s)))
        nearest = min(around, key=lambda index: abs(self._times_s[index] - time_s))
        if abs(self._times_s[nearest] - time_s) > self._reach_s:
            return []
        best = {hand.side: hand for hand in sorted(self._hands(nearest), key=lambda hand: hand.score)}
        return [best[side] for side in sorted(best)]
