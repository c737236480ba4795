"""A memory as one CSV table, with a row for each interaction, visit and action."""

from datetime import datetime

from firsthand.base.stamps import Stamp
from firsthand.exporters.job import ExportJob
from firsthand.exporters.tables import DOUBT_COLUMNS, INTERACTION_COLUMNS, span_rows
from firsthand.exporters.text import csv_text

COLUMNS = ("kind", *INTERACTION_COLUMNS, "label", "predicted", *DOUBT_COLUMNS, "checked", "stamp")


def as_csv(job: ExportJob) -> str:
    """Return the table, in order of recording and start."""
    interactions, visits, actions = span_rows(job.timeline)
    for track, spans in (("", interactions), ("place", visits), ("action", actions)):
        for row in spans:
            row["stamp"] = job.stamps.get((track or row["hand"], row["id"]))
    rows = sorted(visits + interactions + actions, key=lambda row: (row["recording"], row["start_s"]))
    return csv_text(COLUMNS, ([_as_cell(row.get(column)) for column in COLUMNS] for row in rows))


def _as_cell(value: object) -> object:
    if isinstance(value, Stamp):
        return str(value)
    if isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds")
    return "; ".join(value) if isinstance(value, tuple) else value
