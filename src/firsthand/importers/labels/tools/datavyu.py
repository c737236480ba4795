"""Datavyu's export of cells. Each of its columns has an ordinal, an onset, an offset and codes, in milliseconds."""

from collections.abc import Iterator

from firsthand.base.tables.table import Header, NumberedRow, Table
from firsthand.importers.labels.annotation import Annotation, located
from firsthand.importers.labels.columns import TimeColumn, VideoColumns
from firsthand.importers.labels.times import Time
from firsthand.importers.labels.videos import Videos


def fits(header: Header) -> bool:
    return bool(_tiers(header))


def read(table: Table, header: Header, videos: Videos) -> Iterator[Annotation]:
    codes = {tier: _code_columns(header, tier) for tier in _tiers(header)}
    video_columns = VideoColumns(
        header, table.head_under(header), videos, taken=[code_columns[0] for code_columns in codes.values()]
    )
    for row in table.rows_under(header):
        where = table.where(row)
        for tier, code_columns in codes.items():
            words = [row.cell(column) for column in code_columns if column not in video_columns.columns]
            if label := " ".join(filter(None, words)):
                with located(where):
                    start, end = (
                        _time(TimeColumn(header.keys.index(f"{tier}_{edge}"), "ms"), row, table)
                        for edge in ("onset", "offset")
                    )
                yield Annotation(where, video_columns.read(row), start, end, label, tier)


def _tiers(header: Header) -> list[str]:
    names = [key.removesuffix("_onset") for key in header.keys if key.endswith("_onset")]
    return [name for name in names if header.has(f"{name}_offset") and _code_columns(header, name)]


def _code_columns(header: Header, tier: str) -> list[int]:
    fixed = [f"{tier}_{field}" for field in ("ordinal", "onset", "offset")]
    return [column for column, key in enumerate(header.keys) if key.startswith(f"{tier}_") and key not in fixed]


def _time(column: TimeColumn, row: NumberedRow, table: Table) -> Time:
    """Datavyu's own clock, 00:00:04:500, ends in milliseconds where a timecode has frames."""
    time = column.read(row, table)
    return Time(time.seconds + time.frames / 1000)
