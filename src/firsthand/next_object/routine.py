"""What will be picked up next, and where, learned from a memory's own stream of objects and places.

Each object that has been handled is scored by cues such as how often it followed the last ones. The cues name no
object, so their few weights are learned from minutes of video, and hold for things that were first seen a moment ago.
"""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from firsthand.next_object.moments import PastSpan
from firsthand.query.questions.bouts import REGRIP_S
from firsthand.query.questions.rules import NEARBY_S

# What is believed before any evidence.
PRIOR = {
    "often used": 0.3,
    "often after the last": 1.0,
    "often after the last two": 1.5,
    "often after the last three": 1.0,
    "came next last time": 0.5,
    "often taken here": 0.5,
    "left here": 1.0,
    "lately used": 1.0,
    "was the last": 0.0,
    "in a hand": -2.0,
    "unknown": 1.5,
    "unknown, as of late": 2.0,
}
STIFFNESS = 1.0
MOST_CANDIDATES = 64
MOST_EXAMPLES = 600
AHEAD_S = 1.0  # a pick-up is anticipated from the place of this long before
UNKNOWN = None


class Guess(NamedTuple):
    object: int | None  # None for a thing that the memory does not know yet
    probability: float
    place: int | None


class PickUp(NamedTuple):
    cues: np.ndarray  # [candidates, cues] just before it; the last candidate is any unknown thing
    answer: int  # the row of what was picked up, or the last if it was no candidate
    is_known: bool  # whether the thing had been handled before


class Habits:
    """Counts over the pick-ups so far."""

    def __init__(self, past: Sequence[PastSpan]) -> None:
        self._visits = defaultdict[int, list[PastSpan]](list)
        for one in past:
            if one.track == "place":
                self._visits[one.recording].append(one)
        self.picked: list[int | None] = []
        self.uses = Counter[int | None]()
        self._latest: dict[int, PastSpan] = {}  # each object's interaction that ends last, the most recent object last
        self._followers = defaultdict[tuple[int | None, ...], Counter[int | None]](Counter)
        self._came_next: dict[int | None, int | None] = {}
        self._taken_at = defaultdict[int | None, Counter[int | None]](Counter)
        self._novelty = 1.0

    def is_pick_up(self, hold: PastSpan) -> bool:
        last = self._latest.get(hold.owner or 0)
        return not last or last.recording != hold.recording or hold.start_s > last.end_s + REGRIP_S

    def add(self, hold: PastSpan) -> None:
        if self.is_pick_up(hold):
            for length in (1, 2, 3):
                self._followers[(length, *self.picked[-length:])][hold.owner] += 1
            self._came_next[self.picked[-1] if self.picked else None] = hold.owner
            self._taken_at[self._place_before(hold.recording, hold.start_s - AHEAD_S)][hold.owner] += 1
            self._novelty += 0.2 * ((hold.owner not in self._latest) - self._novelty)
            self.uses[hold.owner] += 1
            self.picked.append(hold.owner)
        if hold.owner:
            last = self._latest.pop(hold.owner, hold)
            self._latest[hold.owner] = max(last, hold, key=lambda one: (one.recording, one.end_s))

    def cues(self, recording: int, time_s: float) -> tuple[list[int | None], np.ndarray]:
        """The candidates, the last of which is any unknown thing, and a row of cues for each."""
        last, here = self.picked[-1] if self.picked else None, self._place_before(recording, time_s)
        after = [self._followers[(length, *self.picked[-length:])] for length in (1, 2, 3)]
        recent = list(islice(reversed(self._latest), MOST_CANDIDATES))
        ranks = {id: rank for rank, id in enumerate(recent, 1)}
        candidates = list(dict.fromkeys([*recent, *(id for id, _ in after[0].most_common(8) if id)]))
        rows = []
        for id in candidates:
            counts = [counter[id] for counter in (self.uses, *after)]
            in_hand = self._latest[id].recording == recording and self._latest[id].end_s > time_s
            rows.append([
                *map(math.log1p, counts), self._came_next.get(last) == id, math.log1p(self._taken_at[here][id]),
                here is not None and not in_hand and self.left_at(id) == here, 1 / ranks.get(id, math.inf), id == last,
                in_hand, 0, 0,
            ])  # fmt: skip
        return [*candidates, UNKNOWN], np.array([*rows, [0] * (len(PRIOR) - 2) + [1, self._novelty]], float)

    def left_at(self, object: int) -> int | None:
        last = self._latest[object]
        return self._place_before(last.recording, last.end_s - 1e-3, NEARBY_S)

    def likeliest_place(self, object: int | None) -> int | None:
        """Where it was left, or else where it is mostly taken."""
        usual = {place: counts[object] for place, counts in self._taken_at.items() if place and counts[object]}
        return (object and self.left_at(object)) or max(usual, key=usual.__getitem__, default=None)

    def _place_before(self, recording: int, time_s: float, within_s: float = math.inf) -> int | None:
        visits = self._visits[recording]
        index = bisect_right(visits, time_s, key=lambda one: one.start_s)
        return visits[index - 1].owner if index and time_s - visits[index - 1].end_s <= within_s else None


def examples(past: Sequence[PastSpan]) -> Iterator[PickUp]:
    """For each of the latest pick-ups, the cues just before it and the row of what was picked up."""
    habits, holds = Habits(past), [one for one in past if one.track != "place"]
    for number, hold in enumerate(holds):
        if hold.owner and habits.picked and habits.is_pick_up(hold) and number >= len(holds) - MOST_EXAMPLES:
            candidates, cues = habits.cues(hold.recording, hold.start_s - AHEAD_S)
            answer = candidates.index(hold.owner if hold.owner in candidates else UNKNOWN)
            yield PickUp(cues, answer, is_known=habits.uses[hold.owner] > 0)
        habits.add(hold)


def fitted(seen: Sequence[PickUp]) -> np.ndarray:
    """A softmax over the candidates, by Newton's method, drawn towards the prior."""
    weights = prior = np.array(list(PRIOR.values()))
    for _ in range(8):
        slope, curve = STIFFNESS * (weights - prior), STIFFNESS * np.eye(len(prior))
        for cues, answer, _ in seen:
            shares = _softmax(cues @ weights)
            mean = shares @ cues
            slope += mean - cues[answer]
            curve += (cues.T * shares) @ cues - np.outer(mean, mean)
        step = np.linalg.solve(curve, slope)
        weights = weights - step / max(1.0, np.abs(step).max())  # a full step can overshoot while far away
    return weights


def habits_of(past: Sequence[PastSpan]) -> Habits:
    habits = Habits(past)
    for one in past:
        if one.track != "place":
            habits.add(one)
    return habits


def guesses(past: Sequence[PastSpan], recording: int, at_s: float, weights: np.ndarray | None = None) -> list[Guess]:
    """The likeliest first. Without `weights`, they are fitted to this very past."""
    habits = habits_of(past)
    candidates, cues = habits.cues(recording, at_s)
    shares = _softmax(cues @ (fitted(list(examples(past))) if weights is None else weights))
    order = np.argsort(-shares, kind="stable")
    return [Guess(candidates[row], float(shares[row]), habits.likeliest_place(candidates[row])) for row in order]


def _softmax(scores: np.ndarray) -> np.ndarray:
    shares = np.exp(scores - scores.max())
    return shares / shares.sum()
