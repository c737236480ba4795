"""A table without a header, such as Audacity's labels or ELAN's tab-delimited text.

It is read only if its cells leave no doubt which columns are the start, the end and the label.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import dropwhile

from firsthand.base.errors import InputError
from firsthand.base.tables.table import NumberedRow, Table
from firsthand.importers.labels.annotation import ACTION_TIER, Annotation, VideoReference, located
from firsthand.importers.labels.columns import TimeColumn
from firsthand.importers.labels.plain_table import elan_video
from firsthand.importers.labels.times import is_time, parse_time
from firsthand.importers.labels.videos import Videos

SAME_TIME_S = 0.002
AUDACITY_FREQUENCIES = "\\"  # begins a row that belongs to the label above it


def fits(table: Table) -> bool:
    return any(map(_has_times, table.head))


def read(table: Table, videos: Videos) -> Iterator[Annotation]:
    head = list(dropwhile(lambda row: not _has_times(row), table.head))
    titles = table.head[: len(table.head) - len(head)]
    head = [row for row in head if _has_times(row) and row.cells[0] != AUDACITY_FREQUENCIES]
    width = max((len(row.cells) for row in head), default=0)
    cells = {column: [row.cell(column) for row in head] for column in range(width)}
    timed = [column for column in cells if all(map(is_time, cells[column]))]
    words = [column for column in cells if column not in timed and any(cells[column])]
    edges = _start_and_end({column: cells[column] for column in timed})
    has_unknown_header = titles and sum(map(bool, titles[-1].cells)) >= len(timed) + len(words)
    if len(edges) != 2 or not words or has_unknown_header:
        raise _unclear(table)

    names = [column for column in words if words[1:] and _holds_videos(cells[column], videos)]
    before = [column for column in words if column not in names and column < edges[0]]
    after = [column for column in words if column not in names and column > edges[0]]
    # ELAN writes the tier, then the participant even if there is none, and mostly the duration too.
    is_elan = before[:1] == [0] and (len(timed) > 2 or edges[0] > 1 or ACTION_TIER in map(str.lower, cells[0]))
    tier = 0 if is_elan and after else None
    labels = after or before
    has_empty_label_column = is_elan and not after and timed[-1] < width - 1
    if len(labels) != 1 or has_empty_label_column:
        raise _unclear(table)
    if after and not is_elan:
        names += before
    linked_video = elan_video(table)

    for row in table.rows():
        if row.line < head[0].line or row.cells[0] == AUDACITY_FREQUENCIES:
            continue
        where = table.where(row)
        with located(where):
            start, end = (TimeColumn(column, None).read(row, table) for column in edges)
        video = linked_video or VideoReference(tuple(filter(None, map(row.cell, names))))
        if row.cell(labels[0]) or tier is None:
            yield Annotation(where, video, start, end, row.cell(labels[0]), row.cell(tier))


def _has_times(row: NumberedRow) -> bool:
    return sum(map(is_time, row.cells)) >= 2


def _holds_videos(cells: Sequence[str], videos: Videos) -> bool:
    names = set(cells)
    return 2 * sum(map(videos.is_name, names)) >= len(names)


def _start_and_end(cells: dict[int, list[str]]) -> list[int]:
    """Return the columns of times that remain without second spellings of a time and without the duration."""
    times = {column: [parse_time(cell, decimal_commas=True) for cell in cells[column]] for column in cells}
    without_frames = [column for column in times if not any(time.frames for time in times[column])]
    candidates = without_frames if without_frames[1:] else list(times)
    values = {column: [time.seconds for time in times[column]] for column in candidates}
    if len(candidates) <= 2:
        return candidates

    start, *others = candidates
    later = list(dropwhile(lambda column: _is_same_time(values[start], values[column]), others))
    if not later:
        return []
    end, *others = later
    lengths = [end_s - start_s for start_s, end_s in zip(values[start], values[end], strict=True)]
    if min(lengths) < 0:
        return []
    unexplained = [
        column
        for column in others
        if not _is_same_time(values[end], values[column]) and not _is_same_time(lengths, values[column])
    ]
    return [start, end, *unexplained]


def _is_same_time(times_s: Sequence[float], others: Sequence[float]) -> bool:
    """Return whether `others` are the same times, in seconds or in milliseconds."""
    pairs = list(zip(times_s, others, strict=True))
    return any(
        all(math.isclose(time_s, other / scale, abs_tol=SAME_TIME_S) for time_s, other in pairs) for scale in (1, 1000)
    )


def _unclear(table: Table) -> InputError:
    return InputError(f"{table.path}: no header row says which columns are the start, end and label; add one")
