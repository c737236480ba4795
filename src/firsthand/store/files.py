"""Saving files whole or not at all."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from firsthand.errors import OutputError

SQLITE_HEADER = b"SQLite format 3\0"
Write = Callable[[Path], object]


def replace_file(path: Path, content: bytes) -> None:
    """Write `path`, keeping any earlier file until the new one is complete. A memory is never replaced."""
    replace_files({path: lambda draft: draft.write_bytes(content)})


def replace_files(writers: Mapping[Path, Write], *, make_folders: bool = False) -> None:
    """Each writer fills a draft, and no file is replaced before all are complete.

    With `make_folders`, missing folders are made, and only on success.
    """
    with ExitStack() as stack:
        workrooms: dict[Path, Path] = {}
        drafts = {}
        for number, path in enumerate(writers):
            with _named(path):
                _check_replaceable(path)
                if (home := _home(path, make_folders)) not in workrooms:
                    workroom = tempfile.TemporaryDirectory(".part", ".firsthand-", home, ignore_cleanup_errors=True)
                    workrooms[home] = Path(stack.enter_context(workroom))
                drafts[path] = workrooms[home] / str(number)
        for path, write in writers.items():
            with _named(path):
                write(drafts[path])
        for path, draft in drafts.items():
            with _named(path):
                if _is_stream(path):
                    with draft.open("rb") as content, path.open("wb") as stream:
                        shutil.copyfileobj(content, stream)
                else:
                    path.resolve().parent.mkdir(parents=True, exist_ok=True)
                    draft.replace(path.resolve())


def first_bytes(path: Path, count: int) -> bytes:
    """None of them for what is missing or is no plain file."""
    with _named(path):
        if not path.is_file():
            return b""
        with path.open("rb") as file:
            return file.read(count)


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"{path}: cannot be used as a folder: {error.strerror}") from error


def _check_replaceable(path: Path) -> None:
    if first_bytes(path, len(SQLITE_HEADER)) == SQLITE_HEADER:
        raise OutputError(f"{path}: this is a memory or another database, and is not overwritten")
    if path.is_dir():
        raise OutputError(f"{path}: this is a folder; name a file")


def _home(path: Path, make_folders: bool) -> Path:
    """Where its draft goes: on the same disk, since only there is a move done in one step."""
    if _is_stream(path):
        return Path(tempfile.gettempdir())
    parents = path.resolve().parents
    return next(one for one in parents if one.exists()) if make_folders else parents[0]


def _is_stream(path: Path) -> bool:
    """A pipe or a device, such as /dev/stdout."""
    return path.exists() and not path.is_file()


@contextmanager
def _named(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"{path}: {error.strerror}") from error
