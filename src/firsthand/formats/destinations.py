"""Where the second file of an export goes."""

from itertools import count
from pathlib import Path

from firsthand.base.file_kinds import first_bytes


def beside(output: Path, suffix: str, kind: str, start: str) -> Path:
    """The output's name with another suffix. A file there that does not begin with `start` is someone else's."""
    for number in count():
        middle = "" if not number else f".{kind}" if number == 1 else f".{kind}-{number}"
        path = output.with_name(output.stem + middle + suffix)
        if path != output and (not path.exists() or first_bytes(path, len(start)) == start.encode()):
            break
    return path
