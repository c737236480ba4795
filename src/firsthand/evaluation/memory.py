"""Setting a memory file against a table of true spans."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from firsthand.errors import InputError
from firsthand.evaluation.timeline import Scores, Span, score_timeline
from firsthand.formats.spans import read_spans
from firsthand.query.names import file_names, plain_path
from firsthand.query.timeline import Timeline, read_timeline
from firsthand.store.reader import Reader, reading

LATE_START_S = 1.0
JOIN_GAP_S = 0.2

Extent = tuple[int, float, float]  # a recording, and the offset and length of a part of it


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
    named = _extents_by_name(reader)
    spans = []
    for row in read_spans(table):
        extents = named[plain_path(row.recording).removesuffix(".0")]
        if len(extents) != 1:
            problem = "fits several files; give more of its path" if extents else "is not in the memory"
            raise InputError(f"{table}, line {row.line}: the recording {row.recording!r} {problem}")
        ((recording, offset_s, length_s),) = extents
        if row.start_s > length_s + LATE_START_S:
            problem = f"it starts at {row.start_s:g} s, but {row.recording} lasts {length_s:.1f} s"
            raise InputError(f"{table}, line {row.line}: {problem}")
        spans.append(Span(recording, row.track, offset_s + row.start_s, offset_s + row.end_s, row.label))
    return _rejoined(spans, _joins_s(named))


def _joins_s(named: Mapping[str, set[Extent]]) -> defaultdict[int, set[float]]:
    joins_s = defaultdict(set)
    for recording, offset_s, _ in set().union(*named.values()):
        joins_s[recording].add(offset_s)
    return joins_s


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


def _extents_by_name(reader: Reader) -> defaultdict[str, set[Extent]]:
    """The extent of each id, and of each ending of each file's path."""
    named = defaultdict(set)
    for recording in reader.recordings():
        named[str(recording.id)].add((recording.id, 0.0, recording.duration_s))
        for part in recording.parts:
            for name in file_names(part.path):
                named[name].add((recording.id, part.offset_s, part.duration_s))
    return named
