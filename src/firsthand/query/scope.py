"""The part of a memory that a question is about, and its spans in the order in which they happened."""

import datetime
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from firsthand.base.errors import SettingError
from firsthand.base.geometry import Side
from firsthand.base.records import Action, Recording
from firsthand.base.times import checked_seconds
from firsthand.query.names import Reference, find_recording, has_tag, nearest
from firsthand.query.times import days
from firsthand.store.kinds import OBJECTS, PLACES, Kind
from firsthand.store.reader import Reader

Date = datetime.date | str
IN_RECORDINGS = "recording IN (SELECT value FROM json_each(?))"
OTHER_OBJECT = "recording = ? AND hand = ? AND +object != ?"  # the plus keeps SQLite on the index by time


class BareSpan(NamedTuple):
    """An interaction or a visit, without its boxes."""

    recording: int
    start_s: float
    end_s: float
    id: int
    owner: int  # its object or place
    hand: Side | None
    start_seen: bool = True  # these two are 0 or 1 as they come from the file
    end_seen: bool = True

    def within(self, other: "BareSpan") -> "BareSpan":
        return self._replace(start_s=max(self.start_s, other.start_s), end_s=min(self.end_s, other.end_s))


class Scope:
    def __init__(
        self,
        reader: Reader,
        recording: Reference | Sequence[Reference] | None = None,
        tag: str | Sequence[str] | None = None,
        date: Date | None = None,
    ) -> None:
        """Any of the recordings, with all of the tags, on the day or in the range of days."""
        self.reader, self._days = reader, days(date) if date else None
        known = reader.recordings()
        self._zone = _usual_zone(known)
        chosen = [find_recording(known, one) for one in _several(recording)] or known
        for wanted in _several(tag):
            if not any(has_tag(one, wanted) for one in known):
                hint = nearest(wanted, (own for one in known for own in one.tags)) or "no recording has a tag yet"
                raise SettingError(f"there is no tag {wanted!r}; {hint}")
            chosen = [one for one in chosen if has_tag(one, wanted)]
        # These are the recordings that a day or a time of day cannot find, in whole or in part.
        self.undated = [recording.id for recording in chosen if not all(part.started_at for part in recording.parts)]
        if self._days:
            if chosen and not any(part.started_at for recording in chosen for part in recording.parts):
                raise SettingError("these recordings carry no date; give them one with `firsthand tag --started`")
            chosen = [recording for recording in chosen if self._has_part_on_the_days(recording)]
        self.is_whole = len(chosen) == len(known)
        self.recordings = {one.id: one for one in self._in_order(chosen)}
        self._rank = {id: rank for rank, id in enumerate(self.recordings)}
        (self._longest_s,) = reader.execute("SELECT coalesce(max(end_s - start_s), 0) FROM interactions").fetchone()

    def spans(self, kind: Kind, owner: int | None = None, hand: Side | None = None) -> list[BareSpan]:
        where, values = ("1", []) if owner is None else (f"{kind.identity} = ?", [owner])
        if owner is None and not self.is_whole:
            where, values = IN_RECORDINGS, [json.dumps(list(self.recordings))]  # type: ignore[list-item]
        spans = [one for one in self.select(kind, where, values) if hand in (None, one.hand) and self.includes(one)]
        return sorted(spans, key=lambda one: (self._rank[one.recording], one))

    def all_uses(self, object: int | None) -> list[BareSpan]:
        """Return the object's interactions in the chosen recordings, on whichever day and in either hand."""
        uses = [use for use in self.select(OBJECTS, "object = ?", [object]) if use.recording in self.recordings]
        return sorted(uses, key=lambda use: (self._rank[use.recording], use))

    def owners(self, kind: Kind) -> set[int]:
        if self._days:
            return {one.owner for one in self.spans(kind)}
        query = f"SELECT DISTINCT {kind.identity} FROM {kind.spans} WHERE {IN_RECORDINGS}"
        return {owner for (owner,) in self.reader.execute(query, [json.dumps(list(self.recordings))])}

    def actions(self, label: str) -> list[Action]:
        return sorted(
            filter(self.includes, self.reader.actions(label=label)), key=lambda one: self._rank[one.recording]
        )

    def interactions_during(self, span: BareSpan) -> list[BareSpan]:
        where = "recording = ?1 AND start_s >= ?2 - ?4 AND start_s < ?3 AND end_s > ?2 ORDER BY start_s"
        return self.select(OBJECTS, where, (*span[:3], self._longest_s))

    def next_other(self, use: BareSpan, hand: Side | None) -> list[BareSpan]:
        """Return the hand's first interaction with another object that both starts and ends after `use`, if any."""
        where = f"{OTHER_OBJECT} AND start_s > ? AND end_s > ? ORDER BY start_s, end_s LIMIT 1"
        return self.select(OBJECTS, where, (use.recording, hand, use.owner, use.start_s, use.end_s))

    def previous_other(self, use: BareSpan, hand: Side | None) -> list[BareSpan]:
        """Return the hand's last interaction to end, of those with another object that start and end before `use`."""
        earlier = f"{OTHER_OBJECT} AND start_s < ? AND end_s < ?"
        values = use.recording, hand, use.owner, use.start_s, use.end_s
        last_begun = self.select(OBJECTS, f"{earlier} ORDER BY start_s DESC LIMIT 1", values)
        if not last_begun:
            return []
        # The index is by start. Whatever ends later than that one began at most the longest hold before it.
        where = f"{earlier} AND start_s >= ? ORDER BY end_s DESC, start_s DESC LIMIT 1"
        return self.select(OBJECTS, where, (*values, last_begun[0].start_s - self._longest_s))

    def visits_during(self, span: BareSpan) -> list[BareSpan]:
        # Visits do not overlap, so none before the last that has begun can reach into the span.
        latest = "SELECT coalesce(max(start_s), 0) FROM visits WHERE recording = ?1 AND start_s <= ?2"
        where = f"recording = ?1 AND start_s >= ({latest}) AND start_s < ?3 AND end_s > ?2 ORDER BY start_s"
        return self.select(PLACES, where, span[:3])

    def select(self, kind: Kind, where: str, values: Sequence[object]) -> list[BareSpan]:
        of_holds = "hand, start_seen, end_seen" if kind is OBJECTS else "NULL, 1, 1"
        columns = f"recording, start_s, end_s, id, {kind.identity}, {of_holds}"
        return list(
            map(BareSpan._make, self.reader.execute(f"SELECT {columns} FROM {kind.spans} WHERE {where}", values))
        )

    def moment(self, at: float | datetime.datetime) -> list[tuple[int, float]]:
        """A time as (recording, seconds). Several cameras may have been running at one time of day."""
        if isinstance(at, datetime.datetime):
            return [found for one in self.recordings.values() for found in self._on_the_clock(one, at)]
        at = checked_seconds(at)
        if len(self.recordings) > 1:
            raise SettingError("say which recording the time is in, or give a date and time")
        for one in self.recordings.values():
            if not 0 <= at <= one.duration_s:
                raise SettingError(f"{at:g} s is outside recording {one.id}, which lasts {one.duration_s:.1f} s")
        return [(id, at) for id in self.recordings]

    def latest(self, spans: Sequence[BareSpan]) -> BareSpan:
        """Return the span that ends last, of some that are in order. Two cameras may have run at once."""
        ends = {
            span: self._with_zone(end)
            for span in reversed(spans)
            if (end := self.recordings[span.recording].clock_at(span.end_s))
        }
        return max(ends, key=ends.__getitem__) if spans[-1] in ends else spans[-1]

    def _in_order(self, recordings: Iterable[Recording]) -> list[Recording]:
        """As they were indexed, except that those with a wall clock take their turns by it."""
        by_id = {recording.id: recording for recording in sorted(recordings, key=lambda recording: recording.id)}
        starts = {id: self._with_zone(start) for id, recording in by_id.items() if (start := recording.clock_at(0))}
        dated = iter(sorted(starts, key=starts.__getitem__))
        return [by_id[next(dated) if id in starts else id] for id in by_id]

    def _on_the_clock(self, recording: Recording, at: datetime.datetime) -> Iterable[tuple[int, float]]:
        for part in recording.parts:
            if part.started_at:
                start = self._with_zone(part.started_at)
                # A time without a zone is read on the camera's own clock.
                since_s = (at.replace(tzinfo=at.tzinfo or start.tzinfo) - start).total_seconds()
                if 0 <= since_s < part.duration_s:
                    yield recording.id, part.offset_s + since_s

    def _with_zone(self, time: datetime.datetime) -> datetime.datetime:
        """A start without a zone is in that of the other recordings, and never in this computer's."""
        return time.replace(tzinfo=time.tzinfo or self._zone)

    def _has_part_on_the_days(self, recording: Recording) -> bool:
        ends_s = [*(part.offset_s for part in recording.parts[1:]), recording.duration_s]
        return any(
            self._on_the_days(recording, part.offset_s, end_s)
            for part, end_s in zip(recording.parts, ends_s, strict=False)
        )

    def includes(self, span: BareSpan | Action) -> bool:
        recording = self.recordings.get(span.recording)
        return recording is not None and (not self._days or self._on_the_days(recording, span.start_s, span.end_s))

    def _on_the_days(self, recording: Recording, start_s: float, end_s: float) -> bool:
        start, end = recording.clock_at(start_s), recording.clock_at(end_s)
        return bool(self._days and start and end and start.date() <= self._days[1] and end.date() >= self._days[0])


def _several(value: object) -> Sequence[Any]:
    return [] if value is None else value if isinstance(value, list | tuple) else [value]


def _usual_zone(recordings: Iterable[Recording]) -> datetime.tzinfo:
    """Return the zone that most recordings state, or UTC if none states one."""
    starts = (recording.clock_at(0) for recording in recordings)
    zones = Counter(start.tzinfo for start in starts if start and start.tzinfo)
    return max(zones, key=zones.__getitem__, default=datetime.UTC)
