"""Where the second file of an export goes."""

import os
from codecs import BOM_UTF8
from contextlib import suppress
from itertools import count
from pathlib import Path

from firsthand.base.file_kinds import first_bytes
from firsthand.base.receipts import matches_receipt


def companion_path(output: Path, suffix: str, format_name: str, start: str) -> Path:
    """Return the first of NAME.SUFFIX, NAME.FORMAT.SUFFIX, NAME.FORMAT-2.SUFFIX and so on that costs nothing to write.

    The user did not name this file, so even `overwrite` gives no right to what lies there. Only an unchanged
    companion is replaced, which is known from other exports by the text that it must `start` with.
    """
    for number in count():
        middle = {0: "", 1: f".{format_name}"}.get(number, f".{format_name}-{number}")
        path = output.with_name(output.stem + middle + suffix)
        is_output = path.name.casefold() == output.name.casefold()
        if not is_output and (not os.path.lexists(path) or _is_unchanged_companion(path, start.encode())):
            break
    return path


def _is_unchanged_companion(path: Path, start: bytes) -> bool:
    with suppress(OSError):
        head = first_bytes(path, len(BOM_UTF8) + len(start))
        return head.removeprefix(BOM_UTF8).startswith(start) and matches_receipt(path)
    return False
