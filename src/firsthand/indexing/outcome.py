"""What indexing tells its caller."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

MOST_NAMED = 4


@dataclass(frozen=True)
class Outcome:
    """What became of one input, or of the joined inputs.

    `known` means that the memory already held it, and `partial` that it could be read only in part.
    `left out` is for files that are no recordings, such as a camera's small copies, and, with no `files`, for names
    that could not be guessed.
    """

    files: tuple[str, ...]
    status: Literal["indexed", "known", "partial", "failed", "left out"]
    message: str
    recording: int | None = None

    @property
    def ok(self) -> bool:
        return self.status in ("indexed", "known", "left out")


def left_out(paths: Sequence[Path], what: str) -> Outcome:
    """Return the outcome of files that are no recordings. `what` says what each is."""
    files = tuple(map(str, paths))
    names = ", ".join(files[:MOST_NAMED])
    if len(files) > MOST_NAMED:
        names += f" and {len(files) - MOST_NAMED} more"
    return Outcome(files, "left out", f"{names}: left out as {what}")


def names_left_out(memory: Path, cause: Exception) -> Outcome:
    """Return the outcome that says why no names were guessed, and how to get them later."""
    return Outcome((), "left out", f"No names were guessed: {cause}. To get them later: firsthand suggest {memory}")


def name_of_files(files: tuple[str, ...]) -> str:
    """Return a short name for a recording: its first file, and how many more it has."""
    return files[0] if len(files) == 1 else f"{files[0]} and {len(files) - 1} more"
