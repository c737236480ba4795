"""Scoring a memory against a true timeline, over the time that was coded."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from firsthand.base.errors import InputError
from firsthand.base.records import Recording
from firsthand.evaluation.agreement import score_agreement
from firsthand.evaluation.coverage import Coverage, coded_coverage
from firsthand.evaluation.timeline import TimelineScores, TrackSpan, score_timeline
from firsthand.importers.labels.timeline import CODED, TRACKS, CodedSpan, read_coded_spans
from firsthand.query.label_videos import label_videos
from firsthand.query.timeline import Timeline, read_timeline
from firsthand.query.times import clock
from firsthand.store.reader import Reader, reading

JOIN_GAP_S = 0.2
MOST_LISTED = 5

logger = logging.getLogger(__name__)


def evaluate_memory(memory: Path, table: Path, second_coder: Path | None = None) -> dict[str, TimelineScores]:
    """Score the recordings that the table names. Where it codes only a part, a warning says which part counted.

    A `second_coder`'s file is scored in place of the memory, over the time and the tracks that both files code.
    """
    with reading(memory) as reader:
        timeline = read_timeline(reader)
    videos = label_videos(timeline.recordings)
    coded = read_coded_spans(table, videos)
    coverage = coded_coverage(coded, videos.recordings)
    _warn_of_uncoded_parts(table, coverage, videos.recordings)
    truth = _join_across_files(coded, videos.recordings)
    scored = predicted_spans(timeline)
    if second_coder:
        second = read_coded_spans(second_coder, videos)
        second_coverage = coded_coverage(second, videos.recordings)
        _warn_of_uncoded_parts(second_coder, second_coverage, videos.recordings)
        coverage = coverage.shared_with(second_coverage)
        if not coverage.intervals or not coverage.tracks:
            raise InputError(f"{table} and {second_coder} code no time on the same track")
        scored = _join_across_files(second, videos.recordings)
    scores = score_timeline(scored, truth, coverage)
    for hand, agreement in score_agreement(scored, truth, coverage).items():
        scores["interactions"] |= {f"{hand}_{measure}": value for measure, value in agreement.items()}
    return scores


def predicted_spans(timeline: Timeline) -> list[TrackSpan]:
    """Return a memory's holds and visits, each labelled with the id of its object or place."""
    holds = [
        TrackSpan(hold.recording, hold.hand, hold.start_s, hold.end_s, hold.object) for hold in timeline.interactions
    ]
    visits = [TrackSpan(visit.recording, "place", visit.start_s, visit.end_s, visit.place) for visit in timeline.visits]
    return holds + visits


def true_spans(reader: Reader, table: Path) -> list[TrackSpan]:
    """Return the table's holds and visits on the memory's timelines. Each row's video must be in the memory."""
    videos = label_videos(reader.recordings())
    return _join_across_files(read_coded_spans(table, videos, skip_absent=False), videos.recordings)


def _join_across_files(coded: Sequence[CodedSpan], recordings: Mapping[int, Recording]) -> list[TrackSpan]:
    """Return the holds and visits. One that runs on from a file of a recording into the next becomes one span."""
    file_starts_s = {id: {round(part.offset_s, 6) for part in recording.parts} for id, recording in recordings.items()}
    spans = [TrackSpan(row.extent.recording, row.track, row.start_s, row.end_s, row.label) for row in coded]
    spans.sort(key=lambda span: (span.recording, span.track, str(span.label), span.start_s))
    whole: list[TrackSpan] = []
    for span in spans:
        if span.track == CODED:
            continue
        starts_a_file = round(span.start_s, 6) in file_starts_s[span.recording]
        if whole and starts_a_file and _continues(span, whole[-1]):
            whole[-1] = whole[-1]._replace(end_s=max(whole[-1].end_s, span.end_s))
        else:
            whole.append(span)
    return whole


def _continues(span: TrackSpan, earlier: TrackSpan) -> bool:
    return span.lane == earlier.lane and span.label == earlier.label and span.start_s - earlier.end_s < JOIN_GAP_S


def _warn_of_uncoded_parts(table: Path, coverage: Coverage, recordings: Mapping[int, Recording]) -> None:
    """Warn of any time and any track that the table does not code."""
    parts = [
        f"{clock(start_s)} to {clock(end_s)} of {recordings[id].name!r}"
        for id, intervals in coverage.intervals.items()
        for start_s, end_s in intervals
        if (start_s, end_s) != (0, recordings[id].duration_s)
    ]
    if parts:
        more = f" and {len(parts) - MOST_LISTED} more parts" if len(parts) > MOST_LISTED else ""
        advice = f"a row on the track {CODED!r} says that more was looked at"
        logger.warning("%s: scoring only what it codes: %s%s; %s", table, ", ".join(parts[:MOST_LISTED]), more, advice)
    uncoded = [track for track in TRACKS if track not in coverage.tracks]
    if uncoded:
        logger.warning("%s: it has no row for %s, which is therefore not scored", table, " or ".join(uncoded))
