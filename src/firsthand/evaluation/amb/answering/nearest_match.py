"""The paper's way of answering (section 9): match each crop to its nearest object or place, and look that up."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Any

import numpy as np

from firsthand.base.geometry import Side
from firsthand.base.spans import Interval
from firsthand.evaluation.amb.lookup import Recall
from firsthand.evaluation.amb.questions.question import OPTIONS, TEMPLATES, Question, meant
from firsthand.query.search.matching import PHOTO_MATCH, MatchScores
from firsthand.store.kinds import OBJECTS, Kind

Likeness = Callable[[Any, Kind], MatchScores]  # of a shown thing to each object or place that has a picture
NO_ANSWER = [0.0] * OPTIONS


class Nearest:
    """Without `sided`, the memory does not know which hand held what."""

    def __init__(self, recall: Recall, likeness: Likeness, sided: bool = True) -> None:
        self.recall, self._sided = recall, sided
        self.likeness, self.matches = cache(likeness), cache(self._matches)
        self._owners = np.array([use.owner for use in recall.uses], int)
        self._along_the_uses = cache(self._weights_along_the_uses)

    def __call__(self, question: Question[Any]) -> Sequence[float]:
        rules = {"Q1": self.sequence, "Q2": self.neighbour, "Q3": self.neighbour, "Q4": self.edge}
        rules |= {"Q5": self.together, "Q6": self.together, "Q7": self.when, "Q8": self.when}
        return rules[question.template](question)

    def sequence(self, question: Question[Any]) -> Sequence[float]:
        """The longest common subsequence, in which a match counts as much as its weight."""
        scores = []
        for option in question.options:
            best = np.zeros(len(self._owners) + 1)
            for thing in option:
                best[1:] = np.maximum.accumulate(np.maximum(best[1:], best[:-1] + self._along_the_uses(thing)))
            scores.append(float(best[-1]))
        return scores

    def neighbour(self, question: Question[Any]) -> Sequence[float]:
        alike = [id for id, score in self.likeness(question.subject, OBJECTS).items() if score >= PHOTO_MATCH[OBJECTS]]
        uses, time_s = self.recall.uses_of(alike, self.hand(question)), question.time_s
        use = min(uses, key=lambda one: max(one.start_s - time_s, time_s - one.end_s), default=None)
        found = self.recall.neighbour[question.template].get(use) if use else None
        return self._likest(question, found.owner) if found else NO_ANSWER

    def edge(self, question: Question[Any]) -> Sequence[float]:
        for id in self.matches(question.subject, OBJECTS):
            if visit := self.recall.edge(id, question.asks_where_left).visit:
                return self._likest(question, visit.owner)
        return NO_ANSWER

    def together(self, question: Question[Any]) -> Sequence[float]:
        kind, shared_s = TEMPLATES[question.template].answer, self.recall.shared_s[question.template]
        met = {other for id in self.matches(question.subject, OBJECTS) for other in shared_s[id]}
        return [len(met & {id for one in option for id in self.matches(one, kind)}) for option in question.options]

    def when(self, question: Question[Any]) -> Sequence[float]:
        kind = TEMPLATES[question.template].subject or OBJECTS
        known = [one for id in self.matches(question.subject, kind) for one in self.recall.times[kind][id]]
        return [_mean_iou(list(map(meant, option)), known) for option in question.times] if known else NO_ANSWER

    def hand(self, question: Question[Any]) -> Side | None:
        return question.hand if self._sided else None

    def _matches(self, thing: Hashable, kind: Kind) -> MatchScores:
        """The ids that the thing is taken for, each with a weight of up to 1."""
        scores = self.likeness(thing, kind)
        return {max(scores, key=scores.__getitem__): 1.0} if scores else {}

    def _weights_along_the_uses(self, thing: Hashable) -> np.ndarray:
        weights = np.zeros(len(self._owners))
        for id, weight in self.matches(thing, OBJECTS).items():
            weights[self._owners == id] = weight
        return weights

    def _likest(self, question: Question[Any], id: int) -> list[float]:
        kind = TEMPLATES[question.template].answer
        return [max(self.likeness(one, kind).get(id, -1.0) for one in option) for option in question.options]


def _mean_iou(times: list[Interval], known: list[Interval]) -> float:
    """Each interval of either list counts with its best overlap in the other."""
    (starts, ends), (known_starts, known_ends) = np.array(times).T[:, :, None], np.array(known).T
    shared = np.maximum(np.minimum(ends, known_ends) - np.maximum(starts, known_starts), 0)
    ious = shared / (ends - starts + known_ends - known_starts - shared)
    return float(ious.max(0).mean() + ious.max(1).mean()) / 2
