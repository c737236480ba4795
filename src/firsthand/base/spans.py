"""Arithmetic on spans of time: overlap, union, difference and totals. All are half-open and in seconds."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, Protocol, TypeVar

TOUCHING_S = 1e-3

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


class Timed(Protocol):
    """Anything with a start and an end."""

    @property
    def start_s(self) -> float: ...

    @property
    def end_s(self) -> float: ...


class TimedInRecording(Timed, Protocol):
    @property
    def recording(self) -> int: ...


class Interval(NamedTuple):
    start_s: float
    end_s: float


def length_s(span: Timed) -> float:
    return span.end_s - span.start_s


def overlap_s(first: Timed, second: Timed) -> float:
    """Return the time that two spans share, or 0."""
    return max(0.0, min(first.end_s, second.end_s) - max(first.start_s, second.start_s))


def lies_within(time_s: float, spans: Iterable[Timed]) -> bool:
    """Return whether a moment belongs to any of the spans."""
    return any(span.start_s <= time_s < span.end_s for span in spans)


def temporal_iou(first: Timed, second: Timed) -> float:
    """Return the time that two spans share, over the time that either covers."""
    shared_s = overlap_s(first, second)
    return shared_s / (length_s(first) + length_s(second) - shared_s) if shared_s else 0.0


def union(spans: Iterable[Timed], across_s: float = TOUCHING_S) -> list[Interval]:
    """Return the time of spans on one timeline, as intervals in order that lie more than `across_s` apart."""
    intervals: list[Interval] = []
    for start_s, end_s in sorted((span.start_s, span.end_s) for span in spans):
        if intervals and start_s <= intervals[-1].end_s + across_s:
            intervals[-1] = Interval(intervals[-1].start_s, max(end_s, intervals[-1].end_s))
        else:
            intervals.append(Interval(start_s, end_s))
    return intervals


def difference(span: Timed, covering: Sequence[Timed]) -> list[Interval]:
    """Return the parts of a span outside `covering`, which are in order and do not overlap."""
    parts = []
    start_s = span.start_s
    for cover in _overlapping(span, covering):
        if cover.start_s > start_s:
            parts.append(Interval(start_s, cover.start_s))
        start_s = cover.end_s
    if start_s < span.end_s:
        parts.append(Interval(start_s, span.end_s))
    return parts


def intersection(spans: Iterable[Timed], others: Sequence[Timed]) -> list[Interval]:
    """Return the parts of `spans` inside `others`, which are in order and do not overlap."""
    return [
        Interval(max(span.start_s, other.start_s), min(span.end_s, other.end_s))
        for span in spans
        for other in _overlapping(span, others)
    ]


def total_s(spans: Iterable[Timed]) -> float:
    """Return the sum of the spans' lengths."""
    return sum(map(length_s, spans), 0.0)


def covered_s(spans: Iterable[TimedInRecording]) -> float:
    """Return the time that at least one of the spans covers, over all their recordings."""
    by_recording = grouped(spans, lambda span: span.recording)
    return total_s(interval for own in by_recording.values() for interval in union(own))


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> defaultdict[Key, list[Item]]:
    """Return the items under their keys, each list in the order given."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _overlapping(span: Timed, others: Sequence[Timed]) -> Iterable[Timed]:
    first = bisect_right(others, span.start_s, key=lambda other: other.end_s)
    for position in range(first, len(others)):
        if others[position].start_s >= span.end_s:
            return
        yield others[position]
