"""Receipts for the files that firsthand wrote, which tell later whether someone has changed them.

A receipt is a small file in the user's state folder. Its name is the hash of the output's path and its content the
hash of the output, so it gives away neither.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import platformdirs


def keep_receipt(path: Path) -> None:
    """Note the file as it is now. If the note cannot be saved, the file later counts as someone else's."""
    receipt = _receipt_path(path)
    with suppress(OSError):
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.write_bytes(_content_hash(path))


def discard_receipt(path: Path) -> None:
    """Remove the receipt of a temporary file, which nothing will ever be saved over."""
    with suppress(OSError):
        _receipt_path(path).unlink()


def has_receipt(path: Path) -> bool:
    """Return whether firsthand ever wrote a file at this path."""
    return os.access(_receipt_path(path), os.R_OK)


def matches_receipt(path: Path) -> bool:
    """Return whether firsthand wrote the file and it has not changed since."""
    return has_receipt(path) and _receipt_path(path).read_bytes() == _content_hash(path)


def _receipt_path(path: Path) -> Path:
    state_folder = os.environ.get("FIRSTHAND_STATE") or platformdirs.user_state_dir("firsthand", appauthor=False)
    name = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()
    return Path(state_folder, "receipts", name)


def _content_hash(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
