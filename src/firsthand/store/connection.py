"""Opening a memory file, and refusing any other file without touching it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from firsthand.errors import MemoryFileError
from firsthand.store.codec import DAMAGED
from firsthand.store.schema import APPLICATION_ID, FORMAT_VERSION, migrate

BUSY_WAIT_S = 30.0
NOT_A_MEMORY = "not a firsthand memory"
OTHER_WRITER = "another process is writing to this memory"
CAUSES = {
    sqlite3.SQLITE_NOTADB: NOT_A_MEMORY,
    sqlite3.SQLITE_BUSY: OTHER_WRITER,
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_IOERR: "the disk failed, or is full",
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
    except UnicodeDecodeError as error:  # SQLite's own message quotes the damaged bytes
        if not error.object.startswith(b"malformed database"):
            raise
        raise MemoryFileError(f"{path}: {DAMAGED}") from error


def connect(path: Path, *, for_writing: bool = False, create: bool = False) -> sqlite3.Connection:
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
            is_new = create and _is_blank(database) and not path.stat().st_size
            if not is_new and _checked_version(database, path) < FORMAT_VERSION and not for_writing:
                database = _upgraded(database)
        except BaseException:
            database.close()
            raise
    return database


def file_version(path: Path) -> object:
    """Changes with each commit. The file is not opened, since closing it would drop this process's locks on it."""
    try:
        status = path.stat()
    except OSError as error:
        raise MemoryFileError(f"{path}: {error.strerror}") from error
    return status.st_mtime_ns, status.st_size


def _is_blank(database: sqlite3.Connection) -> bool:
    return database.execute("SELECT 1 FROM sqlite_schema").fetchone() is None


def _upgraded(database: sqlite3.Connection) -> sqlite3.Connection:
    """An older file, upgraded in place or, where it may not be written, as a temporary copy."""
    try:
        database.execute("BEGIN IMMEDIATE")
        migrate(database)
        database.execute("COMMIT")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
            raise
        database.rollback()
        with closing(database) as original:
            original.backup(database := sqlite3.connect("", isolation_level=None))
        migrate(database)
    return database


def _checked_version(database: sqlite3.Connection, path: Path) -> int:
    (application,), (version,) = (
        database.execute(f"PRAGMA {name}").fetchone() for name in ("application_id", "user_version")
    )
    if not path.stat().st_size:
        raise MemoryFileError(f"{path}: the file is empty; `firsthand index` can start a memory in it")
    if application != APPLICATION_ID:
        raise MemoryFileError(f"{path}: {NOT_A_MEMORY}")
    if version > FORMAT_VERSION:
        raise MemoryFileError(f"{path}: written by a newer firsthand (format {version}); upgrade to open it")
    return version
