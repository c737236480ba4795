"""Opening one file or frame folder of a recording in the way that suits it."""

from pathlib import Path

from firsthand.video.cameras import times_file
from firsthand.video.decoding.file import VideoFile
from firsthand.video.decoding.retimed import RetimedFile
from firsthand.video.decoding.seeking import SeekableFile, SeekableFolder
from firsthand.video.frame import RecordingPart

Seekable = SeekableFile | SeekableFolder | RetimedFile


def open_part(path: Path, fps: float | None, *, plain: bool = False) -> RecordingPart:
    """Open it to be read from its start. `fingerprints.is_plain` says what `plain` means."""
    if path.is_dir() or (not plain and times_file(path)):
        return open_seekable(path, fps, 0.0, plain=plain)
    return VideoFile(path, fps, plain=plain)


def open_seekable(path: Path, fps: float | None, found_s: float, *, plain: bool = False) -> Seekable:
    """Open it to be read from any moment. `found_s` is the length that indexing found."""
    if path.is_dir():
        return SeekableFolder(path, fps, plain=plain)
    times_path = None if plain else times_file(path)
    if times_path:
        return RetimedFile(path, times_path)
    return SeekableFile(path, fps, found_s, plain=plain)
