"""The default way of answering: a crop may be any of several objects, and each has a say.

A memory splits one object into several, misses some, and holds some that are none. The nearest match alone
sees one of the pieces.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, TypeVar

import numpy as np

from firsthand.evaluation.amb.answering.nearest_match import NO_ANSWER, Likeness, Nearest
from firsthand.evaluation.amb.lookup import Recall
from firsthand.evaluation.amb.questions.question import TEMPLATES, Question, meant
from firsthand.query.search.matching import MatchScores
from firsthand.store.kinds import OBJECTS, Kind

Item = TypeVar("Item")

# Chosen on the development footage.
CANDIDATES = 12
SOFTNESS = 0.04  # a candidate's weight falls by e for each such step below the best cosine
DOUBT = 0.2  # that a span is what it seems to be, so that the next one may answer instead
WAIT_S = 20.0  # the use that Q2 and Q3 ask about tends to come this soon
LATE_S = 2.0  # and may seem to be over this much before
NEIGHBOURS = 4
SURE_S = 2.0  # shared for less than about this, two spans may only have blurred edges
STEP_S = 0.25
TRACE = 1e-4


class Soft(Nearest):
    def __init__(self, recall: Recall, likeness: Likeness, sided: bool = True) -> None:
        super().__init__(recall, likeness, sided)
        self._presence = cache(self._summed_presence)

    def neighbour(self, question: Question[Any]) -> Sequence[float]:
        subject, time_s = self.matches(question.subject, OBJECTS), question.time_s
        neighbours, belief = self.recall.neighbour[question.template], defaultdict[int, float](float)
        uses = [
            (use, subject[use.owner] * math.exp(min(time_s - use.start_s, 0) / WAIT_S - late_s / LATE_S))
            for use in self.recall.uses_of(subject, self.hand(question))
            if (late_s := max(time_s - use.end_s, 0)) < 10 * LATE_S
        ]
        for use, chance in _first_of(uses):
            chain = [use]
            while len(chain) <= NEIGHBOURS and chain[-1] in neighbours:
                chain.append(neighbours[chain[-1]])
            # A neighbour that looks like the subject may be another piece of it.
            for id, share in _first_of((one.owner, 1 - (1 - DOUBT) * subject.get(one.owner, 0)) for one in chain[1:]):
                belief[id] += chance * share
        return self._agreement(question, belief)

    def edge(self, question: Question[Any]) -> Sequence[float]:
        subject, is_end = self.matches(question.subject, OBJECTS), question.asks_where_left
        edges = [(id, self.recall.edge(id, is_end)) for id in subject]
        edges.sort(key=lambda one: one[1].scene_s or 0, reverse=is_end)
        belief = defaultdict[int, float](float)
        for (id, found), chance in _first_of((one, subject[one[0]] ** 2) for one in edges):
            if found.visit:
                belief[found.visit.owner] += chance
            used_s = self.recall.shared_s["Q6"][id]
            for place, seconds in used_s.items():
                belief[place] += DOUBT * chance * seconds / sum(used_s.values())
        return self._agreement(question, belief)

    def together(self, question: Question[Any]) -> Sequence[float]:
        belief = defaultdict[int, float](float)
        for id, weight in self.matches(question.subject, OBJECTS).items():
            for other, seconds in self.recall.shared_s[question.template][id].items():
                belief[other] = max(belief[other], weight * seconds / (seconds + SURE_S))
            if question.template == "Q5":  # a tool and what it works on are often seen as one object
                belief[id] = max(belief[id], DOUBT * weight)
        return self._agreement(question, belief)

    def when(self, question: Question[Any]) -> Sequence[float]:
        """The overlap over the union, where the subject is present at each moment to a degree."""
        times_s, summed_s = self._presence(question.subject, TEMPLATES[question.template].subject)
        scores = []
        for option in question.times:
            stretches = np.array(list(map(meant, option)))
            shared_s = np.diff(np.interp(stretches, times_s, summed_s)).sum()
            scores.append(float(shared_s / (np.diff(stretches).sum() + max(summed_s[-1] - shared_s, 0))))
        return scores

    def _matches(self, thing: Hashable, kind: Kind) -> MatchScores:
        best = heapq.nlargest(CANDIDATES, self.likeness(thing, kind).items(), key=lambda one: one[1])
        return {id: math.exp((score - best[0][1]) / SOFTNESS) for id, score in best}

    def _agreement(self, question: Question[Any], belief: MatchScores) -> Sequence[float]:
        """How well all things of each option fit a belief over the memory's ids."""
        if not belief:
            return NO_ANSWER
        kind = TEMPLATES[question.template].answer

        def fit(thing: Hashable) -> float:
            return sum(weight * belief.get(id, 0) for id, weight in self.matches(thing, kind).items())

        return [sum(math.log(TRACE + fit(one)) for one in option) / len(option) for option in question.options]

    def _summed_presence(self, thing: Hashable, kind: Kind) -> tuple[np.ndarray, np.ndarray]:
        """Times, and for how many seconds the thing has been present by each."""
        known = [
            (one, weight) for id, weight in self.matches(thing, kind).items() for one in self.recall.times[kind][id]
        ]
        presence = np.zeros(2 + round(max((end_s for (_, end_s), _ in known), default=0) / STEP_S))
        for (start_s, end_s), weight in known:
            during = presence[1 + round(start_s / STEP_S) : 1 + round(end_s / STEP_S)]
            np.maximum(during, weight, out=during)
        return STEP_S * np.arange(len(presence)), STEP_S * presence.cumsum()


def _first_of(chances: Iterable[tuple[Item, float]]) -> Iterator[tuple[Item, float]]:
    """Each item is the real thing with its chance. Gives the chance that it is the first such."""
    remaining = 1.0
    for item, chance in chances:
        yield item, remaining * chance
        remaining *= 1 - (1 - DOUBT) * chance
        if remaining < TRACE:
            return
