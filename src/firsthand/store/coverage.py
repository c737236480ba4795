"""Reading from the stored observations what the camera did not see."""

import sqlite3

from firsthand.base.geometry import Side
from firsthand.fold.coverage import EDGE_WINDOW_S, Sample, find_gaps, is_edge_seen
from firsthand.fold.settings import Settings
from firsthand.store.codec import decode_hands

# At the lowest sample rate, the sample that stands for a moment lies this long before it.
LONGEST_STEP_S = 1.0
SAMPLE_COLUMNS = "time_s, hands, class_token = zeroblob(length(class_token))"


def seen_edges(
    database: sqlite3.Connection, recording: int, side: Side, start_s: float, end_s: float, settings: Settings
) -> tuple[bool, bool]:
    """Return whether an interaction's grasp, and whether its release, happened in view."""

    def is_seen(from_s: float, to_s: float) -> bool:
        samples = _samples(database, recording, from_s - LONGEST_STEP_S, to_s + LONGEST_STEP_S)
        return is_edge_seen(samples, side, from_s, to_s, settings)

    return is_seen(start_s - EDGE_WINDOW_S, start_s), is_seen(end_s, end_s + EDGE_WINDOW_S)


def note_gaps(database: sqlite3.Connection, recording: int, from_s: float, duration_s: float | None = None) -> None:
    """Store the gaps that end at or after `from_s`. With `duration_s` the recording is over, and may end in one."""
    query = f"""SELECT {SAMPLE_COLUMNS} FROM observations
                WHERE recording = ? AND time_s < ? ORDER BY time_s DESC LIMIT 1"""
    previous = database.execute(query, (recording, from_s)).fetchone()
    samples = [Sample(previous[0], (), previous[2]) if previous else Sample(0.0, (), False)]

    query = f"SELECT {SAMPLE_COLUMNS} FROM observations WHERE recording = ? AND time_s >= ? ORDER BY time_s"
    samples += [Sample(time_s, (), is_gap) for time_s, _, is_gap in database.execute(query, (recording, from_s))]
    if duration_s is not None:
        samples.append(Sample(duration_s, (), False))
    database.executemany("REPLACE INTO gaps VALUES (?, ?, ?)", [(recording, *gap) for gap in find_gaps(samples)])


def _samples(database: sqlite3.Connection, recording: int, start_s: float, end_s: float) -> list[Sample]:
    query = f"""SELECT {SAMPLE_COLUMNS} FROM observations
                WHERE recording = ? AND time_s >= ? AND time_s <= ? ORDER BY time_s"""
    rows = database.execute(query, (recording, start_s, end_s))
    return [Sample(time_s, decode_hands(hands), is_gap) for time_s, hands, is_gap in rows]
