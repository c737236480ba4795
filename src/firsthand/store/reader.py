"""Reading the tables of a memory file."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from firsthand.memory.records import Interaction, Object, Place, Recording, Visit
from firsthand.memory.settings import Settings
from firsthand.perception.observation import Observation, Thumbnail
from firsthand.store.codec import decode_box, decode_boxes, decode_observation
from firsthand.store.connection import connect, explained


class Reader:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def meta(self, key: str) -> Any:
        row = self._database.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else None

    def settings(self) -> Settings:
        return Settings().changed(**self.meta("settings"))

    def recordings(self) -> list[Recording]:
        files = defaultdict(list)
        for recording, path in self._database.execute("SELECT recording, path FROM files ORDER BY 1, position"):
            files[recording].append(json.loads(path))
        rows = self._database.execute("SELECT id, duration_s, status FROM recordings ORDER BY id")
        return [Recording(id, tuple(files[id]), seconds, status == "complete") for id, seconds, status in rows]

    def file_durations_s(self, recording: int) -> list[float]:
        query = "SELECT duration_s FROM files WHERE recording = ? ORDER BY position"
        return [seconds for (seconds,) in self._database.execute(query, (recording,))]

    def interactions(self, **equal: object) -> list[Interaction]:
        rows = self._spans("id, recording, start_s, end_s, hand, object, boxes", "interactions", equal)
        return [Interaction(*row[:6], boxes=decode_boxes(row[6])) for row in rows]  # type: ignore[misc]

    def visits(self, **equal: object) -> list[Visit]:
        return [Visit(*row) for row in self._spans("id, recording, start_s, end_s, place", "visits", equal)]

    def objects(self) -> list[Object]:
        return [Object(*row) for row in self._database.execute("SELECT id, name FROM objects ORDER BY id")]

    def places(self) -> list[Place]:
        return [Place(*row) for row in self._database.execute("SELECT id, name FROM places ORDER BY id")]

    def observations(self, recording: int) -> Iterator[Observation]:
        query = """SELECT time_s, hands, candidates, features, scene, class_token, motion
                   FROM observations WHERE recording = ? ORDER BY time_s"""
        return map(decode_observation, self._database.execute(query, (recording,)))

    def saw_hands(self, recording: int) -> bool:
        score = self.settings().hand_score
        return any(hand.score >= score for one in self.observations(recording) for hand in one.hands)

    def thumbnails(self, recording: int, start_s: float, end_s: float) -> list[Thumbnail]:
        query = """SELECT time_s, hand, score, box, jpeg FROM thumbnails
                   WHERE recording = ? AND time_s >= ? AND time_s < ? ORDER BY time_s"""
        rows = self._database.execute(query, (recording, start_s, end_s))
        return [Thumbnail(time_s, hand, score, decode_box(box), jpeg) for time_s, hand, score, box, jpeg in rows]

    def _spans(self, columns: str, table: str, equal: dict[str, object]) -> sqlite3.Cursor:
        wanted = {column: value for column, value in equal.items() if value is not None}
        where = " AND ".join(f"{column} = :{column}" for column in wanted) or "1"
        query = f"SELECT {columns} FROM {table} WHERE {where} ORDER BY recording, start_s, id"
        return self._database.execute(query, wanted)


@contextmanager
def reading(path: Path) -> Iterator[Reader]:
    """A consistent view of a memory, even while it is being written. Keep it short: it delays the writer."""
    with closing(connect(path)) as database, explained(path):
        database.execute("BEGIN")
        yield Reader(database)
