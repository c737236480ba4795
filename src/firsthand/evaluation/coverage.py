"""Which time and which tracks a true timeline codes. Outside them nothing is known, so nothing is scored."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from firsthand.base.records import Recording
from firsthand.base.spans import grouped
from firsthand.importers.labels.timeline import CODED, TRACKS, CodedSpan
from firsthand.importers.labels.videos import Extent

LONGEST_IDLE_S = 120.0  # a longer stretch with no row on any track was skipped
EDGE_S = 1.0  # coding that comes this close to an end of the video reaches it
Stretch = tuple[float, float]


@dataclass(frozen=True)
class Coverage:
    stretches: Mapping[int, Sequence[Stretch]]  # by recording; in order and apart
    tracks: Sequence[str] = TRACKS


def coded_coverage(rows: Sequence[CodedSpan], recordings: Mapping[int, Recording]) -> Coverage:
    """Return what the rows on the track `coded` state of a video, or else the time from its first row to its last.

    A track counts if any row is on it.
    """
    by_recording: dict[int, list[Stretch]] = {}
    for extent, own in grouped(rows, lambda row: row.extent).items():
        stated = [row for row in own if row.track == CODED]
        stretches = _joined(((row.start_s, row.end_s) for row in stated or own), 0 if stated else LONGEST_IDLE_S)
        duration_s = recordings[extent.recording].duration_s
        for start_s, end_s in stretches:
            by_recording.setdefault(extent.recording, []).append(_to_edges(start_s, end_s, extent, duration_s))
    used = {row.track for row in rows}
    tracks = [track for track in TRACKS if track in used]
    return Coverage({id: _joined(own, 0.001) for id, own in by_recording.items()}, tracks or TRACKS)


def _to_edges(start_s: float, end_s: float, extent: Extent, duration_s: float) -> Stretch:
    last_s = extent.offset_s + extent.length_s
    if start_s - extent.offset_s < EDGE_S:
        start_s = extent.offset_s
    if abs(last_s - end_s) < EDGE_S:
        end_s = last_s
    return start_s, duration_s if end_s > duration_s - EDGE_S else end_s


def _joined(stretches: Iterable[Stretch], longest_gap_s: float) -> list[Stretch]:
    joined: list[Stretch] = []
    for start_s, end_s in sorted(stretches):
        if joined and start_s - joined[-1][1] <= longest_gap_s:
            joined[-1] = (joined[-1][0], max(joined[-1][1], end_s))
        else:
            joined.append((start_s, end_s))
    return joined
