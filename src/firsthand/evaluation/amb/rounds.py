"""Wrong answers that give nothing away.

Five questions form a round and share five options: each one's right answer is a wrong answer of the other four.
Every option is then right exactly once, so any rule that sees only the options scores exactly one in five.
"""

import heapq
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from firsthand.evaluation.amb.questions import OPTIONS

Option = tuple[Any, ...]  # ids, or times
LEAST_NEW = 3  # of a round's facts. The others have been asked once already, with other options.
MOST_ASKED = 2
ATTEMPTS = 12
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
        for attempt in range(ATTEMPTS):
            group = _gathered(first, pool, asked, rng if attempt else None)
            questions = {(one, frozenset(other.answer for other in group)) for one in group}
            if len(group) == OPTIONS and sum(not asked[one] for one in group) >= LEAST_NEW and not questions & seen:
                asked.update(group)
                seen |= questions
                yield group
                break


def _gathered(first: Fact, pool: list[Fact], asked: Counter[Fact], rng: random.Random | None) -> list[Fact]:
    """New facts first, and of those the hardest, or any if `rng` is given. `pool` is nearest first."""
    group = [first]

    def rank(fact: Fact) -> tuple[int, float]:
        hardness = sum(_tempts(fact, one) + _tempts(one, fact) for one in group)
        return asked[fact], rng.random() if rng else -hardness

    while pool and len(group) < OPTIONS:
        group.append(min(pool, key=rank))
        pool = [one for one in pool if _go_together(group[-1], one)]
    return group


def _go_together(one: Fact, other: Fact) -> bool:
    return one.answer != other.answer and one.is_wrong(other.answer) and other.is_wrong(one.answer)


def _tempts(fact: Fact, other: Fact) -> bool:
    return not fact.tempting.isdisjoint(other.answer)
