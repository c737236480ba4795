"""Setting a memory file against a table of true spans."""

from collections import defaultdict
from pathlib import Path, PurePosixPath

from firsthand.errors import InputError
from firsthand.evaluation.timeline import Scores, Span, score_timeline
from firsthand.formats.spans import read_spans
from firsthand.query.timeline import Timeline, read_timeline
from firsthand.store.reader import Reader, reading

LATE_START_S = 1.0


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
        extents = named[_plain(row.recording)]
        if len(extents) != 1:
            problem = "fits several files; give more of its path" if extents else "is not in the memory"
            raise InputError(f"{table}, line {row.line}: the recording {row.recording!r} {problem}")
        ((recording, offset_s, length_s),) = extents
        if row.start_s > length_s + LATE_START_S:
            problem = f"it starts at {row.start_s:g} s, but {row.recording} lasts {length_s:.1f} s"
            raise InputError(f"{table}, line {row.line}: {problem}")
        spans.append(Span(recording, row.track, offset_s + row.start_s, offset_s + row.end_s, row.label))
    return spans


def _extents_by_name(reader: Reader) -> defaultdict[str, set[tuple[int, float, float]]]:
    """(recording, offset, length) under each id, and under each ending of each file's path."""
    named = defaultdict(set)
    for recording in reader.recordings():
        named[str(recording.id)].add((recording.id, 0.0, recording.duration_s))
        offset_s = 0.0
        for file, length_s in zip(recording.files, reader.file_durations_s(recording.id), strict=True):
            path = PurePosixPath(_plain(file))
            endings = [PurePosixPath(*path.parts[first:]) for first in range(len(path.parts))]
            for name in (*endings, path.stem):
                named[str(name)].add((recording.id, offset_s, length_s))
            offset_s += length_s
    return named


def _plain(name: str) -> str:
    return name.casefold().replace("\\", "/").removeprefix("./").removesuffix(".0")
