"""Setting a memory against a true timeline, over the time that was coded."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from firsthand.base.records import Recording
from firsthand.evaluation.coverage import Coverage, coded_coverage
from firsthand.evaluation.timeline import Scores, Span, score_timeline
from firsthand.importers.labels.timeline import CODED, TRACKS, CodedSpan, read_coded_spans
from firsthand.query.label_videos import label_videos
from firsthand.query.timeline import Timeline, read_timeline
from firsthand.query.times import clock
from firsthand.store.reader import Reader, reading

JOIN_GAP_S = 0.2
MOST_LISTED = 5

logger = logging.getLogger(__name__)


def evaluate_memory(memory: Path, table: Path) -> dict[str, Scores]:
    """Score the recordings that the table names. Where it codes only a part, a warning says which part counted."""
    with reading(memory) as reader:
        timeline = read_timeline(reader)
    videos = label_videos(timeline.recordings)
    coded = read_coded_spans(table, videos)
    coverage = coded_coverage(coded, videos.recordings)
    _report_coverage(table, coverage, videos.recordings)
    return score_timeline(predicted_spans(timeline), _rejoined(coded, videos.recordings), coverage)


def predicted_spans(timeline: Timeline) -> list[Span]:
    holds = [Span(hold.recording, hold.hand, hold.start_s, hold.end_s, hold.object) for hold in timeline.interactions]
    visits = [Span(visit.recording, "place", visit.start_s, visit.end_s, visit.place) for visit in timeline.visits]
    return holds + visits


def true_spans(reader: Reader, table: Path) -> list[Span]:
    """Return the table's holds and visits on the memory's timelines. Each row's video must be in the memory."""
    videos = label_videos(reader.recordings())
    return _rejoined(read_coded_spans(table, videos, skip_absent=False), videos.recordings)


def _rejoined(coded: Sequence[CodedSpan], recordings: Mapping[int, Recording]) -> list[Span]:
    """A hold or a stay that runs on from one joined file into the next is one span."""
    joins_s = {id: {round(part.offset_s, 6) for part in recording.parts} for id, recording in recordings.items()}
    spans = [Span(row.extent.recording, row.track, row.start_s, row.end_s, row.label) for row in coded]
    spans.sort(key=lambda span: (span.recording, span.track, str(span.label), span.start_s))
    whole: list[Span] = []
    for span in spans:
        if span.track == CODED:
            continue
        last = whole[-1] if whole and (whole[-1].lane, whole[-1].label) == (span.lane, span.label) else None
        if last and round(span.start_s, 6) in joins_s[span.recording] and span.start_s - last.end_s < JOIN_GAP_S:
            whole[-1] = last._replace(end_s=max(last.end_s, span.end_s))
        else:
            whole.append(span)
    return whole


def _report_coverage(table: Path, coverage: Coverage, recordings: Mapping[int, Recording]) -> None:
    parts = [
        f"{clock(start_s)} to {clock(end_s)} of {recordings[id].name!r}"
        for id, stretches in coverage.stretches.items()
        for start_s, end_s in stretches
        if (start_s, end_s) != (0, recordings[id].duration_s)
    ]
    if parts:
        more = f" and {len(parts) - MOST_LISTED} more parts" if parts[MOST_LISTED:] else ""
        advice = f"a row on the track {CODED!r} says that more was looked at"
        logger.warning("%s: scoring only what it codes: %s%s; %s", table, ", ".join(parts[:MOST_LISTED]), more, advice)
    if uncoded := [track for track in TRACKS if track not in coverage.tracks]:
        logger.warning("%s: it has no row for %s, which is therefore not scored", table, " or ".join(uncoded))
