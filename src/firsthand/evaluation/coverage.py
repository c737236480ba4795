"""Which time and which tracks a true timeline codes. Outside them nothing is known, so nothing is scored."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from firsthand.base.records import Recording
from firsthand.base.spans import Interval, Timed, grouped, intersection, union
from firsthand.importers.labels.timeline import CODED, TRACKS, CodedSpan
from firsthand.importers.labels.videos import Extent

LONGEST_IDLE_S = 120.0  # a longer time with no row on any track was skipped
EDGE_S = 1.0  # coding that comes this close to an end of the video reaches it


@dataclass(frozen=True)
class Coverage:
    """The coded intervals of each recording, in order and apart, and the coded tracks."""

    intervals: Mapping[int, Sequence[Interval]]
    tracks: Sequence[str] = TRACKS

    def shared_with(self, other: "Coverage") -> "Coverage":
        shared = {id: intersection(own, other.intervals.get(id, ())) for id, own in self.intervals.items()}
        tracks = [track for track in self.tracks if track in other.tracks]
        return Coverage({id: intervals for id, intervals in shared.items() if intervals}, tracks)


def coded_coverage(rows: Sequence[CodedSpan], recordings: Mapping[int, Recording]) -> Coverage:
    """Return what the rows on the track `coded` state of a video, or else the time from its first row to its last.

    A track counts if any row is on it.
    """
    by_recording: dict[int, list[Interval]] = {}
    for extent, video_rows in grouped(rows, lambda row: row.extent).items():
        stated = [row for row in video_rows if row.track == CODED]
        intervals = _bridge_gaps(stated, 0) if stated else _bridge_gaps(video_rows, LONGEST_IDLE_S)
        duration_s = recordings[extent.recording].duration_s
        for interval in intervals:
            by_recording.setdefault(extent.recording, []).append(_snap_to_edges(interval, extent, duration_s))
    used_tracks = {row.track for row in rows}
    tracks = [track for track in TRACKS if track in used_tracks]
    return Coverage({id: union(intervals) for id, intervals in by_recording.items()}, tracks or TRACKS)


def _snap_to_edges(interval: Interval, extent: Extent, duration_s: float) -> Interval:
    """Move a start or an end that is near an end of its video, or of the recording, onto that end."""
    start_s, end_s = interval
    video_end_s = extent.offset_s + extent.length_s
    if start_s - extent.offset_s < EDGE_S:
        start_s = extent.offset_s
    if abs(video_end_s - end_s) < EDGE_S:
        end_s = video_end_s
    if end_s > duration_s - EDGE_S:
        end_s = duration_s
    return Interval(start_s, end_s)


def _bridge_gaps(spans: Iterable[Timed], longest_gap_s: float) -> list[Interval]:
    """Return the spans' time as intervals in order, with the gaps of up to `longest_gap_s` filled."""
    intervals: list[Interval] = []
    for start_s, end_s in sorted((span.start_s, span.end_s) for span in spans):
        if intervals and start_s - intervals[-1].end_s <= longest_gap_s:
            intervals[-1] = Interval(intervals[-1].start_s, max(intervals[-1].end_s, end_s))
        else:
            intervals.append(Interval(start_s, end_s))
    return intervals
