"""The table of corrections, oldest first."""

from collections.abc import Sequence
from typing import NamedTuple

from firsthand.store.changes import Change, decode_changes, encode_changes
from firsthand.store.reader import Reader
from firsthand.store.writer import Writer


class Correction(NamedTuple):
    id: int
    summary: str
    changes: list[Change]


def read_summaries(reader: Reader) -> list[str]:
    return [summary for (summary,) in reader.execute("SELECT summary FROM corrections ORDER BY id")]


def read_corrections(reader: Reader) -> list[Correction]:
    rows = reader.execute("SELECT id, summary, undo FROM corrections ORDER BY id")
    return [Correction(id, summary, decode_changes(changes)) for id, summary, changes in rows]


def latest_correction(reader: Reader) -> Correction | None:
    row = reader.execute("SELECT id, summary, undo FROM corrections ORDER BY id DESC LIMIT 1").fetchone()
    return Correction(row[0], row[1], decode_changes(row[2])) if row else None


def latest_correction_id(reader: Reader) -> int:
    return reader.execute("SELECT coalesce(max(id), 0) FROM corrections").fetchone()[0]


def add_correction(writer: Writer, summary: str, changes: Sequence[Change]) -> None:
    save_correction(writer, Correction(writer.new_id("corrections"), summary, list(changes)))


def save_correction(writer: Writer, correction: Correction) -> None:
    row = correction.id, correction.summary, encode_changes(correction.changes)
    writer.execute("REPLACE INTO corrections (id, summary, undo) VALUES (?, ?, ?)", row)


def delete_correction(writer: Writer, id: int) -> None:
    writer.execute("DELETE FROM corrections WHERE id = ?", (id,))
