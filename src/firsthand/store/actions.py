"""Rows of `actions`. Those of one recording never overlap."""

from itertools import takewhile

from firsthand.base.records import Action
from firsthand.store.reader import Reader
from firsthand.store.writer import Writer


def actions_during(reader: Reader, recording: int, start_s: float, end_s: float) -> list[Action]:
    # In order of end they are in order of start too, so the search stops at the first that begins too late.
    query = """SELECT id, recording, start_s, end_s, label, predicted FROM actions
               WHERE recording = ? AND end_s > ? ORDER BY end_s"""
    rows = takewhile(lambda row: row[2] < end_s, reader.execute(query, (recording, start_s)))
    return [Action(*row[:5], predicted=bool(row[5])) for row in rows]  # type: ignore[misc]


def insert_action(writer: Writer, action: Action) -> None:
    writer.insert("actions", vars(action))


def delete_action(writer: Writer, id: int) -> None:
    writer.execute("DELETE FROM actions WHERE id = ?", (id,))
