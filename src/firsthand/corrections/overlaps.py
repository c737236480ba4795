"""Finding and cutting out the time that spans of one recording share."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate

from firsthand.base.spans import difference, length_s, overlap_s, union
from firsthand.store.stored_span import StoredSpan


class SpanIndex:
    """Spans of one recording, searchable by time."""

    def __init__(self, spans: Iterable[StoredSpan]) -> None:
        self._spans = sorted(spans, key=lambda span: span.start_s)
        self._starts = [span.start_s for span in self._spans]
        self._latest_ends = list(accumulate((span.end_s for span in self._spans), max))

    def including(self, spans: Iterable[StoredSpan]) -> "SpanIndex":
        """Return an index that has these spans too."""
        return SpanIndex(dict.fromkeys([*self._spans, *spans]))

    def overlapping(self, span: StoredSpan) -> list[StoredSpan]:
        """Return those on the span's track that share time with it, in order of start."""
        first = bisect_right(self._latest_ends, span.start_s)
        last = bisect_left(self._starts, span.end_s)
        return [other for other in self._spans[first:last] if other.track == span.track and overlap_s(other, span)]


def pieces_outside(span: StoredSpan, obstacles: Iterable[StoredSpan], shortest_s: float) -> list[StoredSpan]:
    """Return the span, or else those of its parts outside the obstacles that last at least `shortest_s`."""
    parts = difference(span, union(obstacles))
    if parts == [(span.start_s, span.end_s)]:
        return [span]
    return [span.piece(*part) for part in parts if length_s(part) >= shortest_s]
