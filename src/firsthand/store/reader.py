"""Reading the tables of a memory file."""

import json
import math
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from firsthand.base.geometry import Side
from firsthand.base.observation import Observation, Thumbnail
from firsthand.base.records import Action, Interaction, Object, Place, Recording, Visit
from firsthand.fold.settings import Settings
from firsthand.store.codec import decode_box, decode_boxes, decode_files, decode_observation, undamaged
from firsthand.store.connection import connect, explained
from firsthand.store.coverage import seen_edges
from firsthand.store.kinds import OBJECTS, PLACES, Kind

READ_AT_ONCE_S = 600.0


class Reader:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def execute(self, statement: str, values: Sequence[object] | Mapping[str, object] = ()) -> sqlite3.Cursor:
        return self._database.execute(statement, values)

    def rows(self, query: str, values: Sequence[object] = ()) -> list[dict[str, Any]]:
        cursor = self.execute(query, values)
        columns = [column[0] for column in cursor.description]
        return [dict(zip(columns, row, strict=True)) for row in cursor]

    @undamaged()
    def meta(self, key: str) -> Any:
        row = self.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else None

    @undamaged()
    def settings(self) -> Settings:
        return Settings().changed(**self.meta("settings") or {})

    def recordings(self, only: int | None = None) -> list[Recording]:
        files, tags = defaultdict(list), defaultdict(list)
        ids = (-math.inf, math.inf) if only is None else (only, only)
        query = """SELECT recording, path, fingerprint, duration_s, fps, width, height, started, rotate, mirror
                   FROM files WHERE recording BETWEEN ? AND ? ORDER BY recording, position"""
        for recording, *row in self.execute(query, ids):
            files[recording].append(row)
        query = "SELECT recording, tag FROM tags WHERE recording BETWEEN ? AND ? ORDER BY tag"
        for recording, tag in self.execute(query, ids):
            tags[recording].append(tag)
        gaps = defaultdict(list)
        query = "SELECT recording, start_s, end_s FROM gaps WHERE recording BETWEEN ? AND ? ORDER BY start_s"
        for recording, start_s, end_s in self.execute(query, ids):
            gaps[recording].append((start_s, end_s))
        recordings = []
        query = "SELECT id, duration_s, status, started FROM recordings WHERE id BETWEEN ? AND ? ORDER BY id"
        for id, seconds, status, started in self.execute(query, ids):
            parts = decode_files(files[id], started)
            paths = tuple(part.path for part in parts)
            is_complete = status == "complete"
            recordings.append(Recording(id, paths, seconds, is_complete, tuple(tags[id]), parts, tuple(gaps[id])))
        return recordings

    def interactions(self, **equal: object) -> list[Interaction]:
        columns = "id, recording, start_s, end_s, hand, object, boxes, start_seen, end_seen"
        return [
            Interaction(id, recording, start_s, end_s, hand, object, decode_boxes(boxes), bool(grasp), bool(release))
            for id, recording, start_s, end_s, hand, object, boxes, grasp, release in self._spans(
                columns, "interactions", equal
            )
        ]

    def visits(self, **equal: object) -> list[Visit]:
        return [Visit(*row) for row in self._spans("id, recording, start_s, end_s, place", "visits", equal)]

    def actions(self, **equal: object) -> list[Action]:
        rows = self._spans("id, recording, start_s, end_s, label, predicted", "actions", equal)
        return [Action(*row[:5], predicted=bool(row[5])) for row in rows]  # type: ignore[misc]

    def action_labels(self) -> list[str]:
        return [label for (label,) in self.execute("SELECT DISTINCT label FROM actions ORDER BY label")]

    def objects(self) -> list[Object]:
        return [Object(*row) for row in self.identities(OBJECTS)]

    def places(self) -> list[Place]:
        return [Place(*row) for row in self.identities(PLACES)]

    def identities(self, kind: Kind, where: str = "1", values: Sequence[object] = ()) -> list[tuple[int, str | None]]:
        """Ids and names. One that corrections have emptied keeps its row for an undo, and does not count."""
        used = f"EXISTS (SELECT 1 FROM {kind.spans} WHERE {kind.identity} = own.id)"
        query = f"SELECT id, name FROM {kind.identities} own WHERE {where} AND {used} ORDER BY id"
        return self.execute(query, values).fetchall()

    def names(self, kind: Kind) -> dict[int, str]:
        return {id: str(name) for id, name in self.identities(kind, "name IS NOT NULL")}

    def observations(self, recording: int, start_s: float = 0.0, end_s: float = math.inf) -> Iterator[Observation]:
        query = """SELECT time_s, hands, candidates, features, scene, class_token, motion
                   FROM observations WHERE recording = ? AND time_s >= ? AND time_s < ? ORDER BY time_s"""
        return map(decode_observation, self.execute(query, (recording, start_s, end_s)))

    def count_observations(self, recording: int) -> int:
        return self.execute("SELECT count(*) FROM observations WHERE recording = ?", (recording,)).fetchone()[0]

    def seen_edges(
        self, recording: int, side: Side, start_s: float, end_s: float, settings: Settings
    ) -> tuple[bool, bool]:
        """Return whether an interaction's grasp, and whether its release, happened in view."""
        return seen_edges(self._database, recording, side, start_s, end_s, settings)

    def saw_hands(self, recording: int) -> bool:
        score = self.settings().hand_score
        return any(hand.score >= score for one in self.observations(recording) for hand in one.hands)

    def thumbnails(self, recording: int, start_s: float, end_s: float) -> list[Thumbnail]:
        query = """SELECT time_s, hand, score, box, jpeg FROM thumbnails
                   WHERE recording = ? AND time_s >= ? AND time_s < ? ORDER BY time_s"""
        rows = self.execute(query, (recording, start_s, end_s))
        return [Thumbnail(time_s, hand, score, decode_box(box), jpeg) for time_s, hand, score, box, jpeg in rows]

    def _spans(self, columns: str, table: str, equal: dict[str, object]) -> sqlite3.Cursor:
        wanted = {column: value for column, value in equal.items() if value is not None}
        where = " AND ".join(f"{column} = :{column}" for column in wanted) or "1"
        query = f"SELECT {columns} FROM {table} WHERE {where} ORDER BY recording, start_s, id"
        # As text, since an id may be too large for SQLite's integers. The column's type turns it back.
        return self.execute(query, {column: _as_text(value) for column, value in wanted.items()})


def _as_text(value: object) -> object:
    return value if isinstance(value, bool) else str(value)


@contextmanager
def reading(path: Path) -> Iterator[Reader]:
    """A consistent view of a memory, even while it is being written. Keep it short: it delays the writer."""
    with closing(connect(path)) as database, explained(path):
        database.execute("BEGIN")
        yield Reader(database)


def observations_of(path: Path, recording: int, until_s: float) -> Iterator[Observation]:
    """Read a little at a time, so that a writer is not held up."""
    for number in range(math.ceil(until_s / READ_AT_ONCE_S)):
        with reading(path) as reader:
            start_s = number * READ_AT_ONCE_S
            some = list(reader.observations(recording, start_s, min(start_s + READ_AT_ONCE_S, until_s)))
        yield from some
