"""Opening a memory file, and refusing any other file without touching it."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from firsthand.errors import MemoryFileError
from firsthand.store.schema import APPLICATION_ID, FORMAT_VERSION

BUSY_WAIT_S = 30.0
NOT_A_MEMORY = "not a firsthand memory"
OTHER_WRITER = "another process is writing to this memory"
CAUSES = {
    sqlite3.SQLITE_NOTADB: NOT_A_MEMORY,
    sqlite3.SQLITE_BUSY: OTHER_WRITER,
    sqlite3.SQLITE_CORRUPT: "the memory file is damaged",
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened; check that its folder exists and may be written",
    sqlite3.SQLITE_READONLY: "the memory file is read-only",
}


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn SQLite's errors into one line that names the file."""
    try:
        yield
    except sqlite3.Error as error:
        cause = CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, error)
        raise MemoryFileError(f"{path}: {cause}") from error


def connect(path: Path, *, create: bool = False) -> sqlite3.Connection:
    """With `create`, a missing or empty file is accepted too, and is left for the caller to fill."""
    if path.is_dir():
        raise MemoryFileError(f"{path}: a folder, not a memory file")
    if not create and not path.exists():
        raise MemoryFileError(f"{path}: no such memory file")
    # Even readers ask for write access, which SQLite needs to roll back after a killed writer. On a
    # read-only file it falls back by itself.
    uri = f"{path.absolute().as_uri()}?mode={'rwc' if create else 'rw'}"
    with explained(path):
        database = sqlite3.connect(uri, BUSY_WAIT_S, isolation_level=None, uri=True)
        try:
            database.execute("PRAGMA trusted_schema = OFF")
            if not (create and is_blank(database) and not path.stat().st_size):
                _check_format(database, path)
        except BaseException:
            database.close()
            raise
    return database


def is_blank(database: sqlite3.Connection) -> bool:
    return database.execute("SELECT 1 FROM sqlite_schema").fetchone() is None


def _check_format(database: sqlite3.Connection, path: Path) -> None:
    (application,), (version,) = (
        database.execute(f"PRAGMA {name}").fetchone() for name in ("application_id", "user_version")
    )
    if application != APPLICATION_ID:
        raise MemoryFileError(f"{path}: {NOT_A_MEMORY}")
    if version > FORMAT_VERSION:
        raise MemoryFileError(f"{path}: written by a newer firsthand (format {version}); upgrade to open it")
