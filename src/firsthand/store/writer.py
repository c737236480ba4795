"""Writing a memory file. There is one writer at a time, and readers work beside it."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from firsthand.errors import MemoryFileError
from firsthand.memory.fold import Finding, Knowledge
from firsthand.memory.gallery import Gallery
from firsthand.memory.records import Interaction
from firsthand.perception.observation import Observation, Thumbnail, feature_from
from firsthand.store.codec import decode_observation, encode_box, encode_boxes, encode_observation
from firsthand.store.connection import BUSY_WAIT_S, OTHER_WRITER, connect, explained, is_blank
from firsthand.store.reader import Reader
from firsthand.store.schema import APPLICATION_ID, FORMAT_VERSION, TABLES


class KnownRecording(NamedTuple):
    id: int
    fingerprints: list[str]
    finished: bool
    duration_s: float


class Writer(Reader):
    """Always inside a write transaction. Holding it is what keeps a second writer out, with no lock file."""

    def __init__(self, database: sqlite3.Connection, path: Path) -> None:
        super().__init__(database)
        self._path = path
        database.execute("PRAGMA foreign_keys = ON")
        database.execute("PRAGMA busy_timeout = 500")
        self._version = self._begin()
        database.execute(f"PRAGMA busy_timeout = {BUSY_WAIT_S * 1000:.0f}")
        if is_blank(database):
            database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            for statement in TABLES:
                database.execute(statement)

    def commit(self) -> None:
        self._database.execute("COMMIT")
        if self._begin() != self._version:  # a writer slipped in between the two statements
            raise MemoryFileError(f"{self._path}: {OTHER_WRITER}")

    def set_meta(self, key: str, value: object) -> None:
        self._database.execute("REPLACE INTO meta VALUES (?, ?)", (key, json.dumps(value)))

    def recording_with(self, fingerprint: str) -> KnownRecording | None:
        query = """SELECT id, fingerprint, status, recordings.duration_s FROM recordings JOIN files ON recording = id
                   WHERE id = (SELECT recording FROM files WHERE fingerprint = ?) ORDER BY position"""
        rows = self._database.execute(query, (fingerprint,)).fetchall()
        if not rows:
            return None
        id, _, status, duration_s = rows[0]
        return KnownRecording(id, [row[1] for row in rows], status != "indexing", duration_s)

    def add_recording(self) -> int:
        return self._database.execute("INSERT INTO recordings VALUES (NULL, 0, 'indexing') RETURNING id").fetchone()[0]

    def set_files(self, recording: int, files: Iterable[tuple[Path, str, float]]) -> None:
        """`files` are (path, fingerprint, seconds). A path is stored as JSON, since it need not be UTF-8."""
        rows = [(recording, index, json.dumps(str(path)), *rest) for index, (path, *rest) in enumerate(files)]
        self._database.executemany("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", rows)

    def set_progress(self, recording: int, duration_s: float, status: str = "indexing") -> None:
        query = "UPDATE recordings SET duration_s = ?, status = ? WHERE id = ?"
        self._database.execute(query, (duration_s, status, recording))

    def add_observations(self, recording: int, observations: Sequence[Observation]) -> list[Observation]:
        """Returns them as stored, so that a fold now and a rebuild later see the same values."""
        rows = [encode_observation(one) for one in observations]
        query = "INSERT INTO observations VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        self._database.executemany(query, [(recording, *row) for row in rows])
        return [decode_observation(row) for row in rows]

    def add_thumbnails(self, recording: int, thumbnails: Iterable[Thumbnail]) -> None:
        rows = [(recording, one.time_s, one.hand, one.score, encode_box(one.box), one.jpeg) for one in thumbnails]
        self._database.executemany("INSERT INTO thumbnails VALUES (?, ?, ?, ?, ?, ?)", rows)

    def add_findings(self, findings: Iterable[Finding]) -> None:
        execute = self._database.execute
        for one, feature in findings:
            span = one.id, one.recording, one.start_s, one.end_s
            if isinstance(one, Interaction):
                execute("INSERT OR IGNORE INTO objects (id) VALUES (?)", (one.object,))
                row = (*span, one.hand, one.object, feature, encode_boxes(one.boxes))
                execute("INSERT INTO interactions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
            else:
                execute("INSERT OR IGNORE INTO places (id) VALUES (?)", (one.place,))
                execute("INSERT INTO visits VALUES (?, ?, ?, ?, ?, ?)", (*span, one.place, feature))

    def forget_findings(self, recording: int | None = None) -> None:
        """Remove what the fold made of one recording, or of all. Observations and thumbnails stay."""
        for spans, identities, column in (("interactions", "objects", "object"), ("visits", "places", "place")):
            self._database.execute(f"DELETE FROM {spans} WHERE recording = coalesce(?, recording)", (recording,))
            self._database.execute(f"DELETE FROM {identities} WHERE id NOT IN (SELECT {column} FROM {spans})")

    def knowledge(self) -> Knowledge:
        def gallery(table: str, column: str) -> Gallery:
            rows = self._database.execute(f"SELECT {column}, feature FROM {table} ORDER BY id")
            return Gallery((identity, feature_from(feature)) for identity, feature in rows)

        def last_id(table: str) -> int:
            return self._database.execute(f"SELECT coalesce(max(id), 0) FROM {table}").fetchone()[0]

        return Knowledge(
            gallery("interactions", "object"), gallery("visits", "place"), last_id("interactions"), last_id("visits")
        )

    def _begin(self) -> int:
        self._database.execute("BEGIN IMMEDIATE")
        return self._database.execute("PRAGMA data_version").fetchone()[0]


@contextmanager
def writing(path: Path, *, create: bool = False) -> Iterator[Writer]:
    """Whatever is not committed on leaving is dropped, and so is a new file that got nothing."""
    is_new = not path.exists()
    with closing(connect(path, create=create)) as database, explained(path):
        writer = Writer(database, path)
        try:
            yield writer
        finally:
            database.close()
            if is_new and not path.stat().st_size:
                path.unlink()
