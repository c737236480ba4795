"""Replacing what perception saw in a memory by what it saw in another."""

from firsthand.store.reader import Reader
from firsthand.store.writer import Writer

PERCEIVED_TABLES = ("observations", "thumbnails", "gaps", "files")
MADE_FROM_PICTURES = ("looks", "views")


def allow_large_transaction(writer: Writer) -> None:
    """Let changes go to the file before the commit, instead of being held in memory. Readers wait until it."""
    writer.execute("PRAGMA cache_spill = ON")


def replace_perceived(writer: Writer, recording: int, other: Reader, other_recording: int) -> None:
    """Give a recording the observations, pictures, files and length that it has in another memory."""
    for table in (*PERCEIVED_TABLES, *MADE_FROM_PICTURES):
        writer.execute(f"DELETE FROM {table} WHERE recording = ?", (recording,))
    writer.execute("DELETE FROM guesses")  # they are worked out again from the views that are left
    for table in PERCEIVED_TABLES:
        rows = other.execute(f"SELECT * FROM {table} WHERE recording = ?", (other_recording,))
        columns = [column[0] for column in rows.description]
        for row in rows:
            writer.insert(table, dict(zip(columns, row, strict=True)) | {"recording": recording})
    query = "SELECT duration_s, status FROM recordings WHERE id = ?"
    writer.set_progress(recording, *other.execute(query, (other_recording,)).fetchone())
    for key in ("faults", "begun_after"):
        writer.delete_meta(f"{key}_{recording}")
