"""Writing a memory file. There is one run at a time, which lets corrections in, and readers work beside it."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from firsthand.base.observation import Observation, Thumbnail
from firsthand.base.records import RecordedFile
from firsthand.base.spans import Interval, lies_within
from firsthand.store.codec import decode_observation, encode_box, encode_file, encode_observation, undamaged
from firsthand.store.confidence import rate_interactions
from firsthand.store.connection import BUSY_WAIT_S, connect, explained
from firsthand.store.coverage import note_unseen, note_unseen_again
from firsthand.store.forgotten import add_forgotten, erase_rows, read_forgotten
from firsthand.store.kinds import KINDS, Kind
from firsthand.store.lock import writer_lock
from firsthand.store.reader import Reader
from firsthand.store.schema import OF_NO_SPAN, migrate

Item = TypeVar("Item")

# A run lets a correction in at once, other than while it decides a whole recording again.
CORRECTION_WAIT_S = 10.0
RECORDING_TABLES = (
    "interactions",
    "visits",
    "actions",
    "claims",
    "checked_time",
    "sample",
    "gaps",
    "forgotten",
    "out_of_view",
    "live",
    "looks",
    "views",
    "thumbnails",
    "observations",
    "tags",
    "files",
)


class KnownRecording(NamedTuple):
    """A recording that holds a given file. It is `finished` unless its indexing was interrupted."""

    id: int
    fingerprints: list[str]
    finished: bool
    duration_s: float


class Writer(Reader):
    """Inside a write transaction, unless it is paused. Readers see its work at each commit.

    A correction may be made at any commit or pause. What was read before is out of date if `outside_changes` has risen.
    """

    def __init__(self, database: sqlite3.Connection, wait_s: float) -> None:
        super().__init__(database)
        self.commits = 0
        self.outside_changes = 0
        database.execute("PRAGMA foreign_keys = ON")
        database.execute("PRAGMA secure_delete = ON")  # no picture may linger in a free page
        database.execute("PRAGMA cache_spill = OFF")  # a spill would lock readers out until the commit
        database.execute(f"PRAGMA busy_timeout = {wait_s * 1000:.0f}")
        self._version = self._begin()
        database.execute(f"PRAGMA busy_timeout = {BUSY_WAIT_S * 1000:.0f}")

    def commit(self) -> None:
        """Save all changes so far, and begin the next transaction."""
        self.execute("COMMIT")
        self.commits += 1
        self.resume()

    def pause(self) -> bool:
        """Let corrections in until `resume`, unless there are changes to commit. Return whether a pause has begun."""
        if not self._database.in_transaction or self._database.total_changes != self._changes_saved:
            return False
        self.execute("COMMIT")
        return True

    def resume(self) -> None:
        """Begin a transaction if there is none. It waits for as long as a correction takes."""
        while not self._database.in_transaction:
            try:
                version = self._begin()
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
            else:
                self.outside_changes += version != self._version
                self._version = version

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Pause, if that is possible, for slow work that writes nothing."""
        has_paused = self.pause()
        try:
            yield
        finally:
            if has_paused:
                self.resume()

    def pausing_for(self, slow: Iterable[Item]) -> Iterator[Item]:
        """Yield the items, and pause while each is made."""
        items = iter(slow)
        while True:
            with self.paused():
                made = list(islice(items, 1))
            if not made:
                return
            yield made[0]

    def insert(self, table: str, row: Mapping[str, object]) -> None:
        columns = ", ".join(row)
        placeholders = ", ".join("?" * len(row))
        self.execute(f"INSERT INTO {table} ({columns}) VALUES ({placeholders})", list(row.values()))

    def set_meta(self, key: str, value: object) -> None:
        self.execute("REPLACE INTO meta VALUES (?, ?)", (key, json.dumps(value)))

    def delete_meta(self, key: str) -> None:
        self.execute("DELETE FROM meta WHERE key = ?", (key,))

    def recording_with(self, fingerprint: str) -> KnownRecording | None:
        """Return the recording that holds the file with this fingerprint, if any does."""
        query = """SELECT id, fingerprint, status, recordings.duration_s FROM recordings JOIN files ON recording = id
                   WHERE id = (SELECT recording FROM files WHERE fingerprint = ?) ORDER BY position"""
        rows = self.execute(query, (fingerprint,)).fetchall()
        if not rows:
            return None
        id, _, status, duration_s = rows[0]
        return KnownRecording(id, [row[1] for row in rows], status != "indexing", duration_s)

    def add_recording(self) -> int:
        recording = self.new_id("recordings")
        self.execute("INSERT INTO recordings VALUES (?, 0, 'indexing', NULL)", (recording,))
        return recording

    def set_files(self, recording: int, files: Iterable[RecordedFile]) -> None:
        rows = [(recording, position, *encode_file(file)) for position, file in enumerate(files)]
        self._database.executemany("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def set_path(self, fingerprint: str, path: str) -> None:
        self.execute("UPDATE files SET path = ? WHERE fingerprint = ?", (json.dumps(path), fingerprint))

    def add_tags(self, recording: int, tags: Iterable[str]) -> None:
        self._database.executemany("INSERT OR IGNORE INTO tags VALUES (?, ?)", [(recording, tag) for tag in tags])

    def set_tags(self, recording: int, tags: Iterable[str]) -> None:
        self.execute("DELETE FROM tags WHERE recording = ?", (recording,))
        self.add_tags(recording, tags)

    def set_start(self, recording: int, started_at: datetime | None) -> None:
        started = started_at.isoformat() if started_at else None
        self.execute("UPDATE recordings SET started = ? WHERE id = ?", (started, recording))

    def set_progress(self, recording: int, duration_s: float, status: str = "indexing") -> None:
        """Note how much of a recording is indexed. `status` is "indexing", "complete" or "partial"."""
        query = "UPDATE recordings SET duration_s = ?, status = ? WHERE id = ?"
        self.execute(query, (duration_s, status, recording))
        if status != "indexing":
            note_unseen(self._database, recording, duration_s, duration_s, self.settings())

    def add_observations(self, recording: int, observations: Sequence[Observation]) -> list[Observation]:
        """Store observations and return them as stored, so that a fold now and a rebuild later see the same.

        Those of a forgotten time are left out, and one that marks a gap is stored at its start.
        """
        forgotten = read_forgotten(self._database, recording)
        if forgotten and observations:
            marks = self._missing_gap_marks(recording, observations[-1].time_s, like=observations[0])
            kept = [observation for observation in observations if not lies_within(observation.time_s, forgotten)]
            observations = sorted([*kept, *marks], key=lambda observation: observation.time_s)
        return self._insert_observations(recording, observations)

    def add_last_gap_marks(self, recording: int, duration_s: float) -> list[Observation]:
        """Mark the forgotten times that begin after a recording's last sample, and return the marks."""
        like = next(self.observations(recording), None)
        marks = self._missing_gap_marks(recording, duration_s, like) if like else []
        return self._insert_observations(recording, marks)

    def keep_out(self, recording: int, forgotten: Iterable[Interval]) -> None:
        """Note times of a recording of which no observation or thumbnail may be stored from now on."""
        add_forgotten(self._database, recording, forgotten)

    def erase_time(self, recording: int, interval: Interval) -> None:
        """Make a time of a recording a gap for good, in all tables but those of spans, actions and corrections."""
        like = next(self.observations(recording), None)
        self.keep_out(recording, [interval])
        erase_rows(self._database, recording, interval)
        if like:
            (stored,) = self.recordings(only=recording)
            self._insert_observations(recording, self._missing_gap_marks(recording, stored.duration_s, like))
        self.note_unseen_again(recording)

    def _missing_gap_marks(self, recording: int, until_s: float, like: Observation) -> list[Observation]:
        query = """SELECT start_s FROM forgotten WHERE recording = ?1 AND start_s <= ?2 AND NOT EXISTS (
                       SELECT 1 FROM observations WHERE recording = ?1 AND time_s = start_s) ORDER BY start_s"""
        return [Observation.gap(start_s, like) for (start_s,) in self.execute(query, (recording, until_s))]

    def _insert_observations(self, recording: int, observations: Sequence[Observation]) -> list[Observation]:
        rows = [encode_observation(observation) for observation in observations]
        query = "INSERT INTO observations VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        self._database.executemany(query, [(recording, *row) for row in rows])
        if observations:
            note_unseen(self._database, recording, observations[0].time_s, None, self.settings())
        return [decode_observation(row) for row in rows]

    def add_thumbnails(self, recording: int, thumbnails: Iterable[Thumbnail]) -> None:
        """Store thumbnails, other than those of a forgotten time."""
        forgotten = read_forgotten(self._database, recording)
        rows = [
            (recording, thumbnail.time_s, thumbnail.hand, thumbnail.score, encode_box(thumbnail.box), thumbnail.jpeg)
            for thumbnail in thumbnails
            if not lies_within(thumbnail.time_s, forgotten)
        ]
        self._database.executemany("INSERT INTO thumbnails VALUES (?, ?, ?, ?, ?, ?)", rows)

    def reopen(self, recording: int, from_s: float) -> None:
        """Drop what was observed from `from_s` on, and mark the recording as unfinished there."""
        for table in ("observations", "thumbnails"):
            self.execute(f"DELETE FROM {table} WHERE recording = ? AND time_s >= ?", (recording, from_s))
        self.execute("DELETE FROM views WHERE recording = ?", (recording,))  # they are chosen from all of it
        self.set_progress(recording, from_s)
        self.note_unseen_again(recording)

    def note_unseen_again(self, recording: int) -> None:
        """Find a recording's gaps and times out of view in all its observations, with the present settings."""
        note_unseen_again(self._database, recording, self.settings())

    def rate_interactions(self, recording: int) -> None:
        """Work out the confidence of a recording's interactions from all the observations that it has now."""
        rate_interactions(self._database, recording, self.settings())

    def delete_recording(self, recording: int) -> None:
        """Delete the recording's rows from every table but the log of corrections."""
        for table in RECORDING_TABLES:
            self.execute(f"DELETE FROM {table} WHERE recording = ?", (recording,))
        self.execute("DELETE FROM looks WHERE start_s = ?", (OF_NO_SPAN,))
        for key in ("faults", "detections", "begun_after"):
            self.delete_meta(f"{key}_{recording}")
        self.execute("DELETE FROM recordings WHERE id = ?", (recording,))

    def forget_unused_vectors(self) -> None:
        """Drop the search vectors of spans that no longer exist."""
        spans = " UNION ALL ".join(f"SELECT recording, start_s, feature FROM {kind.spans}" for kind in KINDS.values())
        self.execute(f"DELETE FROM looks WHERE (recording, start_s, feature) NOT IN ({spans})")

    def new_id(self, table: str) -> int:
        """Return an id that no row of the table has ever had."""
        return self._next_number(f"reserved_{table}", table, "id")

    def last_id(self, table: str) -> int:
        """Return the highest id that `new_id` has given out, or 0."""
        return self.meta(f"reserved_{table}") or 0

    def new_cluster(self, kind: Kind) -> int:
        return self._next_number(f"reserved_{kind.identity}_clusters", kind.spans, "cluster")

    def shrink(self) -> None:
        """Commit, and give the free pages back to the file system."""
        self.execute("COMMIT")
        self.execute("PRAGMA cache_spill = ON")  # or the whole file would be held in memory
        self.execute("VACUUM")
        self.execute("PRAGMA cache_spill = OFF")
        self.resume()

    def _next_number(self, counter: str, table: str, column: str) -> int:
        (highest,) = self.execute(f"SELECT coalesce(max({column}), 0) FROM {table}").fetchone()
        with undamaged():
            number = max(highest, self.meta(counter) or 0) + 1
        self.set_meta(counter, number)
        return number

    def _begin(self) -> int:
        self.execute("BEGIN IMMEDIATE")
        self._changes_saved = self._database.total_changes
        return self.execute("PRAGMA data_version").fetchone()[0]


@contextmanager
def writing(path: Path, *, create: bool = False, wait_s: float = 0.5) -> Iterator[Writer]:
    """Open a memory for writing, waiting up to `wait_s` for a correction. It is refused during another such run.

    Whatever is not committed on leaving is dropped, and so is a new file that got nothing.
    """
    is_new = not path.exists()
    with closing(connect(path, for_writing=True, create=create)) as database, explained(path):
        writer = Writer(database, wait_s)
        with writer_lock(path):
            migrate(database)
            is_new = is_new and not writer.recordings()  # another writer may have come first
            if is_new:
                writer.commit()  # so that the file opens after a kill, however early
            try:
                yield writer
            finally:
                if is_new and writer.commits == 1:
                    database.close()
                    path.unlink()


@contextmanager
def correcting(path: Path) -> Iterator[Writer]:
    """Make one short change, also while a video is being indexed. It is committed on leaving without an error."""
    with closing(connect(path, for_writing=True)) as database, explained(path):
        writer = Writer(database, CORRECTION_WAIT_S)
        migrate(database)
        yield writer
        database.execute("COMMIT")
