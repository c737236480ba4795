"""Wrong answers that give nothing away.

Five questions form a round and share five options: each one's right answer is a wrong answer of the other four.
Every option is then right exactly once, so any rule that sees only the options scores exactly one in five.
"""

import heapq
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from firsthand.evaluation.amb.generating.stems import AnswerOption, QuestionStem
from firsthand.evaluation.amb.questions.question import OPTIONS

MOST_REPEATS = 2  # stems of a round that have been asked already, with other options
MOST_TIMES_ASKED = 2
MOST_SEARCH_STEPS = 200
POOL_SIZE = 120  # the nearest in time


def group_into_rounds(stems: Sequence[QuestionStem], rng: random.Random) -> Iterator[list[QuestionStem]]:
    """Yield rounds of five stems. A stem that fits into no round is not asked."""
    times_asked: Counter[QuestionStem] = Counter()
    earlier_questions: set[tuple[QuestionStem, frozenset[AnswerOption]]] = set()
    for first in rng.sample(stems, len(stems)):
        if times_asked[first]:
            continue
        usable = (stem for stem in stems if times_asked[stem] < MOST_TIMES_ASKED and _are_compatible(first, stem))
        pool = heapq.nsmallest(POOL_SIZE, usable, key=lambda stem: abs(stem.time_s - first.time_s))
        for group in islice(_search([first], pool, times_asked), MOST_SEARCH_STEPS):
            options = frozenset(stem.answer for stem in group)
            questions = {(stem, options) for stem in group}
            if len(group) == OPTIONS and questions.isdisjoint(earlier_questions):
                times_asked.update(group)
                earlier_questions |= questions
                yield group
                break


def _search(
    group: list[QuestionStem], pool: list[QuestionStem], times_asked: Counter[QuestionStem]
) -> Iterator[list[QuestionStem]]:
    """Yield each step of a depth-first search that grows the group from the pool.

    It tries new stems first, then those that make the hardest options, then in the order of the pool.
    """
    yield group
    repeats = sum(times_asked[stem] > 0 for stem in group)
    if repeats == MOST_REPEATS:
        pool = [stem for stem in pool if not times_asked[stem]]
    pool = sorted(pool, key=lambda stem: (times_asked[stem], -_count_near_misses(stem, group)))
    while 0 < OPTIONS - len(group) <= len(pool):
        added = pool.pop(0)
        compatible = [stem for stem in pool if _are_compatible(added, stem)]
        yield from _search([*group, added], compatible, times_asked)


def _are_compatible(stem: QuestionStem, other: QuestionStem) -> bool:
    """Return whether each one's right answer is plainly a wrong answer of the other."""
    return stem.answer != other.answer and stem.is_wrong(other.answer) and other.is_wrong(stem.answer)


def _count_near_misses(stem: QuestionStem, group: list[QuestionStem]) -> int:
    """Return how many hard wrong answers the stem and the group would give each other."""
    return sum(_has_near_miss(stem, member) + _has_near_miss(member, stem) for member in group)


def _has_near_miss(stem: QuestionStem, other: QuestionStem) -> bool:
    return not stem.near_misses.isdisjoint(other.answer)
