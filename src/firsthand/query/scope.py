"""The part of a memory that a question is about, and its spans in the order in which they happened."""

import datetime
import math
from collections.abc import Collection, Sequence
from functools import reduce
from typing import Any

from firsthand.base.errors import SettingError
from firsthand.base.geometry import Side
from firsthand.base.records import Action, Recording
from firsthand.base.spans import Interval, intersection
from firsthand.base.times import checked_seconds
from firsthand.query.names import Reference, find_recording, has_tag, nearest
from firsthand.query.times import parse_days
from firsthand.query.wall_clock import DayRange, WallClock
from firsthand.store import bare_spans
from firsthand.store.bare_spans import BareSpan
from firsthand.store.kinds import Kind
from firsthand.store.reader import Reader

Date = datetime.date | str  # a day, or "FIRST..LAST"


class Scope:
    """Any of the given recordings, with all of the given tags, on the given days. What is left out does not narrow it.

    `recordings` has those recordings by id, in the order in which they happened. `undated` has the ids of those that
    a day or a time of day cannot find, in whole or in part.
    """

    def __init__(
        self,
        reader: Reader,
        recording: Reference | Sequence[Reference] | None = None,
        tag: str | Sequence[str] | None = None,
        date: Date | None = None,
    ) -> None:
        self.reader = reader
        self._days = parse_days(date) if date else None
        known = reader.recordings()
        self._clock = WallClock(known)

        chosen = [find_recording(known, reference) for reference in _as_list(recording)] or known
        for wanted_tag in _as_list(tag):
            _check_tag(known, wanted_tag)
            chosen = [candidate for candidate in chosen if has_tag(candidate, wanted_tag)]
        self.undated = [candidate.id for candidate in chosen if not _is_fully_dated(candidate)]
        if self._days:
            chosen = _on_days(chosen, self._days)

        self.recordings = {candidate.id: candidate for candidate in self._clock.in_order(chosen)}
        self._has_every_recording = len(self.recordings) == len(known)
        self._rank = {id: rank for rank, id in enumerate(self.recordings)}
        self._longest_s = bare_spans.longest_interaction_s(reader)

    def includes(self, span: BareSpan | Action) -> bool:
        recording = self.recordings.get(span.recording)
        if recording is None:
            return False
        return self._days is None or self._days.overlaps(recording, span.start_s, span.end_s)

    def spans(self, kind: Kind, owner: int | None = None, hand: Side | None = None) -> list[BareSpan]:
        """Return the interactions or the visits in order: all of them, or those of one owner or one hand."""
        if owner is not None:
            spans = bare_spans.spans_of_owner(self.reader, kind, owner)
        elif self._has_every_recording:
            spans = bare_spans.all_spans(self.reader, kind)
        else:
            spans = bare_spans.spans_in_recordings(self.reader, kind, self.recordings)
        return self._in_order([span for span in spans if hand in (None, span.hand) and self.includes(span)])

    def spans_on_any_day(self, kind: Kind, owners: Collection[int]) -> list[BareSpan]:
        """Return the spans of some objects or places in these recordings, in order, even those on other days."""
        spans = [span for owner in owners for span in bare_spans.spans_of_owner(self.reader, kind, owner)]
        return self._in_order([span for span in spans if span.recording in self.recordings])

    def owners(self, kind: Kind) -> set[int]:
        """Return the ids of the objects, or the places, that occur."""
        if self._days:
            return {span.owner for span in self.spans(kind)}
        return bare_spans.owners_in_recordings(self.reader, kind, self.recordings)

    def actions(self, label: str) -> list[Action]:
        """Return the actions with a label, in order."""
        actions = filter(self.includes, self.reader.actions(label=label))
        return sorted(actions, key=lambda action: self._rank[action.recording])

    def interactions_during(self, span: BareSpan) -> list[BareSpan]:
        return bare_spans.interactions_during(self.reader, span, self._longest_s)

    def visits_during(self, span: BareSpan) -> list[BareSpan]:
        return bare_spans.visits_during(self.reader, span)

    def next_with_other_object(self, hold: BareSpan, hand: Side | None, own: Collection[int]) -> BareSpan | None:
        return bare_spans.next_with_other_object(self.reader, hold, hand, own)

    def previous_with_other_object(self, hold: BareSpan, hand: Side | None, own: Collection[int]) -> BareSpan | None:
        return bare_spans.previous_with_other_object(self.reader, hold, hand, own, self._longest_s)

    def moments_at(self, at: float | datetime.datetime) -> list[tuple[int, float]]:
        """Return a time as pairs of recording and seconds. Several cameras may have run at one time of day."""
        if isinstance(at, datetime.datetime):
            return [
                (recording.id, time_s)
                for recording in self.recordings.values()
                for time_s in self._clock.seconds_into(recording, at)
            ]
        at_s = checked_seconds(at)
        if len(self.recordings) > 1:
            raise SettingError("say which recording the time is in, or give a date and time")
        for id, recording in self.recordings.items():
            if not 0 <= at_s <= recording.duration_s:
                raise SettingError(f"{at_s:g} s is outside recording {id}, which lasts {recording.duration_s:.1f} s")
        return [(id, at_s) for id in self.recordings]

    def intervals_between(
        self, start: float | datetime.datetime | None, end: float | datetime.datetime | None
    ) -> dict[int, list[Interval]]:
        """Return the parts of each recording, by its id, that lie on these days and between two times.

        None leaves that end open. Seconds count from the start of each recording.
        """
        intervals = {}
        for id, recording in self.recordings.items():
            limits = []
            if self._days:
                first = datetime.datetime.combine(self._days.first, datetime.time.min)
                last = datetime.datetime.combine(self._days.last, datetime.time.max)
                limits.append(self._clock.intervals_between(recording, first, last))
            if isinstance(start, datetime.datetime):
                limits.append(self._clock.intervals_between(recording, start, None))
            elif start is not None:
                limits.append([Interval(checked_seconds(start), math.inf)])
            if isinstance(end, datetime.datetime):
                limits.append(self._clock.intervals_between(recording, None, end))
            elif end is not None:
                limits.append([Interval(0.0, checked_seconds(end))])
            intervals[id] = reduce(intersection, limits, [Interval(0.0, recording.duration_s)])
        return intervals

    def latest(self, spans: Sequence[BareSpan]) -> BareSpan:
        """Return the span that ends last, of some that are in order. Two cameras may have run at once."""
        ends = {}
        for span in reversed(spans):
            if end := self._clock.time_at(self.recordings[span.recording], span.end_s):
                ends[span] = end
        if spans[-1] not in ends:
            return spans[-1]
        return max(ends, key=ends.__getitem__)

    def _in_order(self, spans: list[BareSpan]) -> list[BareSpan]:
        return sorted(spans, key=lambda span: (self._rank[span.recording], span))


def _as_list(value: object) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def _check_tag(recordings: Sequence[Recording], wanted: str) -> None:
    if not any(has_tag(recording, wanted) for recording in recordings):
        tags = [tag for recording in recordings for tag in recording.tags]
        hint = nearest(wanted, tags) or "no recording has a tag yet"
        raise SettingError(f"there is no tag {wanted!r}; {hint}")


def _is_fully_dated(recording: Recording) -> bool:
    return all(part.started_at for part in recording.parts)


def _on_days(recordings: Sequence[Recording], days: DayRange) -> list[Recording]:
    if recordings and not any(part.started_at for recording in recordings for part in recording.parts):
        raise SettingError("these recordings carry no date; give them one with `firsthand tag --started`")
    return [recording for recording in recordings if days.overlaps_any_file(recording)]
