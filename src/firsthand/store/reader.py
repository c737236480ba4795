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
from firsthand.base.records import (
    Action,
    CheckedTime,
    Interaction,
    NameGuess,
    Object,
    OutOfView,
    Place,
    Recording,
    Visit,
)
from firsthand.base.spans import Interval, intersection, union
from firsthand.fold.confidence import Cues
from firsthand.fold.settings import Settings
from firsthand.store.codec import decode_box, decode_boxes, decode_files, decode_guesses, decode_observation, undamaged
from firsthand.store.confidence import read_cues
from firsthand.store.connection import connect, explained
from firsthand.store.coverage import seen_edges
from firsthand.store.kinds import OBJECTS, PLACES, Kind

READ_AT_ONCE_S = 600.0


class Reader:
    """Reads a memory file inside one transaction. `execute` is for the other modules of the store."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def execute(self, statement: str, values: Sequence[object] | Mapping[str, object] = ()) -> sqlite3.Cursor:
        return self._database.execute(statement, values)

    @undamaged()
    def meta(self, key: str) -> Any:
        """Return the value that the memory keeps under a key, or None."""
        row = self.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else None

    @undamaged()
    def settings(self) -> Settings:
        return Settings().changed(**self.meta("settings") or {})

    def recordings(self, only: int | None = None) -> list[Recording]:
        """Return all the recordings, or `only` the one with that id, in order of id."""
        id_range = (-math.inf, math.inf) if only is None else (only, only)
        file_columns = "path, fingerprint, duration_s, fps, width, height, started, rotate, mirror"
        files = self._by_recording("files", file_columns, "position", id_range)
        tags = self._by_recording("tags", "tag", "tag", id_range)
        gaps = self._by_recording("gaps", "start_s, end_s", "start_s", id_range)
        forgotten = self._by_recording("forgotten", "start_s, end_s", "start_s", id_range)

        recordings = []
        query = "SELECT id, duration_s, status, started FROM recordings WHERE id BETWEEN ? AND ? ORDER BY id"
        for id, duration_s, status, started in self.execute(query, id_range):
            parts = decode_files(files[id], started)
            forgotten_times = tuple(map(Interval._make, forgotten[id]))
            if forgotten_times:  # the observations show a gap only once there is one after it
                reached = intersection([Interval(0.0, duration_s)], forgotten_times)
                gaps[id] = list(map(tuple, union([*map(Interval._make, gaps[id]), *reached])))
            recording = Recording(
                id=id,
                files=tuple(part.path for part in parts),
                duration_s=duration_s,
                complete=status == "complete",
                tags=tuple(tag for (tag,) in tags[id]),
                parts=parts,
                gaps=tuple(gaps[id]),
                forgotten=forgotten_times,
            )
            recordings.append(recording)
        return recordings

    def interactions(self, *, with_boxes: bool = True, **equal: object) -> list[Interaction]:
        """Return the interactions whose columns have the values given, in order of recording and start.

        A value of None matches all. Without boxes, an index alone answers, which is much faster.
        """
        boxes_column = "boxes" if with_boxes else "x''"
        columns = f"id, recording, start_s, end_s, hand, object, {boxes_column}, start_seen, end_seen, confidence"
        rows = self._spans(f"checked, {columns}", "interactions", equal)
        return [
            Interaction(*head, decode_boxes(boxes), bool(grasp), bool(release), confidence, bool(checked))  # type: ignore
            for checked, *head, boxes, grasp, release, confidence in rows
        ]

    def visits(self, **equal: object) -> list[Visit]:
        """Return visits, chosen and ordered as for `interactions`."""
        rows = self._spans("id, recording, start_s, end_s, place, checked", "visits", equal)
        return [Visit(*row[:5], checked=bool(row[5])) for row in rows]  # type: ignore[misc]

    def actions(self, **equal: object) -> list[Action]:
        """Return actions, chosen and ordered as for `interactions`."""
        rows = self._spans("id, recording, start_s, end_s, label, predicted", "actions", equal)
        return [Action(*row[:5], predicted=bool(row[5])) for row in rows]  # type: ignore[misc]

    def out_of_view(self, recording: int | None = None) -> list[OutOfView]:
        """Return each hand's times out of view, in all recordings or in one, in order of recording and start."""
        where = "1" if recording is None else "recording = :recording"
        query = f"SELECT recording, start_s, end_s, hand FROM out_of_view WHERE {where} ORDER BY 1, 2, 4"
        return [OutOfView(*row) for row in self.execute(query, {"recording": recording})]

    def checked_time(self, **equal: object) -> list[CheckedTime]:
        """Return the time that people have checked, chosen and ordered as for `interactions`. It may overlap."""
        rows = self._spans("recording, start_s, end_s, track, coder", "checked_time", equal)
        return [CheckedTime(*row) for row in rows]

    def action_labels(self) -> list[str]:
        return [label for (label,) in self.execute("SELECT DISTINCT label FROM actions ORDER BY label")]

    def objects(self) -> list[Object]:
        return [Object(*row) for row in self._with_guesses(OBJECTS)]

    def places(self) -> list[Place]:
        return [Place(*row) for row in self._with_guesses(PLACES)]

    def identities(self, kind: Kind, where: str = "1", values: Sequence[object] = ()) -> list[tuple[int, str | None]]:
        """Return ids and names. Those that corrections have emptied, and keep for an undo, are left out."""
        used = f"EXISTS (SELECT 1 FROM {kind.spans} WHERE {kind.identity} = own.id)"
        query = f"SELECT id, name FROM {kind.identities} own WHERE {where} AND {used} ORDER BY id"
        return self.execute(query, values).fetchall()

    def names(self, kind: Kind) -> dict[int, str]:
        """Return the names of the objects, or the places, that have one, by id."""
        return {id: str(name) for id, name in self.identities(kind, "name IS NOT NULL")}

    def guessed_labels(self, kind: Kind) -> dict[int, str]:
        """Return the guesses that are sure enough to show, such as "mug?", by id."""
        query = "SELECT identity, label FROM guesses WHERE kind = ? AND label IS NOT NULL"
        return {id: str(label) for id, label in self.execute(query, (kind.identity,))}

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

    def cues(self, hold: Interaction, feature: bytes, settings: Settings) -> Cues:
        """Return what the confidence of an interaction with this feature rests on."""
        return read_cues(self._database, hold.recording, hold.hand, hold, feature, settings)

    def saw_hands(self, recording: int) -> bool:
        """Return whether a hand is in view anywhere in the recording."""
        least_score = self.settings().hand_score
        observations = self.observations(recording)
        return any(hand.score >= least_score for observation in observations for hand in observation.hands)

    def thumbnails(self, recording: int, start_s: float, end_s: float) -> list[Thumbnail]:
        query = """SELECT time_s, hand, score, box, jpeg FROM thumbnails
                   WHERE recording = ? AND time_s >= ? AND time_s < ? ORDER BY time_s"""
        rows = self.execute(query, (recording, start_s, end_s))
        return [Thumbnail(time_s, hand, score, decode_box(box), jpeg) for time_s, hand, score, box, jpeg in rows]

    def _with_guesses(self, kind: Kind) -> Iterator[tuple[int, str | None, tuple[NameGuess, ...], str | None]]:
        guesses = dict(self.execute("SELECT identity, names FROM guesses WHERE kind = ?", (kind.identity,)))
        labels = self.guessed_labels(kind)
        for id, name in self.identities(kind):
            yield id, name, decode_guesses(guesses.get(id)), labels.get(id)

    def _by_recording(
        self, table: str, columns: str, order: str, id_range: tuple[float, float]
    ) -> defaultdict[int, list[Any]]:
        rows = defaultdict(list)
        query = f"SELECT recording, {columns} FROM {table} WHERE recording BETWEEN ? AND ? ORDER BY recording, {order}"
        for row in self.execute(query, id_range):
            rows[row[0]].append(row[1:])
        return rows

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
    """Give a consistent view of a memory, even while it is being written. Keep it short: it delays the writer."""
    with closing(connect(path)) as database, explained(path):
        database.execute("BEGIN")
        yield Reader(database)


def observations_of(path: Path, recording: int, until_s: float) -> Iterator[Observation]:
    """Yield a recording's observations up to a time. They are read a few at a time, so as not to hold up a writer."""
    for number in range(math.ceil(until_s / READ_AT_ONCE_S)):
        start_s = number * READ_AT_ONCE_S
        end_s = min(start_s + READ_AT_ONCE_S, until_s)
        with reading(path) as reader:
            observations = list(reader.observations(recording, start_s, end_s))
        yield from observations
