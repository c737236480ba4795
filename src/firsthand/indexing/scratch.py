"""The scratch memory, in which a rebuild from video gathers its observations until it has them all."""

from collections.abc import Mapping
from pathlib import Path

from firsthand.base.errors import MemoryFileError
from firsthand.store.reader import reading
from firsthand.store.writer import writing

MADE_WITH = "scratch_made_with"  # the key in `meta` that tells a scratch memory from a user's own
OWNER_ONLY = 0o600


def scratch_path(memory: Path) -> Path:
    memory = memory.resolve()
    return memory.with_name(f"{memory.name}-rebuild")


def prepare_scratch(memory: Path, meta: Mapping[str, object]) -> Path:
    """Return a scratch memory with this `meta`. That of an earlier run is kept if it has the same."""
    path = scratch_path(memory)
    made_with = _made_with(path)
    if made_with == meta:
        return path
    if made_with is None and path.exists() and path.stat().st_size:
        raise MemoryFileError(f"{path}: the rebuild needs this name for its work; move the file away")
    try:
        path.unlink(missing_ok=True)
        path.touch(OWNER_ONLY, exist_ok=False)
    except OSError as error:
        raise MemoryFileError(f"{path}: {error.strerror}") from error
    with writing(path, create=True) as writer:
        for key, value in {**meta, MADE_WITH: meta}.items():
            writer.set_meta(key, value)
        writer.commit()
    return path


def delete_scratch(memory: Path) -> None:
    """Delete a memory's scratch memory, if it has one. Call it while holding the memory's writer."""
    path = scratch_path(memory)
    if _made_with(path):
        path.unlink()


def _made_with(path: Path) -> object:
    """Return what a scratch memory was made with, or None for a missing file or any other."""
    try:
        with reading(path) as reader:
            return reader.meta(MADE_WITH)
    except MemoryFileError:
        return None
