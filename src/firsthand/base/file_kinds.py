"""Telling a video or a database by its first bytes, whatever its name."""

from pathlib import Path

SQLITE_HEADER = b"SQLite format 3\0"

# (offset, bytes) of MP4 and QuickTime, Matroska, AVI, MPEG programs, raw H.264 and HEVC, ASF, FLV,
# Ogg, MXF, IVF and Y4M.
VIDEO_SIGNATURES = (
    (4, b"ftyp"),
    (4, b"moov"),
    (4, b"mdat"),
    (4, b"wide"),
    (4, b"pnot"),
    (0, b"\0\0\0\x08free"),
    (0, b"\x1aE\xdf\xa3"),
    (8, b"AVI "),
    (0, b"\0\0\1"),
    (0, b"\0\0\0\1"),
    (0, b"0&\xb2u"),
    (0, b"FLV\1"),
    (0, b"OggS"),
    (0, b"\x06\x0e+4"),
    (0, b"DKIF"),
    (0, b"YUV4MPEG2"),
)
# An MPEG transport stream has no header, only a "G" at the start of each packet: (offset, packet size).
TRANSPORT_PACKETS = ((0, 188), (4, 192))
HEAD_BYTES = 1024


def first_bytes(path: Path, count: int) -> bytes:
    """Return the first `count` bytes of a file, or none if it is missing or is not a plain file."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(count)


def is_database(path: Path) -> bool:
    """Return whether the file is an SQLite database, as a memory is."""
    return first_bytes(path, len(SQLITE_HEADER)) == SQLITE_HEADER


def is_database_journal(path: Path) -> bool:
    """Return whether SQLite keeps a part of some database under this name."""
    database_name, _, ending = path.name.rpartition("-")
    return ending in ("journal", "wal", "shm") and is_database(path.parent / database_name)


def is_video(path: Path) -> bool:
    """Return whether the file begins as a video does."""
    head = first_bytes(path, HEAD_BYTES)
    has_signature = any(head.startswith(signature, offset) for offset, signature in VIDEO_SIGNATURES)
    has_packets = any(head[offset::size].startswith(b"GGGG") for offset, size in TRANSPORT_PACKETS)
    return has_signature or has_packets
