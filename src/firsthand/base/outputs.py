"""Saving files whole or not at all, under the one rule of what may be replaced.

A file is replaced only if firsthand wrote it and it has not changed since, or if the user says to overwrite it.
An input, a memory or a video is never replaced, except that a new exported video may replace an unchanged one.
"""

import os
import secrets
import shutil
import stat
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Set
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from firsthand.base.errors import OutputError
from firsthand.base.file_kinds import is_database, is_database_journal, is_video
from firsthand.base.receipts import has_receipt, keep_receipt, matches_receipt

Write = Callable[[Path], object]
FileId = tuple[int, int]  # device and inode


def check_output(
    path: Path, *, overwrite: bool = False, inputs: Collection[Path] = (), writes_video: bool = False
) -> None:
    """Raise OutputError if `path` may not be written. Call it before long work; saving checks again.

    `inputs` are the files and folders that the work reads.
    """
    check_outputs([path], overwrite=overwrite, inputs=inputs, writes_video=writes_video)


def check_outputs(
    paths: Iterable[Path], *, overwrite: bool = False, inputs: Collection[Path] = (), writes_video: bool = False
) -> None:
    """Do `check_output` for each path, looking at the inputs only once."""
    input_ids = {file_id(source) for source in inputs} - {None}
    for path in paths:
        with _output_errors(path):
            if cause := _refusal(path, overwrite, input_ids, writes_video):
                raise OutputError(f"{path}: {cause}")


def check_folder_of(path: Path) -> None:
    """Raise OutputError if no file can be made beside `path`, as when its folder is missing or read-only."""
    with _draft(path, make_folders=False):
        pass


def file_id(path: Path) -> FileId | None:
    """Return what is equal for all names of one file or folder, or None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def save_file(path: Path, content: bytes, *, overwrite: bool = False, inputs: Collection[Path] = ()) -> None:
    """Write `content` to `path`, keeping any earlier file until the new one is complete."""
    save_files({path: lambda draft: draft.write_bytes(content)}, overwrite=overwrite, inputs=inputs)


def save_files(
    writers: Mapping[Path, Write],
    *,
    overwrite: bool = False,
    inputs: Collection[Path] = (),
    writes_video: bool = False,
    make_folders: bool = False,
) -> None:
    """Let each writer fill a draft, and move the drafts to their paths once all are complete.

    With `make_folders`, missing folders are made, and only on success.
    """

    def check_all() -> None:
        check_outputs(writers, overwrite=overwrite, inputs=inputs, writes_video=writes_video)

    check_all()
    with ExitStack() as stack:
        drafts = {path: stack.enter_context(_draft(path, make_folders)) for path in writers}
        for path, write in writers.items():
            with _output_errors(path):
                write(drafts[path])

        check_all()  # someone may have saved their work while the drafts were written
        for path, draft in drafts.items():
            with _output_errors(path):
                if _is_stream(path):
                    _copy_to_stream(draft, path)
                else:
                    _move_into_place(draft, path)
                    keep_receipt(path)


def save_cache(path: Path, content: bytes) -> None:
    """Write a cache or a checkpoint, whole or not at all. Only for a file whose name firsthand chose."""
    with _draft(path, make_folders=False) as draft, _output_errors(path):
        draft.write_bytes(content)
        _move_into_place(draft, path)


def make_folder(path: Path) -> None:
    """Make the folder and its parents, if they are missing."""
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"{path}: cannot be used as a folder: {error.strerror}") from error


def _refusal(path: Path, overwrite: bool, input_ids: Set[FileId | None], writes_video: bool) -> str | None:
    """Return why `path` may not be written, or None if it may."""
    if path.is_dir():
        return "this is a folder; name a file"
    if is_database(path) or is_database_journal(path):
        return "this is a memory or another database, and is not overwritten"
    if not path.is_file():
        return None

    is_own = matches_receipt(path)
    is_in_input_folder = any(file_id(folder) in input_ids for folder in path.resolve().parents)
    if file_id(path) in input_ids or (is_in_input_folder and not is_own):
        return "this is an input, and is not overwritten"
    if is_video(path) and not (is_own and writes_video):
        return "this is a video, and is not overwritten"

    if is_own or overwrite or path.stat().st_size == 0:
        return None
    cause = "it has changed since firsthand wrote it" if has_receipt(path) else "the file exists"
    return f"{cause}; choose another name, or replace it with --overwrite"


@contextmanager
def _draft(path: Path, make_folders: bool) -> Iterator[Path]:
    """Make an empty file that is no more open to others than `path` is, and remove it afterwards.

    It lies beside `path`: there a move takes one step, and on Windows the file inherits the folder's permissions.
    """
    with _output_errors(path):
        with suppress(FileNotFoundError):
            path.stat()  # a loop of links is an OSError here, but a RuntimeError in `resolve`
        parents = path.resolve().parents
        if _is_stream(path):
            folder = Path(tempfile.gettempdir())
            mode = 0o600
        else:
            folder = next(parent for parent in parents if parent.exists()) if make_folders else parents[0]
            mode = stat.S_IMODE(path.stat().st_mode) | 0o600 if path.exists() else 0o666
        draft = folder / f".firsthand-{secrets.token_hex(8)}.part"
        draft.touch(mode, exist_ok=False)
    try:
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


def _move_into_place(draft: Path, path: Path) -> None:
    target = path.resolve()  # a link stays a link
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.exists():
        _copy_permissions(target, draft)
    draft.replace(target)


def _copy_permissions(source: Path, destination: Path) -> None:
    # A memory card's file system has no permissions, and a user may not be in the file's group.
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(destination, -1, source.stat().st_gid)
    with suppress(OSError):
        shutil.copymode(source, destination)


def _copy_to_stream(draft: Path, path: Path) -> None:
    with draft.open("rb") as content, path.open("wb") as stream:
        shutil.copyfileobj(content, stream)


def _is_stream(path: Path) -> bool:
    """Return whether `path` is a pipe or a device, such as /dev/stdout."""
    return path.exists() and not path.is_file()


@contextmanager
def _output_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"{path}: {error.strerror}") from error
