"""Opening a memory file, and refusing any other file without touching it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from firsthand.base.errors import MemoryFileError
from firsthand.store.codec import DAMAGED
from firsthand.store.schema import APPLICATION_ID, FORMAT_VERSION, migrate

OLDEST_SQLITE = (3, 35)
BUSY_WAIT_S = 30.0
COPY_NAME = "upgraded.firsthand"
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
    """Open a memory file. With `create`, a missing or empty file is accepted too, and left for the caller to fill."""
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise MemoryFileError(f"this Python has SQLite {sqlite3.sqlite_version}; firsthand needs 3.35 or later")
    if path.is_dir():
        raise MemoryFileError(f"{path}: a folder, not a memory file")
    if not create and not path.exists():
        raise MemoryFileError(f"{path}: no such memory file")
    # Even readers ask for write access, which SQLite needs to roll back after a killed writer. On a
    # read-only file it falls back by itself.
    uri = f"{sqlite_uri(path.absolute())}?mode={'rwc' if create else 'rw'}"
    with explained(path):
        database = sqlite3.connect(uri, BUSY_WAIT_S, isolation_level=None, uri=True)
        try:
            database.execute("PRAGMA trusted_schema = OFF")
            is_new = create and _is_blank(database) and not path.stat().st_size
            if not is_new and _checked_version(database, path) < FORMAT_VERSION and not for_writing:
                database = _upgraded(database, path)
        except BaseException:
            database.close()
            raise
    return database


def sqlite_uri(path: PurePath) -> str:
    """Return an absolute path as a URI. SQLite takes no host there, so a network share's server joins the path."""
    location = path.as_uri().removeprefix("file://")
    return f"file://{location}" if location.startswith("/") else f"file:////{location}"


def file_version(path: Path) -> object:
    """Return a value that changes with each commit.

    The file is not opened, since closing it would drop this process's locks on it.
    """
    try:
        status = path.stat()
    except OSError as error:
        raise MemoryFileError(f"{path}: {error.strerror}") from error
    return status.st_mtime_ns, status.st_size


def _is_blank(database: sqlite3.Connection) -> bool:
    return database.execute("SELECT 1 FROM sqlite_schema").fetchone() is None


def _upgraded(database: sqlite3.Connection, path: Path) -> sqlite3.Connection:
    """Upgrade an older file in place or, where it may not be written, open an upgraded copy."""
    try:
        _migrate_and_commit(database)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
            raise
        database.close()
        folder = _upgraded_copy(path.absolute(), file_version(path))
        database = sqlite3.connect(str(Path(folder.name, COPY_NAME)), isolation_level=None)
        database.execute("PRAGMA trusted_schema = OFF")
    return database


@lru_cache(maxsize=4)
def _upgraded_copy(path: Path, version: object) -> TemporaryDirectory[str]:
    """Return a private folder with the copy. It is made once for each `version` of the file, and goes at exit."""
    folder = TemporaryDirectory(prefix="firsthand-", ignore_cleanup_errors=True)
    with (
        closing(sqlite3.connect(f"{sqlite_uri(path)}?mode=ro", uri=True)) as original,
        closing(sqlite3.connect(str(Path(folder.name, COPY_NAME)), isolation_level=None)) as copy,
    ):
        original.backup(copy)
        copy.execute("PRAGMA trusted_schema = OFF")
        _migrate_and_commit(copy)
    return folder


def _migrate_and_commit(database: sqlite3.Connection) -> None:
    database.execute("PRAGMA secure_delete = ON")
    database.execute("BEGIN IMMEDIATE")
    migrate(database)
    database.execute("COMMIT")


def _checked_version(database: sqlite3.Connection, path: Path) -> int:
    (application,) = database.execute("PRAGMA application_id").fetchone()
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if not path.stat().st_size:
        raise MemoryFileError(f"{path}: the file is empty; `firsthand index` can start a memory in it")
    if application != APPLICATION_ID:
        raise MemoryFileError(f"{path}: {NOT_A_MEMORY}")
    if version > FORMAT_VERSION:
        raise MemoryFileError(f"{path}: written by a newer firsthand (format {version}); upgrade to open it")
    return version
