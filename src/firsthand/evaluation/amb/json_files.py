"""Reading the benchmark's JSON files, and saying in a line what is wrong with one."""

import json
from pathlib import Path
from typing import Any

from firsthand.base.errors import InputError
from firsthand.base.tables.files import read_bytes

MALFORMED = (ValueError, TypeError, KeyError, AttributeError, OverflowError)  # what JSON of another shape raises


def read_json(file: Path) -> Any:
    """Return the file's content, or raise InputError."""
    try:
        return json.loads(read_bytes(file))
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: not JSON: {error}") from error


def cause_of(error: Exception) -> str:
    """Put one of the `MALFORMED` errors into words."""
    if isinstance(error, KeyError):
        return f"it has no {error}"
    if isinstance(error, ValueError):
        return str(error)
    return f"it is not laid out as expected ({error})"
