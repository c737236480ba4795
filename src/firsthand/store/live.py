"""The table `live`: the latest frame of a recording that is being made, and the spans that are not stored yet."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from firsthand.store.reader import Reader
from firsthand.store.writer import Writer


class LiveSpan(NamedTuple):
    """An interaction or a visit that is going on, or has only just ended."""

    track: str  # "left", "right" or "place"
    start_s: float
    end_s: float
    identity: int | None  # its object or place, if that is known yet
    box: Sequence[float] | Literal[False] | None  # None for a visit, and False once the span is over


@dataclass(frozen=True)
class LiveState:
    """Where a live recording stands. A process that was killed leaves its last state behind, so check `saved_at`."""

    recording: int
    time_s: float
    saved_at: float  # in seconds since 1970
    spans: list[LiveSpan]


def save_live(writer: Writer, state: LiveState, jpeg: bytes) -> None:
    """Replace the state and the frame."""
    clear_live(writer)
    text = json.dumps({"time_s": state.time_s, "saved_at": state.saved_at, "spans": state.spans})
    writer.insert("live", {"recording": state.recording, "state": text, "jpeg": jpeg})


def clear_live(writer: Writer) -> None:
    writer.execute("DELETE FROM live")


def read_live_state(reader: Reader) -> LiveState | None:
    row = reader.execute("SELECT recording, state FROM live").fetchone()
    if row is None:
        return None
    recording, text = row
    state = json.loads(text)
    return LiveState(recording, state["time_s"], state["saved_at"], [LiveSpan(*span) for span in state["spans"]])


def read_live_frame(reader: Reader) -> bytes | None:
    """Return the latest frame as a JPEG, or None if nothing is being recorded."""
    row = reader.execute("SELECT jpeg FROM live").fetchone()
    return row[0] if row else None
