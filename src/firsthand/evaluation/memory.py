"""Setting a memory file against a table of true spans."""

from collections.abc import Mapping
from pathlib import Path

from firsthand.errors import InputError, SettingError
from firsthand.evaluation.timeline import Scores, Span, score_timeline
from firsthand.formats.spans import read_spans
from firsthand.query.extents import Extents
from firsthand.query.timeline import Timeline, read_timeline
from firsthand.store.reader import Reader, reading

LATE_START_S = 1.0
JOIN_GAP_S = 0.2


def evaluate_memory(memory: Path, table: Path) -> dict[str, Scores]:
    """Scores the recordings that the table names. It must label each of them from start to end."""
    with reading(memory) as reader:
        timeline, truth = read_timeline(reader), true_spans(reader, table)
    labelled = {span.recording for span in truth}
    durations_s = {one.id: one.duration_s for one in timeline.recordings if one.id in labelled}
    return score_timeline(predicted_spans(timeline), truth, durations_s)


def predicted_spans(timeline: Timeline) -> list[Span]:
    holds = [Span(one.recording, one.hand, one.start_s, one.end_s, one.object) for one in timeline.interactions]
    return holds + [Span(one.recording, "place", one.start_s, one.end_s, one.place) for one in timeline.visits]


def true_spans(reader: Reader, table: Path) -> list[Span]:
    """The table's rows on the timelines of the memory's recordings."""
    extents = Extents(reader.recordings())
    spans = []
    for row in read_spans(table):
        try:
            recording, offset_s, length_s = extents.find(row.recording)
        except SettingError as error:
            raise InputError(f"{table}, line {row.line}: {error}") from None
        if row.start_s > length_s + LATE_START_S:
            problem = f"it starts at {row.start_s:g} s, but {row.recording} lasts {length_s:.1f} s"
            raise InputError(f"{table}, line {row.line}: {problem}")
        spans.append(Span(recording, row.track, offset_s + row.start_s, offset_s + row.end_s, row.label))
    return _rejoined(spans, {id: {part.offset_s for part in one.parts} for id, one in extents.recordings.items()})


def _rejoined(spans: list[Span], joins_s: Mapping[int, set[float]]) -> list[Span]:
    """A hold or a stay that runs on from one joined file into the next is one span."""
    whole: list[Span] = []
    for span in sorted(spans, key=lambda one: (one.recording, one.track, str(one.label), one.start_s)):
        last = whole[-1] if whole and (*whole[-1][:2], whole[-1].label) == (*span[:2], span.label) else None
        if last and span.start_s in joins_s[span.recording] and span.start_s - last.end_s < JOIN_GAP_S:
            whole[-1] = last._replace(end_s=max(last.end_s, span.end_s))
        else:
            whole.append(span)
    return whole
