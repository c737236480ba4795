"""What the memories and answers in the work folder depend on. They are named by it, so that none is used once stale."""

import hashlib
import os
from pathlib import Path

from firsthand.base.code_digest import code_digest

INDEXING_PACKAGES = ("video", "perception", "base", "fold", "indexing", "store")


def memory_name(large: bool) -> str:
    """Return the file name of a video's memory as this code and these weights would index it."""
    facts = ascii((code_digest(*INDEXING_PACKAGES), _own_weights()))
    return f"{'large' if large else 'default'}-{hashlib.sha256(facts.encode()).hexdigest()[:12]}.firsthand"


def answering_state(memory: Path) -> tuple[object, ...]:
    """Return all that one of firsthand's methods depends on, apart from the video and the questions."""
    return code_digest(), _own_weights(), _content_digest(memory) if memory.is_file() else None


def _own_weights() -> list[tuple[str, int, int]]:
    """Return the path, size and time of the weights that the environment puts in place of the usual ones."""
    folders = [Path(value) for name, value in os.environ.items() if name.startswith("FIRSTHAND_") and value]
    files = sorted(file for folder in folders for file in folder.glob("*.safetensors"))
    return [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def _content_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
