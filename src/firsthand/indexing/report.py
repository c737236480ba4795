"""What indexing tells its caller."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Progress:
    """`done_s` of about `total_s` seconds of one recording. The total is 0 when the file does not say."""

    files: tuple[str, ...]
    done_s: float
    total_s: float


@dataclass(frozen=True)
class Outcome:
    """What became of one input, or of the joined inputs.

    `known` means that the memory already held it, and `partial` that it could be read only in part.
    """

    files: tuple[str, ...]
    status: Literal["indexed", "known", "partial", "failed"]
    message: str
    recording: int | None = None

    @property
    def ok(self) -> bool:
        return self.status in ("indexed", "known")


def label(files: tuple[str, ...]) -> str:
    return files[0] if len(files) == 1 else f"{files[0]} and {len(files) - 1} more"
