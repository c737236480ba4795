"""Keeping a second run out while the first one holds no transaction. Corrections do not take this lock."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path


@contextmanager
def writer_lock(memory_path: Path) -> Iterator[None]:
    """Hold the lock file beside a memory, or raise SQLite's "busy" at once.

    Enter and leave it inside the memory's write transaction, so that no two writers handle the lock file at once.
    The file is an empty database, since SQLite's locks work on every system and end with a killed process.
    """
    memory_path = memory_path.resolve()
    lock_path = memory_path.with_name(f"{memory_path.name}-lock")
    with closing(sqlite3.connect(str(lock_path), timeout=0, isolation_level=None)) as lock:
        lock.execute("PRAGMA journal_mode = MEMORY")
        lock.execute("BEGIN EXCLUSIVE")
        try:
            yield
        finally:
            lock.close()
            with suppress(OSError):
                if not lock_path.stat().st_size:  # anything else is a user's file of that name
                    lock_path.unlink()
