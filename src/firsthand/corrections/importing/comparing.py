"""Pairing the bars of a file with the spans that they were exported from."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from firsthand.base.records import Action
from firsthand.base.spans import Timed, grouped, intersection, temporal_iou, union
from firsthand.base.stamps import owner_of
from firsthand.corrections.importing.baseline import TrackBaseline, TrackRecord
from firsthand.corrections.importing.labels import KnownLabels, is_same_label
from firsthand.importers.labels.coding import CodedBar

# An export rounds to milliseconds, and for BORIS moves an edge by one more where two would meet.
ROUNDING_S = 0.0016


class BarPair(NamedTuple):
    """A bar with its span. A bar alone was added, and a span alone was deleted."""

    bar: CodedBar | None
    span: TrackRecord | None
    keeps_label: bool = False

    @property
    def is_untouched(self) -> bool:
        if self.bar is None or self.span is None:
            return False
        is_confirmed = isinstance(self.span, Action) and self.span.predicted and not self.bar.predicted
        return self.keeps_label and has_same_times(self.bar, self.span) and not is_confirmed


def has_same_times(first: Timed, second: Timed) -> bool:
    return abs(first.start_s - second.start_s) <= ROUNDING_S and abs(first.end_s - second.end_s) <= ROUNDING_S


def pair_bars(baseline: TrackBaseline, labels: KnownLabels) -> list[BarPair]:
    """Pair each bar with at most one span: by the same times first, then by the same label, then by shared time."""

    def keeps_label(bar: CodedBar, span: TrackRecord) -> bool:
        if isinstance(span, Action):
            return is_same_label(bar.label, span.label)
        return labels.is_label_of(bar.label, owner_of(span))

    overlapping = _finder(baseline.spans)
    bars: list[CodedBar] = []
    for bar in baseline.bars:
        bars += _parted(bar, [span for span in overlapping(bar) if keeps_label(bar, span)])
    candidates = [
        (has_same_times(bar, span), keeps_label(bar, span), temporal_iou(bar, span), number, span)
        for number, bar in enumerate(bars)
        for span in overlapping(bar)
        if span.id in baseline.covered or has_same_times(bar, span)
    ]
    pairs: dict[int, BarPair] = {}
    taken = set()
    for _, is_same, _, number, span in sorted(candidates, key=lambda candidate: candidate[:3], reverse=True):
        if number not in pairs and span.id not in taken:
            pairs[number] = BarPair(bars[number], span, is_same)
            taken.add(span.id)
    deleted = [BarPair(None, span) for span in baseline.spans if span.id in baseline.covered and span.id not in taken]
    return [pairs.get(number, BarPair(bar, None)) for number, bar in enumerate(bars)] + deleted


def _finder(spans: Sequence[TrackRecord]) -> Callable[[Timed], list[TrackRecord]]:
    """Return a function that gives those of the spans, which are in order of start, that overlap a time."""
    starts_s = [span.start_s for span in spans]
    longest_s = max((span.end_s - span.start_s for span in spans), default=0.0)

    def overlapping(time: Timed) -> list[TrackRecord]:
        near = spans[bisect_right(starts_s, time.start_s - longest_s - ROUNDING_S) : bisect_left(starts_s, time.end_s)]
        return [span for span in near if span.end_s > time.start_s]

    return overlapping


def _parted(bar: CodedBar, namesakes: Sequence[TrackRecord]) -> Iterator[CodedBar]:
    """Yield the bar, or else one bar for each of the spans that an export to BORIS joined into it."""
    if bar.may_be_joined and bar.track != "action":
        for spans in grouped(namesakes, owner_of).values():
            joined = [time for time in union(spans) if has_same_times(time, bar)]
            if joined:
                members = [span for span in spans if intersection([span], joined)]
                yield from (replace(bar, start_s=span.start_s, end_s=span.end_s) for span in members)
                return
    yield bar
