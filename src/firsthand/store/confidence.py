"""The confidence of interactions, from the stored observations."""

import sqlite3
from contextlib import suppress

from firsthand.base.geometry import Side
from firsthand.base.spans import Interval, Timed
from firsthand.fold.confidence import CONTEXT_S, Cues, HandReading, confidence_of, cues_of, without_scores
from firsthand.fold.coverage import with_intervals
from firsthand.fold.settings import Settings
from firsthand.store.codec import decode_features, decode_likeliest_thing
from firsthand.store.coverage import LONGEST_STEP_S, SAMPLE_COLUMNS, decode_sample


def read_cues(
    database: sqlite3.Connection, recording: int, side: Side, hold: Timed, feature: bytes, settings: Settings
) -> Cues:
    """Return what the confidence of an interaction rests on. Only the observations near it are read."""
    reach_s = CONTEXT_S + LONGEST_STEP_S
    query = f"""SELECT {SAMPLE_COLUMNS}, candidates, features FROM observations
                WHERE recording = ? AND time_s >= ? AND time_s <= ? ORDER BY time_s"""
    rows = database.execute(query, (recording, hold.start_s - reach_s, hold.end_s + reach_s)).fetchall()
    samples = [decode_sample(time_s, hands, is_gap) for time_s, hands, is_gap, *_ in rows]
    things = [decode_likeliest_thing(candidates, blob, side, len(feature)) for *_, candidates, blob in rows]

    features = decode_features([feature, *(thing_feature for _, thing_feature in things)])
    likenesses = (features[1:] * features[0]).sum(axis=1).tolist()
    readings = [
        HandReading(*interval, sample.hand_scores.get(side, 0.0), score, likeness)
        for (sample, interval), (score, _), likeness in zip(with_intervals(samples), things, likenesses, strict=True)
    ]
    has_other_detector = database.execute("SELECT 1 FROM meta WHERE key = ?", (f"detections_{recording}",)).fetchone()
    if has_other_detector:
        readings = without_scores(readings, settings)
    return cues_of(hold, readings, settings)


def rate_interactions(database: sqlite3.Connection, recording: int, settings: Settings) -> None:
    """Work out the confidence of a recording's interactions again, apart from those that a user drew.

    One whose observations are damaged keeps what it has, so that the memory still opens.
    """
    query = "SELECT id, hand, start_s, end_s, feature FROM interactions WHERE recording = ? AND confidence < 1"
    for id, side, start_s, end_s, feature in database.execute(query, (recording,)).fetchall():
        with suppress(sqlite3.DataError):
            cues = read_cues(database, recording, side, Interval(start_s, end_s), feature, settings)
            database.execute("UPDATE interactions SET confidence = ? WHERE id = ?", (confidence_of(cues), id))
