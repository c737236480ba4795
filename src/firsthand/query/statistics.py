"""How hands, objects and places were used: in each recording, under each tag, and overall."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import add
from typing import Any, Literal

from firsthand.geometry import SIDES
from firsthand.memory.records import Action, Interaction, Recording, Visit
from firsthand.query.summary import TOUCHING_S, Stretch, by_recording, grouped, merged
from firsthand.query.timeline import Timeline

Scope = Literal["overall", "tag", "recording"]
LEFT_ONLY, BOTH, RIGHT_ONLY, NEITHER, SAME_OBJECT = "left only", "both", "right only", "neither", "both on one object"


@dataclass(frozen=True)
class Tally:
    """`time_s` counts overlapping spans once, and `summed_s` each in full."""

    count: int = 0
    time_s: float = 0.0
    summed_s: float = 0.0
    squared_s: float = 0.0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*map(add, vars(self).values(), vars(other).values()))

    @property
    def mean_s(self) -> float | None:
        return self.summed_s / self.count if self.count else None

    @property
    def spread_s(self) -> float | None:
        """The sample standard deviation of the lengths."""
        if self.count < 2:
            return None
        return math.sqrt(max(self.squared_s - self.summed_s**2 / self.count, 0.0) / (self.count - 1))


# For each measure, a tally of each of its subjects: a side, a use of the hands, an id, two places, or a label.
Tallies = dict[str, dict[Any, Tally]]


@dataclass(frozen=True)
class Usage:
    scope: Scope
    name: str
    recordings: Sequence[Recording]
    duration_s: float
    tallies: Tallies

    def share(self, tally: Tally) -> float | None:
        return tally.time_s / self.duration_s if self.duration_s else None

    def per_hour(self, tally: Tally) -> float | None:
        return 3600 * tally.count / self.duration_s if self.duration_s else None

    def ranked(self, measure: str) -> list[tuple[Any, Tally]]:
        """With the most time first."""
        return sorted(self.tallies[measure].items(), key=lambda item: -item[1].time_s)


@dataclass(frozen=True)
class Statistics:
    overall: Usage
    tags: list[Usage]
    recordings: list[Usage]


def statistics(timeline: Timeline) -> Statistics:
    """Groups pool their recordings' time, so a long recording weighs more than a short one."""
    recordings = [
        Usage("recording", one.name, [one], one.duration_s, _tallies(own, one.duration_s))
        for one, own in zip(timeline.recordings, by_recording(timeline), strict=True)
    ]
    tagged = grouped(((tag, one) for one in recordings for tag in one.recordings[0].tags), lambda pair: pair[0])
    tags = [_pooled("tag", tag, [one for _, one in tagged[tag]]) for tag in sorted(tagged)]
    return Statistics(_pooled("overall", "all recordings", recordings), tags, recordings)


def _tallies(timeline: Timeline, duration_s: float) -> Tallies:
    by_hand = grouped(timeline.interactions, lambda one: one.hand)
    by_object = grouped(timeline.interactions, lambda one: one.object)
    left, right = (merged(by_hand[side]) for side in SIDES)
    no_left, no_right = _gaps(left, duration_s), _gaps(right, duration_s)
    same_object = [
        stretch
        for uses in by_object.values()
        for stretch in _shared(*(merged(one for one in uses if one.hand == side) for side in SIDES))
    ]
    uses = {
        LEFT_ONLY: _shared(left, no_right),
        BOTH: _shared(left, right),
        RIGHT_ONLY: _shared(no_left, right),
        NEITHER: _shared(no_left, no_right),
        SAME_OBJECT: _gaps(_gaps(sorted(same_object), duration_s), duration_s),
    }
    moves = defaultdict(list)
    for before, after in pairwise(timeline.visits):
        if before.place != after.place:
            moves[before.place, after.place].append((before.end_s, max(before.end_s, after.start_s)))
    return {
        "hand": {side: _of_spans(by_hand[side]) for side in SIDES},
        "hands": {use: _of_stretches(stretches) for use, stretches in uses.items()},
        "object": {id: _of_spans(spans) for id, spans in by_object.items()},
        "place": {id: _of_spans(spans) for id, spans in grouped(timeline.visits, lambda one: one.place).items()},
        "action": {
            label: _of_spans(own) for label, own in grouped(_rejoined(timeline.actions), lambda one: one.label).items()
        },
        "move": {places: _of_stretches(stretches) for places, stretches in moves.items()},
    }


def _pooled(scope: Scope, name: str, members: Sequence[Usage]) -> Usage:
    tallies = _tallies(Timeline([], [], [], [], []), 0.0)
    for member in members:
        for measure, subjects in member.tallies.items():
            for subject, tally in subjects.items():
                tallies[measure][subject] = tallies[measure].get(subject, Tally()) + tally
    recordings = [one for member in members for one in member.recordings]
    return Usage(scope, name, recordings, sum(member.duration_s for member in members), tallies)


def _rejoined(actions: Sequence[Action]) -> Iterator[Action]:
    """Where a prediction runs on from a marked action of the same label, the two are one occurrence."""
    last = None
    for one in actions:
        if (
            last
            and (last.label, last.predicted) == (one.label, not one.predicted)
            and one.start_s - last.end_s <= TOUCHING_S
        ):
            last = replace(one, start_s=last.start_s)
        else:
            yield from [last] if last else []
            last = one
    yield from [last] if last else []


def _of_spans(spans: Sequence[Interaction] | Sequence[Visit] | Sequence[Action]) -> Tally:
    return replace(_of_stretches([(one.start_s, one.end_s) for one in spans]), time_s=_length_s(merged(spans)))


def _of_stretches(stretches: Sequence[Stretch]) -> Tally:
    squared_s = sum((end_s - start_s) ** 2 for start_s, end_s in stretches)
    return Tally(len(stretches), _length_s(stretches), _length_s(stretches), squared_s)


def _length_s(stretches: Iterable[Stretch]) -> float:
    return sum((end_s - start_s for start_s, end_s in stretches), 0.0)


def _gaps(stretches: Sequence[Stretch], duration_s: float) -> list[Stretch]:
    """What stretches, in order of start, leave uncovered."""
    gaps, reached_s = [], 0.0
    for start_s, end_s in [*stretches, (duration_s, duration_s)]:
        if start_s - reached_s > TOUCHING_S:
            gaps.append((reached_s, start_s))
        reached_s = max(reached_s, end_s)
    return gaps


def _shared(first: Sequence[Stretch], second: Sequence[Stretch]) -> list[Stretch]:
    shared, a, b = [], 0, 0
    while a < len(first) and b < len(second):
        start_s, end_s = max(first[a][0], second[b][0]), min(first[a][1], second[b][1])
        if end_s - start_s > TOUCHING_S:
            shared.append((start_s, end_s))
        a, b = (a + 1, b) if first[a][1] < second[b][1] else (a, b + 1)
    return shared
