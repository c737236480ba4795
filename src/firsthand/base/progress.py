"""How far a long job on a recording has come."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """`done_s` of about `total_s` seconds of one recording. The total is 0 when the file does not say."""

    files: tuple[str, ...]
    done_s: float
    total_s: float
