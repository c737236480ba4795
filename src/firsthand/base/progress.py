"""How far a long job on a recording has come."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass

# Is told the bytes done and in all while a model downloads, which may happen deep inside any job.
download_progress = ContextVar[Callable[[float, float], None] | None]("download_progress", default=None)


@dataclass(frozen=True)
class Progress:
    """`done_s` of about `total_s` seconds of one recording. The total is 0 when the file does not say."""

    files: tuple[str, ...]
    done_s: float
    total_s: float
