"""The paper's way of answering (section 9): match each crop to its nearest object or place, and look that up."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Any

import numpy as np

from firsthand.base.geometry import Side
from firsthand.base.spans import Interval
from firsthand.evaluation.amb.lookup import MemoryLookup
from firsthand.evaluation.amb.questions.question import NO_ANSWER, TEMPLATES, AmbQuestion, likely_interval
from firsthand.query.search.matching import PHOTO_MATCH, MatchScores
from firsthand.store.kinds import OBJECTS, Kind

# Gives the cosine between a shown thing and each object, or each place, that has a picture.
ThingSimilarity = Callable[[Any, Kind], MatchScores]


class NearestMatch:
    """An answerer with a rule for each template. Each rule returns a score for each option.

    Without `knows_hands`, the memory is taken not to know which hand held what.
    """

    def __init__(self, lookup: MemoryLookup, similarity: ThingSimilarity, knows_hands: bool = True) -> None:
        self.lookup = lookup
        self.similarity = cache(similarity)
        self.matches = cache(self._matches)
        self._knows_hands = knows_hands
        self._held_objects = np.array([hold.owner for hold in lookup.holds], int)
        self._hold_weights = cache(self._weigh_holds)

    def __call__(self, question: AmbQuestion[Any]) -> Sequence[float]:
        rules = {
            "Q1": self.sequence,
            "Q2": self.neighbour,
            "Q3": self.neighbour,
            "Q4": self.taken_or_left,
            "Q5": self.together,
            "Q6": self.together,
            "Q7": self.when,
            "Q8": self.when,
        }
        return rules[question.template](question)

    def sequence(self, question: AmbQuestion[Any]) -> Sequence[float]:
        """Q1: the longest subsequence that an option has in common with the holds. A match counts as its weight."""
        scores = []
        for option in question.options:
            longest = np.zeros(len(self._held_objects) + 1)  # within the first 0, 1, 2, ... holds
            for thing in option:
                extended = longest[:-1] + self._hold_weights(thing)
                longest[1:] = np.maximum.accumulate(np.maximum(longest[1:], extended))
            scores.append(float(longest[-1]))
        return scores

    def neighbour(self, question: AmbQuestion[Any]) -> Sequence[float]:
        """Q2 and Q3: the option most like the object next to the subject's hold that is nearest to the time."""
        similarities = self.similarity(question.subject, OBJECTS)
        alike = [id for id, cosine in similarities.items() if cosine >= PHOTO_MATCH[OBJECTS]]
        holds = self.lookup.holds_of(alike, self.hand(question))
        if not holds:
            return NO_ANSWER
        time_s = question.time_s
        nearest = min(holds, key=lambda hold: max(hold.start_s - time_s, time_s - hold.end_s))
        neighbour = self.lookup.neighbour[question.template].get(nearest)
        return self._option_similarities(question, neighbour.owner) if neighbour else NO_ANSWER

    def taken_or_left(self, question: AmbQuestion[Any]) -> Sequence[float]:
        """Q4: the option most like the place where the subject was first taken, or last left."""
        for id in self.matches(question.subject, OBJECTS):
            visit = self.lookup.taken_or_left(id, question.asks_where_left).visit
            if visit:
                return self._option_similarities(question, visit.owner)
        return NO_ANSWER

    def together(self, question: AmbQuestion[Any]) -> Sequence[float]:
        """Q5 and Q6: how many of an option's objects or places shared time with the subject."""
        kind = TEMPLATES[question.template].answer
        shared_s = self.lookup.shared_s[question.template]
        met = {other for id in self.matches(question.subject, OBJECTS) for other in shared_s[id]}
        scores = []
        for option in question.options:
            offered = {id for thing in option for id in self.matches(thing, kind)}
            scores.append(len(met & offered))
        return scores

    def when(self, question: AmbQuestion[Any]) -> Sequence[float]:
        """Q7 and Q8: the mean IoU of an option's times with the subject's."""
        kind = TEMPLATES[question.template].subject or OBJECTS
        known = [interval for id in self.matches(question.subject, kind) for interval in self.lookup.times[kind][id]]
        if not known:
            return NO_ANSWER
        return [_mean_iou(list(map(likely_interval, option)), known) for option in question.times]

    def hand(self, question: AmbQuestion[Any]) -> Side | None:
        """Return the hand whose holds count, or None for either."""
        return question.hand if self._knows_hands else None

    def _matches(self, thing: Hashable, kind: Kind) -> MatchScores:
        """Return the ids that the thing is taken for, each with a weight of up to 1."""
        similarities = self.similarity(thing, kind)
        if not similarities:
            return {}
        return {max(similarities, key=similarities.__getitem__): 1.0}

    def _weigh_holds(self, thing: Hashable) -> np.ndarray:
        """Return [holds]: the weight with which each hold is of the thing."""
        weights = np.zeros(len(self._held_objects))
        for id, weight in self.matches(thing, OBJECTS).items():
            weights[self._held_objects == id] = weight
        return weights

    def _option_similarities(self, question: AmbQuestion[Any], id: int) -> list[float]:
        """Return for each option the best cosine between one of its things and this object or place."""
        kind = TEMPLATES[question.template].answer
        return [max(self.similarity(thing, kind).get(id, -1.0) for thing in option) for option in question.options]


def _mean_iou(offered: list[Interval], known: list[Interval]) -> float:
    """Return the mean, over both lists, of each interval's best IoU in the other list."""
    starts, ends = np.array(offered).T[:, :, None]  # each [offered, 1]
    known_starts, known_ends = np.array(known).T  # each [known]
    shared = np.maximum(np.minimum(ends, known_ends) - np.maximum(starts, known_starts), 0)
    ious = shared / (ends - starts + known_ends - known_starts - shared)
    return float(ious.max(0).mean() + ious.max(1).mean()) / 2
