"""The times of a recording that a user had forgotten, and removing them from the tables."""

import sqlite3
from collections.abc import Iterable

from firsthand.base.spans import Interval, union
from firsthand.store.kinds import KINDS
from firsthand.store.schema import OF_NO_SPAN

# These say nothing of any one moment, or have spans that are cut and not deleted.
NOT_ERASED = (
    "files",
    "tags",
    "forgotten",
    "actions",
    "claims",
    "checked_time",
    *(kind.spans for kind in KINDS.values()),
)


def read_forgotten(database: sqlite3.Connection, recording: int) -> list[Interval]:
    """Return a recording's forgotten times, in order and apart."""
    query = "SELECT start_s, end_s FROM forgotten WHERE recording = ? ORDER BY start_s"
    return list(map(Interval._make, database.execute(query, (recording,))))


def add_forgotten(database: sqlite3.Connection, recording: int, intervals: Iterable[Interval]) -> None:
    joined = union([*read_forgotten(database, recording), *intervals])
    database.execute("DELETE FROM forgotten WHERE recording = ?", (recording,))
    database.executemany("INSERT INTO forgotten VALUES (?, ?, ?)", [(recording, *interval) for interval in joined])


def erase_rows(database: sqlite3.Connection, recording: int, interval: Interval) -> None:
    """Take a time out of every table that has a `recording`, other than those NOT_ERASED.

    The rule goes by a table's columns, so that a new table is covered from the start: the rows go whose moment or
    span meets the time, and all rows that do not say what time they were made from.
    """
    for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        columns = [name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", (table,))]
        if "recording" not in columns or table in NOT_ERASED:
            continue
        quoted = '"' + table.replace('"', '""') + '"'
        if "time_s" in columns:
            query = f"DELETE FROM {quoted} WHERE recording = ? AND time_s >= ? AND time_s < ?"
            database.execute(query, (recording, *interval))
        elif "start_s" in columns and "end_s" in columns:
            query = f"DELETE FROM {quoted} WHERE recording = ? AND end_s > ? AND start_s < ?"
            database.execute(query, (recording, *interval))
        else:
            database.execute(f"DELETE FROM {quoted} WHERE recording = ?", (recording,))
    database.execute("DELETE FROM looks WHERE start_s = ?", (OF_NO_SPAN,))
