"""Writing a memory file. There is one writer at a time, and readers work beside it."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from firsthand.errors import MemoryFileError
from firsthand.memory.records import RecordedFile
from firsthand.perception.observation import Observation, Thumbnail
from firsthand.store.codec import decode_observation, encode_box, encode_file, encode_observation
from firsthand.store.connection import BUSY_WAIT_S, OTHER_WRITER, connect, explained
from firsthand.store.reader import Reader
from firsthand.store.schema import KINDS, Kind, migrate


class KnownRecording(NamedTuple):
    id: int
    fingerprints: list[str]
    finished: bool
    duration_s: float


class Writer(Reader):
    """Always inside a write transaction. Holding it is what keeps a second writer out, with no lock file."""

    def __init__(self, database: sqlite3.Connection, path: Path, wait_s: float) -> None:
        super().__init__(database)
        self._path, self.commits = path, 0
        database.execute("PRAGMA foreign_keys = ON")
        database.execute("PRAGMA secure_delete = ON")  # no picture may linger in a free page
        database.execute(f"PRAGMA busy_timeout = {wait_s * 1000:.0f}")
        self._version = self._begin()
        database.execute(f"PRAGMA busy_timeout = {BUSY_WAIT_S * 1000:.0f}")
        migrate(database)

    def commit(self) -> None:
        self.execute("COMMIT")
        self.commits += 1
        if self._begin() != self._version:  # a writer slipped in between the two statements
            raise MemoryFileError(f"{self._path}: {OTHER_WRITER}")

    def insert(self, table: str, row: Mapping[str, object]) -> None:
        self.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", list(row.values()))

    def set_meta(self, key: str, value: object) -> None:
        self.execute("REPLACE INTO meta VALUES (?, ?)", (key, json.dumps(value)))

    def recording_with(self, fingerprint: str) -> KnownRecording | None:
        query = """SELECT id, fingerprint, status, recordings.duration_s FROM recordings JOIN files ON recording = id
                   WHERE id = (SELECT recording FROM files WHERE fingerprint = ?) ORDER BY position"""
        rows = self.execute(query, (fingerprint,)).fetchall()
        if not rows:
            return None
        id, _, status, duration_s = rows[0]
        return KnownRecording(id, [row[1] for row in rows], status != "indexing", duration_s)

    def add_recording(self) -> int:
        return self.execute("INSERT INTO recordings VALUES (NULL, 0, 'indexing', NULL) RETURNING id").fetchone()[0]

    def set_files(self, recording: int, files: Iterable[RecordedFile]) -> None:
        rows = [(recording, position, *encode_file(file)) for position, file in enumerate(files)]
        self._database.executemany("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def set_path(self, fingerprint: str, path: str) -> None:
        self.execute("UPDATE files SET path = ? WHERE fingerprint = ?", (json.dumps(path), fingerprint))

    def add_tags(self, recording: int, tags: Iterable[str]) -> None:
        self._database.executemany("INSERT OR IGNORE INTO tags VALUES (?, ?)", [(recording, tag) for tag in tags])

    def set_progress(self, recording: int, duration_s: float, status: str = "indexing") -> None:
        query = "UPDATE recordings SET duration_s = ?, status = ? WHERE id = ?"
        self.execute(query, (duration_s, status, recording))

    def add_observations(self, recording: int, observations: Sequence[Observation]) -> list[Observation]:
        """Returns them as stored, so that a fold now and a rebuild later see the same values."""
        rows = [encode_observation(one) for one in observations]
        query = "INSERT INTO observations VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        self._database.executemany(query, [(recording, *row) for row in rows])
        return [decode_observation(row) for row in rows]

    def add_thumbnails(self, recording: int, thumbnails: Iterable[Thumbnail]) -> None:
        rows = [(recording, one.time_s, one.hand, one.score, encode_box(one.box), one.jpeg) for one in thumbnails]
        self._database.executemany("INSERT INTO thumbnails VALUES (?, ?, ?, ?, ?, ?)", rows)

    def forget_findings(self, recording: int | None = None) -> None:
        """Remove what the fold made of one recording, or of all. Observations and thumbnails stay."""
        for kind in KINDS.values():
            self.execute(f"DELETE FROM {kind.spans} WHERE recording = coalesce(?, recording)", (recording,))
            self.execute(f"DELETE FROM {kind.identities} WHERE id NOT IN (SELECT {kind.identity} FROM {kind.spans})")

    def forget_unused_looks(self) -> None:
        spans = " UNION ALL ".join(f"SELECT recording, start_s, feature FROM {kind.spans}" for kind in KINDS.values())
        self.execute(f"DELETE FROM looks WHERE (recording, start_s, feature) NOT IN ({spans})")

    def new_id(self, table: str) -> int:
        """Never the id of a row that a correction removed, since an undo brings that back."""
        (highest,) = self.execute(f"SELECT coalesce(max(id), 0) FROM {table}").fetchone()
        return max(highest, self.meta(f"reserved_{table}") or 0) + 1

    def new_identity(self, kind: Kind) -> int:
        """Objects and their clusters draw on one range of ids, and so do places and theirs."""
        (cluster,) = self.execute(f"SELECT coalesce(max(cluster), 0) FROM {kind.spans}").fetchone()
        return max(self.new_id(kind.identities), cluster + 1)

    def reserve(self, table: str, id: int) -> None:
        self.set_meta(f"reserved_{table}", max(id, self.meta(f"reserved_{table}") or 0))

    def release_ids(self) -> None:
        self.execute("DELETE FROM meta WHERE key GLOB 'reserved_*' AND key != 'reserved_actions'")

    def shrink(self) -> None:
        """Commit, and give the free pages back to the file system."""
        self.execute("COMMIT")
        self.execute("VACUUM")
        self._version = self._begin()

    def _begin(self) -> int:
        self.execute("BEGIN IMMEDIATE")
        return self.execute("PRAGMA data_version").fetchone()[0]


@contextmanager
def writing(path: Path, *, create: bool = False, wait_s: float = 0.5) -> Iterator[Writer]:
    """Whatever is not committed on leaving is dropped, and so is a new file that got nothing."""
    is_new = not path.exists()
    with closing(connect(path, for_writing=True, create=create)) as database, explained(path):
        writer = Writer(database, path, wait_s)
        if is_new := is_new and not writer.recordings():  # another writer may have come first
            writer.commit()  # so that the file opens after a kill, however early
        try:
            yield writer
        finally:
            database.close()
            if is_new and writer.commits == 1:
                path.unlink()
