"""Recordings on the wall clock, where they carry a date: their order, and the days and times that fall in them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime
from typing import NamedTuple

from firsthand.base.records import Recording
from firsthand.base.spans import TOUCHING_S, Interval, union


class DayRange(NamedTuple):
    """The days from `first` to `last`, both included, on each camera's own clock."""

    first: date
    last: date

    def overlaps(self, recording: Recording, start_s: float, end_s: float) -> bool:
        """Return whether any of a time in a recording is known to lie on these days."""
        start = recording.clock_at(start_s)
        end = recording.clock_at(max(end_s - TOUCHING_S, start_s))  # what ends at midnight is not on the next day
        if start is None or end is None:
            return False
        return start.date() <= self.last and end.date() >= self.first

    def overlaps_any_file(self, recording: Recording) -> bool:
        starts_s = [part.offset_s for part in recording.parts]
        ends_s = [*starts_s[1:], recording.duration_s]
        return any(self.overlaps(recording, start_s, end_s) for start_s, end_s in zip(starts_s, ends_s, strict=False))


class WallClock:
    """Makes the times of a memory's recordings comparable.

    A start without a time zone is taken to be in the zone that most of the recordings state, or else in UTC. It is
    never read in this computer's zone, so an answer is the same everywhere.
    """

    def __init__(self, recordings: Iterable[Recording]) -> None:
        starts = (recording.clock_at(0) for recording in recordings)
        zones = Counter(start.tzinfo for start in starts if start and start.tzinfo)
        self.has_zone = bool(zones)
        self._usual_zone = max(zones, key=zones.__getitem__, default=UTC)

    def day_at(self, instant: datetime) -> date:
        """Return the day that the cameras' clocks show at an instant, which has a zone."""
        return instant.astimezone(self._usual_zone).date()

    def time_at(self, recording: Recording, time_s: float) -> datetime | None:
        """Return a time of a recording on the wall clock, with a zone, or None if it is not known."""
        time = recording.clock_at(time_s)
        return self._with_zone(time) if time else None

    def seconds_into(self, recording: Recording, at: datetime) -> Iterator[float]:
        """Yield the times of a recording at which the clock read `at`. One without a zone is on the camera's clock."""
        for part in recording.parts:
            if part.started_at is None:
                continue
            since_s = self._seconds_from(part.started_at, at)
            if 0 <= since_s < part.duration_s:
                yield part.offset_s + since_s

    def intervals_between(self, recording: Recording, start: datetime | None, end: datetime | None) -> list[Interval]:
        """Return the parts of a recording between two readings of the clock. None leaves that end open."""
        intervals = []
        for part in recording.parts:
            if part.started_at is None:
                continue
            first_s = max(self._seconds_from(part.started_at, start), 0.0) if start else 0.0
            last_s = min(self._seconds_from(part.started_at, end), part.duration_s) if end else part.duration_s
            if first_s < last_s:
                intervals.append(Interval(part.offset_s + first_s, part.offset_s + last_s))
        return union(intervals)

    def in_order(self, recordings: Iterable[Recording]) -> list[Recording]:
        """Return recordings as they were indexed, except that the dated ones change places to go by their dates."""
        by_id = {recording.id: recording for recording in recordings}
        ids = sorted(by_id)
        starts = {}
        for id in ids:
            if start := self.time_at(by_id[id], 0):
                starts[id] = start
        dated = iter(sorted(starts, key=starts.__getitem__))
        ordered_ids = [next(dated) if id in starts else id for id in ids]
        return [by_id[id] for id in ordered_ids]

    def _seconds_from(self, started_at: datetime, time: datetime) -> float:
        start = self._with_zone(started_at)
        return (time.replace(tzinfo=time.tzinfo or start.tzinfo) - start).total_seconds()

    def _with_zone(self, time: datetime) -> datetime:
        return time.replace(tzinfo=time.tzinfo or self._usual_zone)
