"""The video behind a recording. Importing this loads the decoder."""

from functools import lru_cache, partial
from pathlib import Path
from typing import cast

from firsthand.base.errors import InputError
from firsthand.base.records import RecordedFile, Recording
from firsthand.video.decoding.opening import Seekable, open_seekable
from firsthand.video.fingerprints import is_plain
from firsthand.video.frame import AS_IT_IS, Orientation
from firsthand.video.playback.recording import ReorientedVideo, SeekableRecording, TimelineFile

IF_MOVED = "`firsthand index NEW_PATH -o MEMORY` notes a moved video's new location"


def footage(recording: Recording) -> SeekableRecording:
    """A part is opened when it is needed, and must then be the file that was indexed."""
    return SeekableRecording(
        [TimelineFile(part.offset_s, part.duration_s, partial(_opened, part)) for part in recording.parts]
    )


def frame_rate(part: RecordedFile) -> float | None:
    """Return a file's frames a second, or None if the video is not at hand."""
    try:
        return part.fps or round(1 / _opened(part).step_s, 6)
    except InputError:
        return None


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
    fingerprint = part.fingerprint.rpartition(":")[2]
    try:
        opened = open_seekable(path, part.fps, part.duration_s, plain=is_plain(fingerprint))
    except InputError as error:
        raise InputError(f"{error}; {IF_MOVED}") from error
    if opened.fingerprint().hex() != fingerprint:
        raise InputError(f"{path}: this is no longer the video that was indexed; {IF_MOVED}")
    turn = Orientation(part.rotate, part.mirror)
    return opened if turn == AS_IT_IS else cast(Seekable, ReorientedVideo(opened, turn))
