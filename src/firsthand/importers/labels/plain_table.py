"""A table with a row for each span, under a header.

People write these, and so do data sets such as EPIC-KITCHENS, ELAN, INTERACT, Premiere and Resolve.
"""

import re
from collections.abc import Iterator, Sequence

from firsthand.base.errors import InputError
from firsthand.base.names import PREDICTED_ACTION
from firsthand.base.tables.table import Header, NumberedRow, Table
from firsthand.importers.labels import columns
from firsthand.importers.labels.annotation import Annotation, VideoReference, located
from firsthand.importers.labels.columns import TimeColumn, VideoColumns, time_columns
from firsthand.importers.labels.times import is_time
from firsthand.importers.labels.videos import Videos

ELAN_MEDIA_LINE = re.compile(r"#(file:.+?) -- offset: (\d+)")


def fits(header: Header) -> bool:
    has_start = time_columns(header, columns.START)
    return bool(has_start and time_columns(header, f"{columns.END}|{columns.DURATION}"))


def read(table: Table, header: Header, videos: Videos) -> Iterator[Annotation]:
    head = table.head_under(header)
    start = _first_filled(time_columns(header, columns.START), head)
    ends = time_columns(header, columns.END)
    end = _first_filled(ends or time_columns(header, columns.DURATION), head)
    if not ends:
        start = start._replace(unit=start.unit or end.unit)
    end = end._replace(unit=end.unit or start.unit)

    video_columns = VideoColumns(header, head, videos, taken=[header.find(*columns.SURE_LABEL)])
    tier = header.find("tier", "tier_name")
    track = header.find("track", "hand")
    predicted = header.find("predicted")
    fps = header.find("fps", "frame_rate", "framerate")
    groups = [column for column, key in enumerate(header.keys) if key in columns.GROUP]
    labels = _label_columns(header, head, {*video_columns.columns, tier, predicted}, groups)
    if head and not labels:
        raise InputError(f"{table.where(header.row)}: the header has no column label")
    linked_video = elan_video(table)

    for row in table.rows_under(header):
        where = table.where(row)
        with located(where):
            start_time = start.read(row, table)
            end_time = end.read(row, table) if ends else start_time.plus(end.read(row, table))
            row_groups = tuple(row.cell(column) for column in groups if column not in labels)
            if columns.is_predicted(row.cell(predicted)):
                row_groups += (PREDICTED_ACTION,)
            rate = columns.read_fps(row.cell(fps))
        video = linked_video or video_columns.read(row)
        for column, column_tier in labels.items():
            if row.cell(column) or not column_tier:
                label = row.cell(column)
                row_tier = column_tier or row.cell(tier)
                yield Annotation(where, video, start_time, end_time, label, row_tier, row_groups, row.cell(track), rate)


def elan_video(table: Table) -> VideoReference | None:
    """Return the video that ELAN names in a line above its table, if it does."""
    for row in table.head:
        if match := ELAN_MEDIA_LINE.match(row.cells[0]):
            if match[2].strip("0"):
                problem = "ELAN's text does not say whether the video's offset is in its times; give the .eaf file"
                raise InputError(f"{table.where(row)}: {problem}")
            return VideoReference((match[1],))
    return None


def _first_filled(candidates: Sequence[TimeColumn], head: Sequence[NumberedRow]) -> TimeColumn:
    return next((found for found in candidates if any(row.cell(found.column) for row in head)), candidates[0])


def _label_columns(
    header: Header, head: Sequence[NumberedRow], taken: set[int | None], groups: list[int]
) -> dict[int, str]:
    """Return the columns with labels, and the tier that each stands for.

    If none is called a label, each column of words is a tier of its own, as ELAN and INTERACT write them.
    """
    free = [column for column in range(len(header.keys)) if column not in taken]
    filled = [column for column in free if any(row.cell(column) for row in head)]
    keys = ("marker_name", "notes", *columns.LABEL) if header.has("record_in") else columns.LABEL  # as in Resolve
    named = [column for key in keys for column in free if header.keys[column] == key]
    if named:
        return {next((column for column in named if column in filled), named[0]): ""}
    wordy = [column for column in filled if not all(is_time(row.cell(column) or "0") for row in head)]
    tiers = [column for column in wordy if column not in groups and header.keys[column] not in columns.REMARK]
    if not tiers:
        tiers = [column for column in wordy if header.keys[column] in ("category", *columns.REMARK)]
    return {column: header.row.cells[column] or f"column {column + 1}" for column in tiers}
