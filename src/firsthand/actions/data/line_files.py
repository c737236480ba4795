"""Text files with one entry a line, such as a label for each frame or a list of videos."""

from pathlib import Path

from firsthand.base.errors import InputError
from firsthand.base.tables.table import SEPARATORS

MOST_BYTES = 1 << 30


def read_lines(path: Path) -> list[str]:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path}: larger than the limit of {MOST_BYTES >> 30} GB for a text file")
        return path.read_text(encoding="utf-8-sig").splitlines()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text (byte {error.start})") from error


def read_entries(path: Path) -> list[tuple[int, str]]:
    """Return the lines of a list, with their numbers. Empty ones and comments such as `#bundle` are left out."""
    stripped = (line.strip(f' "{SEPARATORS}') for line in read_lines(path))
    return [(number, line) for number, line in enumerate(stripped, 1) if line and not line.startswith("#")]
