"""Reading from the stored observations what the camera did not see."""

import math
import sqlite3

from firsthand.base.geometry import SIDES, Side
from firsthand.base.spans import Interval
from firsthand.fold.coverage import (
    EDGE_WINDOW_S,
    SHORTEST_ABSENCE_S,
    Sample,
    find_absences,
    find_gaps,
    is_edge_seen,
    without_glimpses,
)
from firsthand.fold.settings import Settings
from firsthand.store.codec import decode_hand_scores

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


def note_unseen(
    database: sqlite3.Connection, recording: int, from_s: float, duration_s: float | None, settings: Settings
) -> None:
    """Store the gaps, and each hand's time out of view, that the observations from `from_s` on show.

    With `duration_s` the recording is over, and may end in either. The rows are the same however the observations
    were batched, since a later one can only lengthen them.
    """
    previous_s = _last_sample_s(database, recording, from_s)
    first_s = _last_sample_s(database, recording, previous_s - SHORTEST_ABSENCE_S)
    samples = _samples(database, recording, first_s, math.inf)
    if duration_s is not None:
        samples.append(Sample(duration_s, {}, False))

    start = [] if first_s else [Sample(0.0, {}, False)]  # the first picture may come late
    gaps = [(recording, *gap) for gap in find_gaps([*start, *samples])]
    database.executemany("REPLACE INTO gaps VALUES (?, ?, ?)", gaps)
    for side in SIDES:
        if absences := find_absences(samples, side, settings):
            _add_absences(database, recording, side, absences)


def note_unseen_again(database: sqlite3.Connection, recording: int, settings: Settings) -> None:
    """Replace all that `note_unseen` has stored of a recording."""
    for table in ("gaps", "out_of_view"):
        database.execute(f"DELETE FROM {table} WHERE recording = ?", (recording,))
    query = "SELECT CASE WHEN status != 'indexing' THEN duration_s END FROM recordings WHERE id = ?"
    (duration_s,) = database.execute(query, (recording,)).fetchone()
    note_unseen(database, recording, 0.0, duration_s, settings)


def decode_sample(time_s: float, hands: bytes, is_gap: bool) -> Sample:
    """Return the sample of a row of SAMPLE_COLUMNS."""
    return Sample(time_s, decode_hand_scores(hands), is_gap)


def _add_absences(database: sqlite3.Connection, recording: int, side: Side, absences: list[Interval]) -> None:
    """Store absences, given in order, and join them to the last that began no later."""
    query = """SELECT start_s, end_s FROM out_of_view WHERE recording = ?1 AND hand = ?2 AND start_s >= (
                   SELECT coalesce(max(start_s), 0) FROM out_of_view
                   WHERE recording = ?1 AND hand = ?2 AND start_s <= ?3)"""
    stored = list(map(Interval._make, database.execute(query, (recording, side, absences[0].start_s))))
    query = "DELETE FROM out_of_view WHERE recording = ? AND hand = ? AND start_s = ?"
    database.executemany(query, [(recording, side, absence.start_s) for absence in stored])
    rows = [(recording, side, *absence) for absence in without_glimpses([*stored, *absences])]
    database.executemany("INSERT INTO out_of_view VALUES (?, ?, ?, ?)", rows)


def _last_sample_s(database: sqlite3.Connection, recording: int, before_s: float) -> float:
    query = "SELECT coalesce(max(time_s), 0) FROM observations WHERE recording = ? AND time_s < ?"
    return database.execute(query, (recording, before_s)).fetchone()[0]


def _samples(database: sqlite3.Connection, recording: int, start_s: float, end_s: float) -> list[Sample]:
    query = f"""SELECT {SAMPLE_COLUMNS} FROM observations
                WHERE recording = ? AND time_s >= ? AND time_s <= ? ORDER BY time_s"""
    return [decode_sample(*row) for row in database.execute(query, (recording, start_s, end_s))]
