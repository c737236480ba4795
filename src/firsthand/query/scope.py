"""The part of a memory that a question is about, and its spans in the order in which they happened."""

import datetime
import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from firsthand.errors import SettingError
from firsthand.geometry import Side
from firsthand.memory.records import Action, Recording
from firsthand.query.names import Reference, find_recording, has_tag, nearest
from firsthand.query.times import days
from firsthand.store.reader import Reader
from firsthand.store.schema import OBJECTS, PLACES, Kind

Date = datetime.date | str
IN_RECORDINGS = "recording IN (SELECT value FROM json_each(?))"


class Span(NamedTuple):
    """An interaction or a visit, without its boxes."""

    recording: int
    start_s: float
    end_s: float
    id: int
    owner: int  # its object or place
    hand: Side | None

    def within(self, other: "Span") -> "Span":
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
        chosen = [find_recording(known, one) for one in _several(recording)] or known
        for wanted in _several(tag):
            if not any(has_tag(one, wanted) for one in known):
                hint = nearest(wanted, (own for one in known for own in one.tags)) or "no recording has a tag yet"
                raise SettingError(f"there is no tag {wanted!r}; {hint}")
            chosen = [one for one in chosen if has_tag(one, wanted)]
        if self._days:
            if chosen and not any(one.clock_at(0) for one in chosen):
                raise SettingError("these recordings carry no date; give them one with `firsthand tag --started`")
            chosen = [one for one in chosen if self._on_the_days(one, 0, one.duration_s)]
        self.is_whole = len(chosen) == len(known)
        self.recordings = {one.id: one for one in _in_order(chosen)}
        self._rank = {id: rank for rank, id in enumerate(self.recordings)}
        (self._longest_s,) = reader.execute("SELECT coalesce(max(end_s - start_s), 0) FROM interactions").fetchone()

    def spans(self, kind: Kind, owner: int | None = None, hand: Side | None = None) -> list[Span]:
        where, values = ("1", []) if owner is None else (f"{kind.identity} = ?", [owner])
        if owner is None and not self.is_whole:
            where, values = IN_RECORDINGS, [json.dumps(list(self.recordings))]  # type: ignore[list-item]
        spans = [one for one in self.select(kind, where, values) if hand in (None, one.hand) and self._holds(one)]
        return sorted(spans, key=lambda one: (self._rank[one.recording], one))

    def owners(self, kind: Kind) -> set[int]:
        if self._days:
            return {one.owner for one in self.spans(kind)}
        query = f"SELECT DISTINCT {kind.identity} FROM {kind.spans} WHERE {IN_RECORDINGS}"
        return {owner for (owner,) in self.reader.execute(query, [json.dumps(list(self.recordings))])}

    def actions(self, label: str) -> list[Action]:
        return sorted(filter(self._holds, self.reader.actions(label=label)), key=lambda one: self._rank[one.recording])

    def interactions_during(self, span: Span) -> list[Span]:
        where = "recording = ?1 AND start_s >= ?2 - ?4 AND start_s < ?3 AND end_s > ?2 ORDER BY start_s"
        return self.select(OBJECTS, where, (*span[:3], self._longest_s))

    def visits_during(self, span: Span) -> list[Span]:
        # Visits do not overlap, so none before the last that has begun can reach into the span.
        latest = "SELECT coalesce(max(start_s), 0) FROM visits WHERE recording = ?1 AND start_s <= ?2"
        where = f"recording = ?1 AND start_s >= ({latest}) AND start_s < ?3 AND end_s > ?2 ORDER BY start_s"
        return self.select(PLACES, where, span[:3])

    def select(self, kind: Kind, where: str, values: Sequence[object]) -> list[Span]:
        columns = f"recording, start_s, end_s, id, {kind.identity}, {'hand' if kind is OBJECTS else 'NULL'}"
        return list(map(Span._make, self.reader.execute(f"SELECT {columns} FROM {kind.spans} WHERE {where}", values)))

    def moment(self, at: float | datetime.datetime) -> list[tuple[int, float]]:
        """A time as (recording, seconds). Several cameras may have been running at one time of day."""
        if isinstance(at, datetime.datetime):
            return [found for one in self.recordings.values() for found in _on_the_clock(one, at)]
        if len(self.recordings) > 1:
            raise SettingError("say which recording the time is in, or give a date and time")
        for one in self.recordings.values():
            if not 0 <= at <= one.duration_s:
                raise SettingError(f"{at:g} s is outside recording {one.id}, which lasts {one.duration_s:.1f} s")
        return [(id, at) for id in self.recordings]

    def _holds(self, span: Span | Action) -> bool:
        recording = self.recordings.get(span.recording)
        return recording is not None and (not self._days or self._on_the_days(recording, span.start_s, span.end_s))

    def _on_the_days(self, recording: Recording, start_s: float, end_s: float) -> bool:
        start, end = recording.clock_at(start_s), recording.clock_at(end_s)
        return bool(self._days and start and end and start.date() <= self._days[1] and end.date() >= self._days[0])


def _several(value: object) -> Sequence[Any]:
    return [] if value is None else value if isinstance(value, list | tuple) else [value]


def _in_order(recordings: Iterable[Recording]) -> list[Recording]:
    """As they were indexed, except that those with a wall clock take their turns by it."""
    by_id = sorted(recordings, key=lambda one: one.id)
    starts = {one.id: start.timestamp() for one in by_id if (start := one.clock_at(0))}
    dated = iter(sorted((one for one in by_id if one.id in starts), key=lambda one: starts[one.id]))
    return [next(dated) if one.id in starts else one for one in by_id]


def _on_the_clock(recording: Recording, at: datetime.datetime) -> Iterable[tuple[int, float]]:
    for part in recording.parts:
        if start := part.started_at:
            # A time without a zone is read on the camera's own clock.
            since_s = (at if at.tzinfo else at.replace(tzinfo=start.tzinfo)).timestamp() - start.timestamp()
            if 0 <= since_s < part.duration_s:
                yield recording.id, part.offset_s + since_s
