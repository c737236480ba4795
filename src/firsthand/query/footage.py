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
    """Return a recording's video. Each file is opened when it is needed, and must be the one that was indexed."""
    files = [TimelineFile(part.offset_s, part.duration_s, partial(_open_file, part)) for part in recording.parts]
    return SeekableRecording(files, recording.forgotten)


def frame_rate(part: RecordedFile) -> float | None:
    """Return a file's frames a second, or None if the video is not at hand."""
    try:
        return part.fps or round(1 / _open_file(part).step_s, 6)
    except InputError:
        return None


def _open_file(part: RecordedFile) -> Seekable:
    if part.fingerprint.endswith(":"):
        raise InputError(f"{part.path}: the video of a live recording is not kept")
    try:
        status = Path(part.path).stat()
        return _open_and_check(part, (status.st_size, status.st_mtime_ns))
    except OSError as error:
        raise InputError(f"{part.path}: {error.strerror}; {IF_MOVED}") from error


@lru_cache(maxsize=64)
def _open_and_check(part: RecordedFile, version: tuple[int, int]) -> Seekable:
    """Open a file and check its fingerprint. `version` is only the cache's key, so that a change is noticed."""
    path = Path(part.path)
    fingerprint = part.fingerprint.rpartition(":")[2]
    try:
        opened = open_seekable(path, part.fps, part.duration_s, plain=is_plain(fingerprint))
    except InputError as error:
        raise InputError(f"{error}; {IF_MOVED}") from error
    if opened.fingerprint().hex() != fingerprint:
        raise InputError(f"{path}: this is no longer the video that was indexed; {IF_MOVED}")
    orientation = Orientation(part.rotate, part.mirror)
    return opened if orientation == AS_IT_IS else cast(Seekable, ReorientedVideo(opened, orientation))
