"""Which files an export may write."""

from collections.abc import Collection, Iterable
from itertools import count
from pathlib import Path

from firsthand.errors import InputError, OutputError
from firsthand.store.files import first_bytes

# Where each begins, and how: MP4 and QuickTime, Matroska, AVI, MPEG programs, raw H.264 and HEVC, ASF, FLV.
VIDEO_MARKS = (
    *((4, mark) for mark in (b"ftyp", b"moov", b"mdat", b"wide")),
    (0, b"\x1aE\xdf\xa3"),
    (8, b"AVI "),
    (0, b"\0\0\1"),
    (0, b"\0\0\0\1"),
    (0, b"0&\xb2u"),
    (0, b"FLV\1"),
)
# MPEG transport streams have no header, only a letter at the start of each packet.
PACKET_STARTS = ((0, 188), (4, 192))
HEAD_BYTES = 1024


def spare_videos(paths: Iterable[Path], indexed: Collection[str]) -> None:
    """Refuse to replace a video or a frame, other than a video from an earlier export."""
    own = {Path(one).resolve() for one in indexed}
    for path in paths:
        target = path.resolve()
        if target in own or (target.parent in own and target.exists()):
            raise OutputError(f"{path}: this is a video of the memory, and is not overwritten")
        if _is_video(path) and not _was_exported(path):
            raise OutputError(f"{path}: this is a video that firsthand did not export, and is not overwritten")


def beside(output: Path, suffix: str, kind: str, start: str) -> Path:
    """The output's name with another suffix. A file there that does not begin with `start` is someone else's."""
    for number in count():
        middle = "" if not number else f".{kind}" if number == 1 else f".{kind}-{number}"
        path = output.with_name(output.stem + middle + suffix)
        if path != output and (not path.exists() or first_bytes(path, len(start)) == start.encode()):
            break
    return path


def _is_video(path: Path) -> bool:
    head = first_bytes(path, HEAD_BYTES)
    has_packets = any(head[first::step].startswith(b"GGGG") for first, step in PACKET_STARTS)
    return has_packets or any(head.startswith(mark, first) for first, mark in VIDEO_MARKS)


def _was_exported(path: Path) -> bool:
    from firsthand.video.encoding import SIGNATURE
    from firsthand.video.file import VideoFile

    try:
        return VideoFile(path, None).comment == SIGNATURE
    except InputError:
        return False
