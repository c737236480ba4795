"""Changing rows in a way that can be taken back."""

from collections.abc import Mapping, Sequence
from typing import Any

from firsthand.store.schema import KINDS
from firsthand.store.writer import Writer

# A table, a row's id, and the columns as they were: all for a deleted row, and for a new one only its recording.
Entry = tuple[str, int, dict[str, Any]]
BLOBS = ("feature", "boxes")
TABLES = {table: kind for kind in KINDS.values() for table in (kind.spans, kind.identities)} | {"actions": None}


class Journal:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self.entries: list[Entry] = []

    def insert(self, table: str, row: Mapping[str, Any]) -> None:
        self._writer.insert(table, row)
        self._writer.reserve(table, row["id"])
        self.entries.append((table, row["id"], {"recording": row["recording"]}))

    def update(self, table: str, id: int, **changes: object) -> None:
        self._note(table, id, ", ".join(changes))
        _update(self._writer, table, id, changes)

    def delete(self, table: str, id: int) -> None:
        self._note(table, id, "*")
        self._writer.reserve(table, id)
        self._writer.execute(f"DELETE FROM {table} WHERE id = ?", (id,))

    def _note(self, table: str, id: int, columns: str) -> None:
        (row,) = self._writer.rows(f"SELECT {columns} FROM {table} WHERE id = ?", (id,))
        self.entries.append((table, id, {name: one.hex() if name in BLOBS else one for name, one in row.items()}))


def take_back(writer: Writer, entries: Sequence[Entry]) -> None:
    moved = set()
    for table, id, noted in reversed(entries):
        kind = TABLES[table]  # names from the file reach SQL only once they are known to be names
        before = {
            name: bytes.fromhex(one) if name in BLOBS else one for name, one in noted.items() if name.isidentifier()
        }
        if before.keys() <= {"recording"}:
            writer.execute(f"DELETE FROM {table} WHERE id = ?", (id,))
        elif "id" in before:
            writer.insert(table, before)
        else:
            _update(writer, table, id, before)
        if kind and kind.identity in before:
            moved.add((kind, id))
    homes = {
        (kind, *home)
        for kind, id in moved
        for home in writer.execute(f"SELECT {kind.identity}, cluster FROM {kind.spans} WHERE id = ?", (id,))
    }
    for kind, *home in homes:  # what was indexed since follows its cluster back
        writer.execute(f"UPDATE {kind.spans} SET {kind.identity} = ? WHERE cluster = ?", home)


def _update(writer: Writer, table: str, id: int, changes: Mapping[str, object]) -> None:
    columns = ", ".join(f"{name} = ?" for name in changes)
    writer.execute(f"UPDATE {table} SET {columns} WHERE id = ?", (*changes.values(), id))
