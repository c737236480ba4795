"""The default way of answering: a crop may be any of several objects, and each votes with a weight.

A memory splits one object into several, misses some, and holds some that are none. The nearest match alone
sees only one of the pieces.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, TypeVar

import numpy as np

from firsthand.evaluation.amb.answering.nearest_match import NearestMatch, ThingSimilarity
from firsthand.evaluation.amb.lookup import MemoryLookup
from firsthand.evaluation.amb.questions.question import NO_ANSWER, TEMPLATES, AmbQuestion, likely_interval
from firsthand.query.search.matching import MatchScores
from firsthand.store.bare_spans import BareSpan
from firsthand.store.kinds import OBJECTS, Kind

Event = TypeVar("Event")

# Chosen on the development footage.
CANDIDATES = 12
TEMPERATURE = 0.04  # a candidate's weight falls by e for each such step below the best cosine
DOUBT = 0.2  # that a span is what it seems to be, so that the next one may answer instead
WAIT_S = 20.0  # the hold that Q2 and Q3 ask about tends to come this soon
LATE_S = 2.0  # and may seem to be over this much before
NEIGHBOURS = 4
SURE_S = 2.0  # shared for less than about this, two spans may only have blurred edges
STEP_S = 0.25
NEGLIGIBLE = 1e-4


class WeightedVote(NearestMatch):
    """An answerer whose rules gather votes for the memory's ids, and score the options by how well they fit those."""

    def __init__(self, lookup: MemoryLookup, similarity: ThingSimilarity, knows_hands: bool = True) -> None:
        super().__init__(lookup, similarity, knows_hands)
        self._presence = cache(self._cumulative_presence)

    def neighbour(self, question: AmbQuestion[Any]) -> Sequence[float]:
        """Q2 and Q3: each hold that may be the one meant votes for the objects of its next few neighbours."""
        subject = self.matches(question.subject, OBJECTS)
        time_s = question.time_s
        holds = []
        for hold in self.lookup.holds_of(subject, self.hand(question)):
            wait_s = max(hold.start_s - time_s, 0)
            late_s = max(time_s - hold.end_s, 0)
            if late_s < 10 * LATE_S:
                holds.append((hold, subject[hold.owner] * math.exp(-wait_s / WAIT_S - late_s / LATE_S)))

        votes: MatchScores = defaultdict(float)
        for hold, hold_chance in _chances_of_being_first(holds):
            objects = [neighbour.owner for neighbour in self._neighbours(hold, question.template)]
            # A neighbour that looks like the subject may be another piece of it.
            others = [(id, 1 - (1 - DOUBT) * subject.get(id, 0)) for id in objects]
            for id, chance in _chances_of_being_first(others):
                votes[id] += hold_chance * chance
        return self._score_options(question, votes)

    def taken_or_left(self, question: AmbQuestion[Any]) -> Sequence[float]:
        """Q4: each match votes for where it was taken or left, and a little for wherever it was used."""
        subject = self.matches(question.subject, OBJECTS)
        asks_where_left = question.asks_where_left
        hits = {id: self.lookup.taken_or_left(id, asks_where_left) for id in subject}
        in_order = sorted(hits, key=lambda id: hits[id].scene_s or 0, reverse=asks_where_left)

        votes: MatchScores = defaultdict(float)
        for id, chance in _chances_of_being_first((id, subject[id] ** 2) for id in in_order):
            visit = hits[id].visit
            if visit:
                votes[visit.owner] += chance
            used_s = self.lookup.shared_s["Q6"][id]
            for place, seconds in used_s.items():
                votes[place] += DOUBT * chance * seconds / sum(used_s.values())
        return self._score_options(question, votes)

    def together(self, question: AmbQuestion[Any]) -> Sequence[float]:
        """Q5 and Q6: each match votes for what it shared time with, and more surely the longer that was."""
        votes: MatchScores = defaultdict(float)
        for id, weight in self.matches(question.subject, OBJECTS).items():
            for other, seconds in self.lookup.shared_s[question.template][id].items():
                votes[other] = max(votes[other], weight * seconds / (seconds + SURE_S))
            if question.template == "Q5":  # a tool and what it works on are often seen as one object
                votes[id] = max(votes[id], DOUBT * weight)
        return self._score_options(question, votes)

    def when(self, question: AmbQuestion[Any]) -> Sequence[float]:
        """Q7 and Q8: the IoU of an option's times with the subject's, which is present at each moment to a degree."""
        times_s, present_s = self._presence(question.subject, TEMPLATES[question.template].subject)
        scores = []
        for option in question.times:
            intervals = np.array(list(map(likely_interval, option)))
            shared_s = np.diff(np.interp(intervals, times_s, present_s)).sum()
            union_s = np.diff(intervals).sum() + max(present_s[-1] - shared_s, 0)
            scores.append(float(shared_s / union_s))
        return scores

    def _matches(self, thing: Hashable, kind: Kind) -> MatchScores:
        similarities = self.similarity(thing, kind)
        best = heapq.nlargest(CANDIDATES, similarities, key=similarities.__getitem__)
        return {id: math.exp((similarities[id] - similarities[best[0]]) / TEMPERATURE) for id in best}

    def _neighbours(self, hold: BareSpan, template: str) -> list[BareSpan]:
        """Return the hold's neighbour, that one's neighbour and so on."""
        neighbour_of = self.lookup.neighbour[template]
        neighbours: list[BareSpan] = []
        while len(neighbours) < NEIGHBOURS and hold in neighbour_of:
            hold = neighbour_of[hold]
            neighbours.append(hold)
        return neighbours

    def _score_options(self, question: AmbQuestion[Any], votes: MatchScores) -> Sequence[float]:
        """Return for each option the mean, over its things, of the log of the votes that a thing's matches got."""
        if not votes:
            return NO_ANSWER
        kind = TEMPLATES[question.template].answer

        def log_votes(thing: Hashable) -> float:
            thing_votes = sum(weight * votes.get(id, 0) for id, weight in self.matches(thing, kind).items())
            return math.log(NEGLIGIBLE + thing_votes)

        return [sum(map(log_votes, option)) / len(option) for option in question.options]

    def _cumulative_presence(self, thing: Hashable, kind: Kind) -> tuple[np.ndarray, np.ndarray]:
        """Return evenly spaced times, and for how many seconds the thing has been present by each."""
        matches = self.matches(thing, kind)
        times = self.lookup.times[kind]
        last_end_s = max((interval.end_s for id in matches for interval in times[id]), default=0)
        presence = np.zeros(2 + round(last_end_s / STEP_S))
        for id, weight in matches.items():
            for start_s, end_s in times[id]:
                during = presence[1 + round(start_s / STEP_S) : 1 + round(end_s / STEP_S)]
                np.maximum(during, weight, out=during)
        return STEP_S * np.arange(len(presence)), STEP_S * presence.cumsum()


def _chances_of_being_first(events: Iterable[tuple[Event, float]]) -> Iterator[tuple[Event, float]]:
    """Take events in order, each with its chance of being real. Yield each with its chance of being the first such."""
    none_yet = 1.0
    for event, chance in events:
        yield event, none_yet * chance
        none_yet *= 1 - (1 - DOUBT) * chance
        if none_yet < NEGLIGIBLE:
            return
