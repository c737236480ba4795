"""Q1's options: five orders of five objects, of which one happened.

The orders are the five powers of one random cycle. Each of them leads to the same five, so none stands out.
"""

import random
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, permutations

from firsthand.evaluation.amb.generating.stems import CLEAR_S
from firsthand.evaluation.amb.lookup import MemoryLookup
from firsthand.evaluation.amb.questions.question import OPTIONS
from firsthand.store.bare_spans import BareSpan
from firsthand.store.kinds import OBJECTS

ObjectOrder = tuple[int, ...]
STRIDES = (1, 2)
CYCLES = [(0, *rest) for rest in permutations(range(1, OPTIONS))]


def sequence_options(lookup: MemoryLookup, shown: Collection[int], rng: random.Random) -> Iterator[list[ObjectOrder]]:
    """Yield each question's five orders of `shown` objects, with the right one first."""
    holds = [hold for hold in lookup.holds if hold.owner in shown]
    for true_order in dict.fromkeys(_true_orders(holds)):
        for cycle in rng.sample(CYCLES, len(CYCLES)):
            orders = [_permuted(true_order, cycle, power) for power in range(OPTIONS)]
            if not any(_may_have_happened(lookup, order) for order in orders[1:]):
                yield orders
                break


def _true_orders(holds: Sequence[BareSpan]) -> Iterator[ObjectOrder]:
    """Yield, from each hold on, the next five objects, and five with one skipped each time."""
    for first in range(len(holds)):
        for stride in STRIDES:
            order = tuple(islice(_new_objects(holds[first:]), 0, stride * OPTIONS, stride))
            if len(order) == OPTIONS:
                yield order


def _new_objects(holds: Sequence[BareSpan]) -> Iterator[int]:
    """Yield each object once, when it is taken plainly later than the last."""
    seen = set()
    earliest_s = 0.0
    for hold in holds:
        if hold.owner not in seen and hold.start_s >= earliest_s:
            seen.add(hold.owner)
            earliest_s = hold.start_s + CLEAR_S
            yield hold.owner


def _permuted(order: ObjectOrder, cycle: tuple[int, ...], power: int) -> ObjectOrder:
    """Return the order in which each position has the object from `power` steps further along the cycle."""
    sources = [cycle[(cycle.index(position) + power) % OPTIONS] for position in range(OPTIONS)]
    return tuple(order[source] for source in sources)


def _may_have_happened(lookup: MemoryLookup, order: ObjectOrder) -> bool:
    time_s = 0.0
    for id in order:
        starts_s = [hold.start_s for hold in lookup.spans[OBJECTS][id] if hold.start_s > time_s - CLEAR_S]
        if not starts_s:
            return False
        time_s = max(time_s, starts_s[0])
    return True
