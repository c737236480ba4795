"""What a fingerprint says.

It is a digest of the content, in hexadecimal. A suffix follows if the footage is not read plainly: if its times come
from a file of timestamps or from the frames' names, or if its display matrix mirrors. A memory's boxes and times are
true only for the reading that made them, so footage is always opened again as its stored fingerprint says.
"""

import hashlib

CONTENT_DIGITS = 64
SUFFIX_BYTES = 8


def reading_suffix(description: bytes) -> bytes:
    """Return the bytes that follow the content's digest, for the reading that `description` stands for."""
    return hashlib.sha256(description).digest()[:SUFFIX_BYTES]


def content_of(fingerprint: str) -> str:
    """Return the part that is equal for equal content, however it is read."""
    return fingerprint[:CONTENT_DIGITS]


def is_plain(fingerprint: str) -> bool:
    """Return whether the footage was read by its own timestamps or frame numbers, and without mirroring."""
    return len(fingerprint) <= CONTENT_DIGITS
