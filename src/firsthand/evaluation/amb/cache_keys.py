"""What the memories and answers in the work folder depend on. They are named by it, so that none is used once stale."""

import hashlib
import os
from pathlib import Path

from firsthand.base.code_digest import code_digest

INDEXING_PACKAGES = ("video", "perception", "base", "fold", "indexing", "store")


def digest(value: object) -> str:
    """Return twelve hexadecimal digits that stand for plain data, the same in every run."""
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]


def memory_name(large: bool) -> str:
    """Return the file name of a video's memory as this code and these weights would index it."""
    key = digest((code_digest(*INDEXING_PACKAGES), _substitute_weights()))
    return f"{'large' if large else 'default'}-{key}.firsthand"


def answering_state(memory: Path) -> tuple[object, ...]:
    """Return all that one of firsthand's methods depends on, apart from the video and the questions."""
    return code_digest(), _substitute_weights(), _content_digest(memory) if memory.is_file() else None


def _substitute_weights() -> list[tuple[str, int, int]]:
    """Return the path, size and time of the weights that the environment puts in place of the usual ones."""
    folders = [Path(value) for name, value in os.environ.items() if name.startswith("FIRSTHAND_") and value]
    files = sorted(file for folder in folders for file in folder.glob("*.safetensors"))
    return [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def _content_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
