"""Wrong answers that give nothing away.

Five questions form a round and share five options: each one's right answer is a wrong answer of the other four.
Every option is then right exactly once, so any rule that sees only the options scores exactly one in five.
"""

import heapq
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from firsthand.evaluation.amb.questions.question import OPTIONS

Option = tuple[Any, ...]  # ids, or times
MOST_REPEATS = 2  # facts of a round that have been asked already, with other options
MOST_ASKED = 2
MOST_STEPS = 200
POOL = 120  # the nearest in time


@dataclass(frozen=True, eq=False)
class Fact:
    """A question without its wrong answers."""

    subject: int
    text: str
    time_s: float
    answer: Option
    is_wrong: Callable[[Option], bool]  # plainly, and not just by the subject being in it
    tempting: frozenset[Any] = frozenset()  # the near misses that make hard wrong answers


def rounds(facts: Sequence[Fact], rng: random.Random) -> Iterator[list[Fact]]:
    """Facts that fit into no round are not asked."""
    asked, seen = Counter[Fact](), set[tuple[Fact, frozenset[Option]]]()
    for first in rng.sample(facts, len(facts)):
        if asked[first]:
            continue
        usable = (one for one in facts if asked[one] < MOST_ASKED and _go_together(first, one))
        pool = heapq.nsmallest(POOL, usable, key=lambda one: abs(one.time_s - first.time_s))
        for group in islice(_growing([first], pool, asked), MOST_STEPS):
            questions = {(one, frozenset(other.answer for other in group)) for one in group}
            if len(group) == OPTIONS and not questions & seen:
                asked.update(group)
                seen |= questions
                yield group
                break


def _growing(group: list[Fact], pool: list[Fact], asked: Counter[Fact]) -> Iterator[list[Fact]]:
    """Each step of a search that tries new facts first, then the hardest, then the nearest, as `pool` is ordered."""
    yield group
    if sum(asked[one] > 0 for one in group) == MOST_REPEATS:
        pool = [one for one in pool if not asked[one]]
    pool = sorted(pool, key=lambda one: (asked[one], -sum(_tempts(one, own) + _tempts(own, one) for own in group)))
    while 0 < OPTIONS - len(group) <= len(pool):
        fact = pool.pop(0)
        yield from _growing([*group, fact], [one for one in pool if _go_together(fact, one)], asked)


def _go_together(one: Fact, other: Fact) -> bool:
    return one.answer != other.answer and one.is_wrong(other.answer) and other.is_wrong(one.answer)


def _tempts(fact: Fact, other: Fact) -> bool:
    return not fact.tempting.isdisjoint(other.answer)
