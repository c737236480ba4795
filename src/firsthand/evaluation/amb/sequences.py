"""Q1's options: five orders of five objects, of which one happened.

The orders are the five powers of one random cycle. Each of them leads to the same five, so none stands out.
"""

import random
from collections.abc import Collection, Iterator
from itertools import permutations

from firsthand.evaluation.amb.facts import CLEAR_S
from firsthand.evaluation.amb.questions import OPTIONS
from firsthand.evaluation.amb.recall import Recall
from firsthand.store.schema import OBJECTS

Order = tuple[int, ...]


def sequences(recall: Recall, shown: Collection[int], rng: random.Random) -> Iterator[list[Order]]:
    """From each use on, the next five objects. The right order comes first."""
    uses, seen = [use for use in recall.uses if use.owner in shown], set()
    for first, use in enumerate(uses):
        chosen = {use.owner: use.start_s}
        for later in uses[first:]:
            if len(chosen) < OPTIONS and later.start_s >= max(chosen.values()) + CLEAR_S:
                chosen.setdefault(later.owner, later.start_s)
        if len(right := tuple(chosen)) < OPTIONS or right in seen:
            continue
        seen.add(right)
        cycles = [(0, *rest) for rest in permutations(range(1, OPTIONS))]
        for cycle in rng.sample(cycles, len(cycles)):
            orders = [
                tuple(right[cycle[(cycle.index(place) + power) % OPTIONS]] for place in range(OPTIONS))
                for power in range(OPTIONS)
            ]
            if not any(_may_have_happened(recall, order) for order in orders[1:]):
                yield orders
                break


def _may_have_happened(recall: Recall, order: Order) -> bool:
    time_s = 0.0
    for id in order:
        starts_s = [use.start_s for use in recall.spans[OBJECTS][id] if use.start_s > time_s - CLEAR_S]
        if not starts_s:
            return False
        time_s = max(time_s, starts_s[0])
    return True
