"""An event log, as Noldus's The Observer XT exports it: a row for each start, stop and point."""

from collections.abc import Iterator
from dataclasses import replace

from firsthand.base.errors import InputError
from firsthand.base.tables.table import Header, Table
from firsthand.importers.labels import columns
from firsthand.importers.labels.annotation import Annotation, located
from firsthand.importers.labels.columns import TimeColumn, VideoColumns, time_columns
from firsthand.importers.labels.events import pair_events
from firsthand.importers.labels.videos import Videos

TIMES = {
    "time_relative_sf": "s",
    "time_relative_hmsf": "s",
    "time_relative_hms": "s",
    "relative_time_seconds": "s",
    "time_s": "s",
    "time_ms": "ms",
    "time": None,
    "timestamp": None,
    "frame": "frames",
}
STATUS = ("event_type", "status", "type", "state")
IS_START = {"start": True, "begin": True, "onset": True, "stop": False, "end": False, "offset": False}


def fits(header: Header) -> bool:
    return None not in (header.find(*TIMES), header.find(*STATUS), header.find(*columns.LABEL))


def read(table: Table, header: Header, videos: Videos) -> Iterator[Annotation]:
    time = next(TimeColumn(header.keys.index(key), unit) for key, unit in TIMES.items() if header.has(key))
    durations = time_columns(header, columns.DURATION)
    status = header.find(*STATUS)
    label = header.find(*columns.LABEL)
    groups = [column for column, key in enumerate(header.keys) if key in columns.GROUP]
    video_columns = VideoColumns(header, table.head_under(header), videos, taken=[label, status])

    events = []
    for row in table.rows_under(header):
        where = table.where(row)
        word = row.cell(status).lower().removeprefix("state").strip()
        if not word or word.startswith("point"):
            continue
        if word not in IS_START:
            raise InputError(f"{where}: {row.cell(status)!r} is not a start, a stop or a point")
        with located(where):
            start = time.read(row, table)
            video = video_columns.read(row)
            event = Annotation(where, video, start, start, row.cell(label), groups=tuple(map(row.cell, groups)))
            if not durations:
                events.append((event, IS_START[word]))
            elif IS_START[word]:  # the export may leave out the stops
                yield replace(event, end=start.plus(durations[0].read(row, table)))
    yield from pair_events(events)
