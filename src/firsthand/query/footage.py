"""The video behind a recording. Importing this loads the decoder."""

from functools import lru_cache, partial
from pathlib import Path

from firsthand.errors import InputError
from firsthand.memory.records import RecordedFile, Recording
from firsthand.video.reel import Reel, Seekable, Splice
from firsthand.video.seeking import SeekableFile, SeekableFolder

IF_MOVED = "`firsthand index NEW_PATH -o MEMORY` notes a moved video's new location"


def footage(recording: Recording) -> Reel:
    """A part is opened when it is needed, and must then be the file that was indexed."""
    return Reel([Splice(part.offset_s, part.duration_s, partial(_opened, part)) for part in recording.parts])


def _opened(part: RecordedFile) -> Seekable:
    if part.fingerprint.endswith(":"):
        raise InputError(f"{part.path}: the video of a live recording is not kept")
    try:
        status = Path(part.path).stat()
        return _checked(part, (status.st_size, status.st_mtime_ns))
    except OSError as error:
        raise InputError(f"{part.path}: {error.strerror}; {IF_MOVED}") from error


@lru_cache(maxsize=64)
def _checked(part: RecordedFile, version: tuple[int, int]) -> Seekable:
    """`version` is only the cache's key: a file that changes is checked again."""
    path = Path(part.path)
    try:
        opened = SeekableFolder(path, part.fps) if path.is_dir() else SeekableFile(path, part.fps, part.duration_s)
    except InputError as error:
        raise InputError(f"{error}; {IF_MOVED}") from error
    if opened.fingerprint().hex() != part.fingerprint.rpartition(":")[2]:
        raise InputError(f"{path}: this is no longer the video that was indexed; {IF_MOVED}")
    return opened
