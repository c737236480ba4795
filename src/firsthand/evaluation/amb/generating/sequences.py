"""Q1's options: five orders of five objects, of which one happened.

The orders are the five powers of one random cycle. Each of them leads to the same five, so none stands out.
"""

import random
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, permutations

from firsthand.evaluation.amb.generating.stems import CLEAR_S
from firsthand.evaluation.amb.lookup import Recall
from firsthand.evaluation.amb.questions.question import OPTIONS
from firsthand.store.bare_spans import BareSpan
from firsthand.store.kinds import OBJECTS

Order = tuple[int, ...]
STRIDES = (1, 2)
CYCLES = [(0, *rest) for rest in permutations(range(1, OPTIONS))]


def sequences(recall: Recall, shown: Collection[int], rng: random.Random) -> Iterator[list[Order]]:
    """From each use on, the next five objects, and five with one skipped each time. The right order comes first."""
    uses = [use for use in recall.uses if use.owner in shown]
    rights = (
        tuple(islice(_next_objects(uses[first:]), 0, stride * OPTIONS, stride))
        for first in range(len(uses))
        for stride in STRIDES
    )
    for right in dict.fromkeys(one for one in rights if len(one) == OPTIONS):
        for cycle in rng.sample(CYCLES, len(CYCLES)):
            orders = [
                tuple(right[cycle[(cycle.index(place) + power) % OPTIONS]] for place in range(OPTIONS))
                for power in range(OPTIONS)
            ]
            if not any(_may_have_happened(recall, order) for order in orders[1:]):
                yield orders
                break


def _next_objects(uses: Sequence[BareSpan]) -> Iterator[int]:
    """Each is new, and is taken plainly later than the last."""
    seen, due_s = set(), 0.0
    for use in uses:
        if use.owner not in seen and use.start_s >= due_s:
            seen.add(use.owner)
            due_s = use.start_s + CLEAR_S
            yield use.owner


def _may_have_happened(recall: Recall, order: Order) -> bool:
    time_s = 0.0
    for id in order:
        starts_s = [use.start_s for use in recall.spans[OBJECTS][id] if use.start_s > time_s - CLEAR_S]
        if not starts_s:
            return False
        time_s = max(time_s, starts_s[0])
    return True
