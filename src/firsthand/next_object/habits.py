"""Counting what was picked up after what and where, and the cues that this gives for each candidate object."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from firsthand.base.spans import grouped
from firsthand.query.questions.bouts import REGRIP_S
from firsthand.query.questions.rules import NEARBY_S
from firsthand.store.past_spans import PastSpan

# Each cue, with its weight before any evidence. Saved routines have their weights in this order.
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
CUE_COLUMNS = {cue: column for column, cue in enumerate(PRIOR)}
MOST_CANDIDATES = 64  # of the objects that were held last
MOST_FOLLOWERS = 8  # further candidates, of those that often came after the last object
MOST_EXAMPLES = 600
NOVELTY_RATE = 0.2  # how far each pick-up moves the running share of new things
AHEAD_S = 1.0  # a pick-up is anticipated from the place of this long before
UNKNOWN = None  # the candidate that stands for any thing that the memory does not know yet


class PickUp(NamedTuple):
    """An example to learn from: the cues just before something was picked up, and what it was."""

    cues: np.ndarray  # [candidates, cues]; the last candidate is any unknown thing
    answer: int  # the row of what was picked up, or the last if it was no candidate
    is_known: bool  # whether the thing had been held before


class Habits:
    """Counts over the pick-ups so far. It takes the visits from `past`, and its holds through `add`, in order.

    `picked` has the object of each pick-up, and `uses` how often each object was picked up.
    """

    def __init__(self, past: Sequence[PastSpan]) -> None:
        self.picked: list[int | None] = []
        self.uses = Counter[int | None]()
        visits = [span for span in past if span.track == "place"]
        self._visits = grouped(visits, lambda visit: visit.recording)
        self._last_hold: dict[int, PastSpan] = {}  # each object's hold that ends last, the most recent object last
        self._followers = defaultdict[tuple[int | None, ...], Counter[int | None]](Counter)
        self._came_next: dict[int | None, int | None] = {}
        self._taken_at = defaultdict[int | None, Counter[int | None]](Counter)
        self._novelty = 1.0

    def is_pick_up(self, hold: PastSpan) -> bool:
        """Return whether a hold picks its object up, rather than gripping it anew or taking it from the other hand."""
        last = self._last_hold.get(hold.owner or 0)
        return last is None or last.recording != hold.recording or hold.start_s > last.end_s + REGRIP_S

    def add(self, hold: PastSpan) -> None:
        if self.is_pick_up(hold):
            self._count_pick_up(hold)
        if hold.owner:
            last = self._last_hold.pop(hold.owner, hold)
            self._last_hold[hold.owner] = max(last, hold, key=lambda span: (span.recording, span.end_s))

    def cues(self, recording: int, time_s: float) -> tuple[list[int | None], np.ndarray]:
        """Return the candidates at a moment, the last of which is UNKNOWN, and their [candidates, cues] values."""
        last = self._last_picked()
        here = self._place_before(recording, time_s)
        after_one, after_two, after_three = (self._followers_of_last(length) for length in (1, 2, 3))
        recent = list(islice(reversed(self._last_hold), MOST_CANDIDATES))
        followers = [id for id, _ in after_one.most_common(MOST_FOLLOWERS) if id]
        objects = list(dict.fromkeys(recent + followers))
        recency = {id: 1 / rank for rank, id in enumerate(recent, 1)}
        in_hand = {id for id in objects if self._is_in_hand(id, recording, time_s)}
        came_next = self._came_next.get(last)

        def log_counts(counts: Counter[int | None]) -> list[float]:
            return [math.log1p(counts.get(id, 0)) for id in objects]

        values_by_cue: dict[str, Sequence[float]] = {
            "often used": log_counts(self.uses),
            "often after the last": log_counts(after_one),
            "often after the last two": log_counts(after_two),
            "often after the last three": log_counts(after_three),
            "came next last time": [id == came_next for id in objects],
            "often taken here": log_counts(self._taken_at[here]),
            "left here": [here is not None and id not in in_hand and self.left_at(id) == here for id in objects],
            "lately used": [recency.get(id, 0.0) for id in objects],
            "was the last": [id == last for id in objects],
            "in a hand": [id in in_hand for id in objects],
        }
        cues = np.zeros((len(objects) + 1, len(PRIOR)))
        for cue, values in values_by_cue.items():
            cues[:-1, CUE_COLUMNS[cue]] = values
        cues[-1, CUE_COLUMNS["unknown"]] = 1
        cues[-1, CUE_COLUMNS["unknown, as of late"]] = self._novelty
        return [*objects, UNKNOWN], cues

    def left_at(self, object: int) -> int | None:
        """Return the place at which an object's last hold ended, if that is known."""
        last = self._last_hold[object]
        return self._place_before(last.recording, last.end_s - 1e-3, NEARBY_S)

    def likeliest_place(self, object: int | None) -> int | None:
        """Return where an object was left, or else where it is mostly taken."""
        left_at = self.left_at(object) if object else None
        if left_at:
            return left_at
        times_taken = {place: counts[object] for place, counts in self._taken_at.items() if place and counts[object]}
        return max(times_taken, key=times_taken.__getitem__, default=None)

    def _count_pick_up(self, hold: PastSpan) -> None:
        object = hold.owner
        for length in (1, 2, 3):
            self._followers_of_last(length)[object] += 1
        self._came_next[self._last_picked()] = object
        place = self._place_before(hold.recording, hold.start_s - AHEAD_S)
        self._taken_at[place][object] += 1
        is_new = object not in self._last_hold
        self._novelty += NOVELTY_RATE * (is_new - self._novelty)
        self.uses[object] += 1
        self.picked.append(object)

    def _last_picked(self) -> int | None:
        return self.picked[-1] if self.picked else None

    def _followers_of_last(self, length: int) -> Counter[int | None]:
        """Return how often each object has followed the sequence of the last `length` pick-ups."""
        return self._followers[(length, *self.picked[-length:])]

    def _is_in_hand(self, object: int, recording: int, time_s: float) -> bool:
        last = self._last_hold[object]
        return last.recording == recording and last.end_s > time_s

    def _place_before(self, recording: int, time_s: float, within_s: float = math.inf) -> int | None:
        """Return the place of the last visit begun by then, unless that ended over `within_s` before."""
        visits = self._visits[recording]
        begun = bisect_right(visits, time_s, key=lambda visit: visit.start_s)
        if not begun:
            return None
        last = visits[begun - 1]
        return last.owner if time_s - last.end_s <= within_s else None


def habits_of(past: Sequence[PastSpan]) -> Habits:
    """Return the habits after all of a past, which is in order."""
    habits = Habits(past)
    for hold in _holds(past):
        habits.add(hold)
    return habits


def pick_ups(past: Sequence[PastSpan]) -> Iterator[PickUp]:
    """Yield an example for each of the latest pick-ups of a past, with the cues as they stood just before it."""
    habits = Habits(past)
    holds = _holds(past)
    first_example = len(holds) - MOST_EXAMPLES
    for number, hold in enumerate(holds):
        if number >= first_example and hold.owner and habits.picked and habits.is_pick_up(hold):
            candidates, cues = habits.cues(hold.recording, hold.start_s - AHEAD_S)
            answer = candidates.index(hold.owner if hold.owner in candidates else UNKNOWN)
            yield PickUp(cues, answer, is_known=habits.uses[hold.owner] > 0)
        habits.add(hold)


def _holds(past: Sequence[PastSpan]) -> list[PastSpan]:
    return [span for span in past if span.track != "place"]
