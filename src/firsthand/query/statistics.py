"""How hands, objects and places were used: in each recording, under each tag, and overall."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import attrgetter
from typing import Any, Literal

from firsthand.base.geometry import SIDES
from firsthand.base.names import OUT_OF_VIEW
from firsthand.base.records import DOUBTFUL_BELOW, Action, Interaction, Recording, Visit
from firsthand.base.spans import (
    TOUCHING_S,
    Interval,
    Timed,
    difference,
    grouped,
    intersection,
    length_s,
    overlap_s,
    total_s,
    union,
)
from firsthand.query.short_names import short_names
from firsthand.query.timeline import Timeline, by_recording

UsageScope = Literal["overall", "tag", "recording"]

# The uses of the hands, which are the subjects of the measure "hands".
LEFT_ONLY = "left only"
BOTH = "both"
RIGHT_ONLY = "right only"
NEITHER = "neither"
SAME_OBJECT = "both on one object"

# While there is a picture, a hand that holds nothing is free or out of view. The subjects are such as "left free".
IDLE_HAND = "idle hand"
FREE = "free"

# The measures of actions: all, those that a person labelled, and those that a model predicted.
ALL_ACTIONS = "action"
MARKED_ACTIONS = "marked action"
PREDICTED_ACTIONS = "predicted action"


@dataclass(frozen=True)
class Tally:
    """Sums over spans. `time_s` is the seen time that they cover, and `summed_s` counts each in full."""

    count: int = 0
    time_s: float = 0.0
    summed_s: float = 0.0
    squared_s: float = 0.0  # the sum of the squared lengths
    cut_off: int = 0  # how many are interactions whose start or end was not seen
    doubtful: int = 0  # how many are interactions that are more likely wrong than right
    summed_confidence: float = 0.0  # of the interactions
    checked: int = 0  # how many are interactions, visits or actions that a person has checked

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            count=self.count + other.count,
            time_s=self.time_s + other.time_s,
            summed_s=self.summed_s + other.summed_s,
            squared_s=self.squared_s + other.squared_s,
            cut_off=self.cut_off + other.cut_off,
            doubtful=self.doubtful + other.doubtful,
            summed_confidence=self.summed_confidence + other.summed_confidence,
            checked=self.checked + other.checked,
        )

    @property
    def mean_confidence(self) -> float | None:
        """The share of the interactions that can be expected to be right."""
        return self.summed_confidence / self.count if self.count else None

    @property
    def mean_s(self) -> float | None:
        return self.summed_s / self.count if self.count else None

    @property
    def spread_s(self) -> float | None:
        """The sample standard deviation of the lengths."""
        if self.count < 2:
            return None
        squared_deviations = max(self.squared_s - self.summed_s**2 / self.count, 0.0)
        return math.sqrt(squared_deviations / (self.count - 1))


# For each measure, a tally of each of its subjects: a side, a use of the hands, an id, two places, or a label.
Tallies = dict[str, dict[Any, Tally]]


@dataclass(frozen=True)
class Usage:
    """The figures of one recording or of a group. Shares and rates are of the time that was seen."""

    scope: UsageScope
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

    def states_s(self, side: str) -> dict[str, float]:
        """Return the seconds that a hand spent in each state. They add up to the duration."""
        return {
            "holding": self.tallies["hand"][side].time_s,
            FREE: self.tallies[IDLE_HAND][f"{side} {FREE}"].time_s,
            OUT_OF_VIEW: self.tallies[IDLE_HAND][f"{side} {OUT_OF_VIEW}"].time_s,
            "no picture": self.unseen_s,
        }

    def ranked(self, measure: str) -> list[tuple[Any, Tally]]:
        """Return a measure's subjects with their tallies, the most time first."""
        tallies = self.tallies[measure]
        subjects = sorted(tallies, key=lambda subject: -tallies[subject].time_s)
        return [(subject, tallies[subject]) for subject in subjects]


@dataclass(frozen=True)
class Statistics:
    """The figures of all recordings together, of those under each tag, and of each recording."""

    overall: Usage
    tags: list[Usage]
    recordings: list[Usage]


def statistics(timeline: Timeline) -> Statistics:
    """Return the figures of a timeline. Groups pool their recordings' time, so a long recording weighs more."""
    names = short_names(timeline.recordings)
    recordings = []
    by_tag = defaultdict(list)
    for recording, recording_timeline in zip(timeline.recordings, by_recording(timeline), strict=True):
        gaps = [Interval(start_s, end_s) for start_s, end_s in recording.gaps]
        seen = _uncovered(gaps, recording.duration_s)
        unseen_s = total_s(_uncovered(seen, recording.duration_s))
        tallies = _tallies(recording_timeline, seen, recording.duration_s)
        usage = Usage("recording", names[recording.id], [recording], recording.duration_s, unseen_s, tallies)
        recordings.append(usage)
        for tag in recording.tags:
            by_tag[tag].append(usage)
    tags = [_pooled("tag", tag, by_tag[tag]) for tag in sorted(by_tag)]
    return Statistics(_pooled("overall", "all recordings", recordings), tags, recordings)


def _tallies(timeline: Timeline, seen: Sequence[Interval], duration_s: float) -> Tallies:
    """Return the tallies of one recording, of which the intervals `seen` count."""
    by_hand = grouped(timeline.interactions, lambda hold: hold.hand)
    by_object = grouped(timeline.interactions, lambda hold: hold.object)
    by_place = grouped(timeline.visits, lambda visit: visit.place)
    uses = _uses_of_hands(timeline.interactions, duration_s)
    return {
        "hand": {side: _tally_spans(by_hand[side], seen) for side in SIDES},
        "hands": {use: _tally_intervals(_shared(intervals, seen)) for use, intervals in uses.items()},
        "object": {id: _tally_spans(holds, seen) for id, holds in by_object.items()},
        "place": {id: _tally_spans(visits, seen) for id, visits in by_place.items()},
        **_action_tallies(timeline.actions, seen),
        "move": _move_tallies(timeline.visits, seen),
        IDLE_HAND: _idle_tallies(timeline, seen, duration_s),
    }


def _idle_tallies(timeline: Timeline, seen: Sequence[Interval], duration_s: float) -> dict[str, Tally]:
    """Split the seen time in which each hand holds nothing. A hold that lasts through time out of view keeps that."""
    tallies = {}
    for side, busy in zip(SIDES, _busy_times(timeline.interactions), strict=True):
        idle = _shared(_uncovered(busy, duration_s), seen)
        out_of_view = union(absence for absence in timeline.out_of_view if absence.hand == side)
        tallies[f"{side} {FREE}"] = _tally_intervals(_shared(idle, _uncovered(out_of_view, duration_s)))
        tallies[f"{side} {OUT_OF_VIEW}"] = _tally_intervals(_shared(idle, out_of_view))
    return tallies


def _uses_of_hands(interactions: Sequence[Interaction], duration_s: float) -> dict[str, list[Interval]]:
    """Return the intervals of each use of the hands in one recording."""
    left, right = _busy_times(interactions)
    no_left = _uncovered(left, duration_s)
    no_right = _uncovered(right, duration_s)
    by_object = grouped(interactions, lambda hold: hold.object)
    same_object = []
    for holds in by_object.values():
        same_object += _shared(*_busy_times(holds))
    not_same_object = _uncovered(same_object, duration_s)
    return {
        LEFT_ONLY: _shared(left, no_right),
        BOTH: _shared(left, right),
        RIGHT_ONLY: _shared(no_left, right),
        NEITHER: _shared(no_left, no_right),
        SAME_OBJECT: _uncovered(not_same_object, duration_s),
    }


def _busy_times(interactions: Sequence[Interaction]) -> list[list[Interval]]:
    """Return the intervals in which the left hand holds anything, and those of the right."""
    return [union(hold for hold in interactions if hold.hand == side) for side in SIDES]


def _action_tallies(actions: Sequence[Action], seen: Sequence[Interval]) -> Tallies:
    """Return the three measures of actions, each with a tally for every label."""
    tallies: Tallies = {ALL_ACTIONS: {}, MARKED_ACTIONS: {}, PREDICTED_ACTIONS: {}}
    for label, occurrences in grouped(_occurrences(actions), lambda pieces: pieces[0].label).items():
        whole = [replace(pieces[0], end_s=pieces[-1].end_s) for pieces in occurrences]
        tallies[ALL_ACTIONS][label] = _tally_spans(whole, seen)
        all_pieces = [piece for pieces in occurrences for piece in pieces]
        labelled = [piece for piece in all_pieces if not piece.predicted]
        predicted = [piece for piece in all_pieces if piece.predicted]
        if labelled:
            tallies[MARKED_ACTIONS][label] = _tally_spans(labelled, seen)
        if predicted:
            # The predicted rest of a labelled action adds time, but is no further occurrence.
            standing_alone = [first for first, *others in occurrences if first.predicted and not others]
            time_s = _tally_spans(predicted, seen).time_s
            tallies[PREDICTED_ACTIONS][label] = replace(_tally_spans(standing_alone, seen), time_s=time_s)
    return tallies


def _occurrences(actions: Sequence[Action]) -> list[list[Action]]:
    """Group actions into occurrences. A prediction that touches a labelled action with its label is part of it."""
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
    """Return a tally of the seen time between consecutive visits, for each pair of places."""
    by_route = defaultdict(list)
    for before, after in pairwise(visits):
        if before.place != after.place:
            move = Interval(before.end_s, after.start_s)
            by_route[before.place, after.place].append(_seen_s(move, seen))
    return {route: _tally_lengths(lengths_s) for route, lengths_s in by_route.items()}


def _pooled(scope: UsageScope, name: str, members: Sequence[Usage]) -> Usage:
    """Return the sum of the figures of some recordings."""
    tallies = _tallies(Timeline([], [], [], [], []), [], 0.0)  # every measure, with nothing counted
    for member in members:
        for measure, subjects in member.tallies.items():
            for subject, tally in subjects.items():
                tallies[measure][subject] = tallies[measure].get(subject, Tally()) + tally
    recordings = [recording for member in members for recording in member.recordings]
    duration_s = sum(member.duration_s for member in members)
    unseen_s = sum(member.unseen_s for member in members)
    return Usage(scope, name, recordings, duration_s, unseen_s, tallies)


def _tally_spans(spans: Sequence[Interaction | Visit | Action], seen: Sequence[Interval]) -> Tally:
    """Tally spans of one recording. One wholly in a gap is left out, and one across a gap keeps its length."""
    counted = [span for span in spans if _seen_s(span, seen)]
    time_s = sum((_seen_s(interval, seen) for interval in union(counted)), 0.0)
    holds = [span for span in counted if isinstance(span, Interaction)]
    return replace(
        _tally_intervals(counted),
        time_s=time_s,
        cut_off=sum(not (hold.start_seen and hold.end_seen) for hold in holds),
        doubtful=sum(hold.confidence < DOUBTFUL_BELOW for hold in holds),
        summed_confidence=sum((hold.confidence for hold in holds), 0.0),
        checked=sum(span.checked for span in counted),
    )


def _tally_intervals(intervals: Iterable[Timed]) -> Tally:
    return _tally_lengths([length_s(interval) for interval in intervals])


def _tally_lengths(lengths_s: Sequence[float]) -> Tally:
    summed_s = sum(lengths_s, 0.0)
    squared_s = sum(seconds**2 for seconds in lengths_s)
    return Tally(count=len(lengths_s), time_s=summed_s, summed_s=summed_s, squared_s=squared_s)


def _seen_s(span: Timed, seen: Sequence[Interval]) -> float:
    """Return how much of a span's time was seen. It is asked of every span, so it builds no intervals."""
    first = bisect_right(seen, span.start_s, key=attrgetter("end_s"))
    after = bisect_left(seen, span.end_s, key=attrgetter("start_s"))
    return sum([overlap_s(span, interval) for interval in seen[first:after]], 0.0)


def _uncovered(spans: Iterable[Timed], duration_s: float) -> list[Interval]:
    """Return the time of a recording that lies outside the spans."""
    return _without_slivers(difference(Interval(0.0, duration_s), union(spans)))


def _shared(first: Sequence[Interval], second: Sequence[Interval]) -> list[Interval]:
    """Return the time that two ordered lists of intervals have in common."""
    return _without_slivers(intersection(first, second))


def _without_slivers(intervals: Iterable[Interval]) -> list[Interval]:
    """Drop what rounding leaves between spans that touch, which would otherwise be counted."""
    return [interval for interval in intervals if length_s(interval) > TOUCHING_S]
