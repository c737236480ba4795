"""How hands, objects and places were used: in each recording, under each tag, and overall."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import add, itemgetter
from typing import Any, Literal

from firsthand.base.geometry import SIDES
from firsthand.base.records import Action, Interaction, Recording, Visit
from firsthand.base.spans import TOUCHING_S, Interval, grouped, union
from firsthand.query.short_names import short_names
from firsthand.query.summary import by_recording
from firsthand.query.timeline import Timeline

Scope = Literal["overall", "tag", "recording"]
LEFT_ONLY, BOTH, RIGHT_ONLY, NEITHER, SAME_OBJECT = "left only", "both", "right only", "neither", "both on one object"
ALL_ACTIONS, MARKED_ACTIONS, PREDICTED_ACTIONS = "action", "marked action", "predicted action"


@dataclass(frozen=True)
class Tally:
    """Sums over spans. `time_s` is the seen time that they cover, and `summed_s` counts each in full."""

    count: int = 0
    time_s: float = 0.0
    summed_s: float = 0.0
    squared_s: float = 0.0
    cut_off: int = 0  # how many are interactions whose start or end was not seen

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
    """The figures of one recording or of a group. Shares and rates are of the time that was seen."""

    scope: Scope
    name: str
    recordings: Sequence[Recording]
    duration_s: float
    unseen_s: float
    tallies: Tallies

    @property
    def seen_s(self) -> float:
        return self.duration_s - self.unseen_s

    def share(self, tally: Tally) -> float | None:
        return tally.time_s / self.seen_s if self.seen_s else None

    def per_hour(self, tally: Tally) -> float | None:
        return 3600 * tally.count / self.seen_s if self.seen_s else None

    def ranked(self, measure: str) -> list[tuple[Any, Tally]]:
        """With the most time first."""
        return sorted(self.tallies[measure].items(), key=lambda item: -item[1].time_s)


@dataclass(frozen=True)
class Statistics:
    overall: Usage
    tags: list[Usage]
    recordings: list[Usage]


def statistics(timeline: Timeline) -> Statistics:
    """Return the figures of a timeline. Groups pool their recordings' time, so a long recording weighs more."""
    names = short_names(timeline.recordings)
    recordings = []
    by_tag = defaultdict(list)
    for recording, own_timeline in zip(timeline.recordings, by_recording(timeline), strict=True):
        seen = _uncovered(recording.gaps, recording.duration_s)
        unseen_s = _length_s(_uncovered(seen, recording.duration_s))
        tallies = _tallies(own_timeline, seen, recording.duration_s)
        usage = Usage("recording", names[recording.id], [recording], recording.duration_s, unseen_s, tallies)
        recordings.append(usage)
        for tag in recording.tags:
            by_tag[tag].append(usage)
    tags = [_pooled("tag", tag, by_tag[tag]) for tag in sorted(by_tag)]
    return Statistics(_pooled("overall", "all recordings", recordings), tags, recordings)


def _tallies(timeline: Timeline, seen: Sequence[Interval], duration_s: float) -> Tallies:
    """Return the tallies of one recording, of which the stretches `seen` count."""
    by_hand = grouped(timeline.interactions, lambda hold: hold.hand)
    by_object = grouped(timeline.interactions, lambda hold: hold.object)
    by_place = grouped(timeline.visits, lambda visit: visit.place)
    uses = _uses_of_hands(timeline.interactions, duration_s)
    return {
        "hand": {side: _of_spans(by_hand[side], seen) for side in SIDES},
        "hands": {use: _of_stretches(_shared(stretches, seen)) for use, stretches in uses.items()},
        "object": {id: _of_spans(holds, seen) for id, holds in by_object.items()},
        "place": {id: _of_spans(visits, seen) for id, visits in by_place.items()},
        **_action_tallies(timeline.actions, seen),
        "move": _move_tallies(timeline.visits, seen),
    }


def _uses_of_hands(interactions: Sequence[Interaction], duration_s: float) -> dict[str, list[Interval]]:
    left, right = _busy_times(interactions)
    no_left = _uncovered(left, duration_s)
    no_right = _uncovered(right, duration_s)
    by_object = grouped(interactions, lambda hold: hold.object)
    same_object = sorted(stretch for holds in by_object.values() for stretch in _shared(*_busy_times(holds)))
    return {
        LEFT_ONLY: _shared(left, no_right),
        BOTH: _shared(left, right),
        RIGHT_ONLY: _shared(no_left, right),
        NEITHER: _shared(no_left, no_right),
        SAME_OBJECT: _uncovered(_uncovered(same_object, duration_s), duration_s),  # joins those that overlap
    }


def _busy_times(interactions: Sequence[Interaction]) -> list[list[Interval]]:
    """Return the stretches in which the left hand holds anything, and those of the right."""
    return [union(hold for hold in interactions if hold.hand == side) for side in SIDES]


def _action_tallies(actions: Sequence[Action], seen: Sequence[Interval]) -> Tallies:
    tallies: Tallies = {ALL_ACTIONS: {}, MARKED_ACTIONS: {}, PREDICTED_ACTIONS: {}}
    for label, occurrences in grouped(_occurrences(actions), lambda pieces: pieces[0].label).items():
        whole = [replace(pieces[0], end_s=pieces[-1].end_s) for pieces in occurrences]
        tallies[ALL_ACTIONS][label] = _of_spans(whole, seen)
        if marked := [piece for pieces in occurrences for piece in pieces if not piece.predicted]:
            tallies[MARKED_ACTIONS][label] = _of_spans(marked, seen)
        if predicted := [piece for pieces in occurrences for piece in pieces if piece.predicted]:
            # The predicted rest of a marked action adds time, but is no further occurrence.
            standing_alone = [first for first, *others in occurrences if first.predicted and not others]
            time_s = _of_spans(predicted, seen).time_s
            tallies[PREDICTED_ACTIONS][label] = replace(_of_spans(standing_alone, seen), time_s=time_s)
    return tallies


def _occurrences(actions: Sequence[Action]) -> list[list[Action]]:
    """Where a prediction runs on from a marked action of the same label, or into one, they are one occurrence."""
    occurrences: list[list[Action]] = []
    for action in actions:
        if occurrences and _runs_on(occurrences[-1][-1], action):
            occurrences[-1].append(action)
        else:
            occurrences.append([action])
    return occurrences


def _runs_on(before: Action, after: Action) -> bool:
    touches = after.start_s - before.end_s <= TOUCHING_S
    return touches and before.label == after.label and before.predicted != after.predicted


def _move_tallies(visits: Sequence[Visit], seen: Sequence[Interval]) -> dict[tuple[int, int], Tally]:
    lengths_s = defaultdict(list)
    for before, after in pairwise(visits):
        if before.place != after.place:
            lengths_s[before.place, after.place].append(_seen_s(before.end_s, after.start_s, seen))
    return {route: _of_lengths(own_lengths_s) for route, own_lengths_s in lengths_s.items()}


def _pooled(scope: Scope, name: str, members: Sequence[Usage]) -> Usage:
    tallies = _tallies(Timeline([], [], [], [], []), [], 0.0)
    for member in members:
        for measure, subjects in member.tallies.items():
            for subject, tally in subjects.items():
                tallies[measure][subject] = tallies[measure].get(subject, Tally()) + tally
    recordings = [recording for member in members for recording in member.recordings]
    duration_s = sum(member.duration_s for member in members)
    unseen_s = sum(member.unseen_s for member in members)
    return Usage(scope, name, recordings, duration_s, unseen_s, tallies)


def _of_spans(spans: Sequence[Interaction | Visit | Action], seen: Sequence[Interval]) -> Tally:
    """Tally spans of one recording. One wholly in a gap is left out, and one across a gap keeps its length."""
    counted = [span for span in spans if _seen_s(span.start_s, span.end_s, seen)]
    time_s = sum((_seen_s(start_s, end_s, seen) for start_s, end_s in union(counted)), 0.0)
    cut_off = sum(isinstance(span, Interaction) and not (span.start_seen and span.end_seen) for span in counted)
    return replace(_of_lengths([span.end_s - span.start_s for span in counted]), time_s=time_s, cut_off=cut_off)


def _of_stretches(stretches: Sequence[Interval]) -> Tally:
    return _of_lengths([end_s - start_s for start_s, end_s in stretches])


def _of_lengths(lengths_s: Sequence[float]) -> Tally:
    summed_s = sum(lengths_s, 0.0)
    return Tally(len(lengths_s), summed_s, summed_s, sum(length_s**2 for length_s in lengths_s))


def _length_s(stretches: Iterable[Interval]) -> float:
    return sum((end_s - start_s for start_s, end_s in stretches), 0.0)


def _seen_s(start_s: float, end_s: float, seen: Sequence[Interval]) -> float:
    """Return how much of the time from `start_s` to `end_s` was seen."""
    first = bisect_right(seen, start_s, key=itemgetter(1))
    after = bisect_left(seen, end_s, key=itemgetter(0))
    return sum((max(min(end_s, stop_s) - max(start_s, from_s), 0.0) for from_s, stop_s in seen[first:after]), 0.0)


def _uncovered(stretches: Sequence[Interval], duration_s: float) -> list[Interval]:
    """Return what stretches, in order of start, leave uncovered of a recording."""
    uncovered = []
    reached_s = 0.0
    for start_s, end_s in [*stretches, (duration_s, duration_s)]:
        if start_s - reached_s > TOUCHING_S:
            uncovered.append((reached_s, start_s))
        reached_s = max(reached_s, end_s)
    return uncovered


def _shared(first: Sequence[Interval], second: Sequence[Interval]) -> list[Interval]:
    """Return the time that two ordered lists of stretches have in common."""
    shared = []
    in_first = in_second = 0
    while in_first < len(first) and in_second < len(second):
        start_s = max(first[in_first][0], second[in_second][0])
        end_s = min(first[in_first][1], second[in_second][1])
        if end_s - start_s > TOUCHING_S:
            shared.append((start_s, end_s))
        if first[in_first][1] < second[in_second][1]:
            in_first += 1
        else:
            in_second += 1
    return shared
