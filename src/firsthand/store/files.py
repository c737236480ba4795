"""Saving a file whole or not at all."""

import os
from pathlib import Path

from firsthand.errors import OutputError

SQLITE_HEADER = b"SQLite format 3\0"


def replace_file(path: Path, content: bytes) -> None:
    """Write `path`, keeping any earlier file until the new one is complete. A memory is never replaced."""
    try:
        if path.is_file():
            with path.open("rb") as earlier:
                if earlier.read(len(SQLITE_HEADER)) == SQLITE_HEADER:
                    raise OutputError(f"{path}: this is a memory or another database, and is not overwritten")
        elif path.exists():  # a pipe or a device, such as /dev/stdout
            path.write_bytes(content)
            return
        target = path.resolve()
        draft = target.with_name(f".{target.name}.{os.getpid()}.part")
        try:
            draft.write_bytes(content)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"{path}: {error.strerror}") from error


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"{path}: cannot be used as a folder: {error.strerror}") from error
