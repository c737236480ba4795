"""The layout of a memory file. docs/reference/memory-file.md explains each column."""

import sqlite3

from firsthand.store import upgrade_2_to_3
from firsthand.store.kinds import KINDS

APPLICATION_ID = int.from_bytes(b"1HND")
OF_NO_SPAN = -1.0  # the `start_s` of a row of `looks` that holds the mean views of the whole memory

_FORMAT_1 = (
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """CREATE TABLE recordings (
        id INTEGER PRIMARY KEY,
        duration_s REAL NOT NULL,
        status TEXT NOT NULL CHECK (status IN ('indexing', 'complete', 'partial')))""",
    """CREATE TABLE files (
        recording INTEGER NOT NULL REFERENCES recordings,
        position INTEGER NOT NULL,
        path TEXT NOT NULL,
        fingerprint TEXT NOT NULL UNIQUE,
        duration_s REAL NOT NULL,
        PRIMARY KEY (recording, position))""",
    """CREATE TABLE observations (
        recording INTEGER NOT NULL REFERENCES recordings,
        time_s REAL NOT NULL,
        hands BLOB NOT NULL,
        candidates BLOB NOT NULL,
        features BLOB NOT NULL,
        scene BLOB NOT NULL,
        class_token BLOB NOT NULL,
        motion BLOB,
        PRIMARY KEY (recording, time_s))""",
    """CREATE TABLE thumbnails (
        recording INTEGER NOT NULL REFERENCES recordings,
        time_s REAL NOT NULL,
        hand TEXT,
        score REAL NOT NULL,
        box BLOB NOT NULL,
        jpeg BLOB NOT NULL)""",
    "CREATE INDEX thumbnails_by_time ON thumbnails (recording, time_s)",
    "CREATE TABLE objects (id INTEGER PRIMARY KEY, name TEXT)",
    "CREATE TABLE places (id INTEGER PRIMARY KEY, name TEXT)",
    """CREATE TABLE interactions (
        id INTEGER PRIMARY KEY,
        recording INTEGER NOT NULL REFERENCES recordings,
        start_s REAL NOT NULL,
        end_s REAL NOT NULL CHECK (end_s > start_s),
        hand TEXT NOT NULL CHECK (hand IN ('left', 'right')),
        object INTEGER NOT NULL REFERENCES objects,
        feature BLOB NOT NULL,
        boxes BLOB NOT NULL)""",
    "CREATE INDEX interactions_by_time ON interactions (recording, start_s)",
    "CREATE INDEX interactions_by_object ON interactions (object)",
    """CREATE TABLE visits (
        id INTEGER PRIMARY KEY,
        recording INTEGER NOT NULL REFERENCES recordings,
        start_s REAL NOT NULL,
        end_s REAL NOT NULL CHECK (end_s > start_s),
        place INTEGER NOT NULL REFERENCES places,
        feature BLOB NOT NULL)""",
    "CREATE INDEX visits_by_time ON visits (recording, start_s)",
    "CREATE INDEX visits_by_place ON visits (place)",
)
_FORMAT_2 = (
    "ALTER TABLE files ADD COLUMN fps REAL",
    "ALTER TABLE files ADD COLUMN width INTEGER",
    "ALTER TABLE files ADD COLUMN height INTEGER",
    "ALTER TABLE files ADD COLUMN started TEXT",
    "ALTER TABLE files ADD COLUMN rotate INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE files ADD COLUMN mirror INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE interactions ADD COLUMN room BLOB NOT NULL DEFAULT x''",
    "ALTER TABLE recordings ADD COLUMN started TEXT",
    *(
        statement
        for kind in KINDS.values()
        for statement in (
            f"ALTER TABLE {kind.spans} ADD COLUMN cluster INTEGER",
            f"UPDATE {kind.spans} SET cluster = {kind.identity}",
            f"CREATE INDEX {kind.spans}_by_cluster ON {kind.spans} (cluster)",
            f"ALTER TABLE {kind.identities} ADD COLUMN key TEXT",
            f"CREATE INDEX {kind.identities}_by_key ON {kind.identities} (key)",
        )
    ),
    # Questions are answered from these alone, without reading the rows and their boxes.
    "DROP INDEX interactions_by_time",
    "CREATE INDEX interactions_by_time ON interactions (recording, start_s, end_s, hand, object)",
    "DROP INDEX interactions_by_object",
    "CREATE INDEX interactions_by_object ON interactions (object, recording, start_s, end_s, hand)",
    "CREATE INDEX interactions_by_length ON interactions (end_s - start_s)",
    "DROP INDEX visits_by_time",
    "CREATE INDEX visits_by_time ON visits (recording, start_s, end_s, place)",
    "DROP INDEX visits_by_place",
    "CREATE INDEX visits_by_place ON visits (place, recording, start_s, end_s)",
    "CREATE TABLE tags (recording INTEGER NOT NULL REFERENCES recordings, tag TEXT NOT NULL, UNIQUE (recording, tag))",
    "CREATE TABLE corrections (id INTEGER PRIMARY KEY, summary TEXT NOT NULL, steps TEXT NOT NULL, undo TEXT NOT NULL)",
    """CREATE TABLE actions (
        id INTEGER PRIMARY KEY,
        recording INTEGER NOT NULL REFERENCES recordings,
        start_s REAL NOT NULL,
        end_s REAL NOT NULL CHECK (end_s > start_s),
        label TEXT NOT NULL,
        predicted INTEGER NOT NULL)""",
    "CREATE INDEX actions_by_time ON actions (recording, end_s)",
    "CREATE TABLE live (recording INTEGER PRIMARY KEY REFERENCES recordings, state TEXT NOT NULL, jpeg BLOB NOT NULL)",
    """CREATE TABLE looks (
        model TEXT NOT NULL,
        recording INTEGER NOT NULL REFERENCES recordings,
        start_s REAL NOT NULL,
        feature BLOB NOT NULL,
        vectors BLOB NOT NULL,
        UNIQUE (model, recording, start_s, feature))""",
)


def _to_format_1(database: sqlite3.Connection) -> None:
    for statement in _FORMAT_1:
        database.execute(statement)


def _to_format_2(database: sqlite3.Connection) -> None:
    for statement in _FORMAT_2:
        database.execute(statement)


# A new file takes the same steps as an old one, so the two cannot differ. Never change a released step.
MIGRATIONS = (_to_format_1, _to_format_2, upgrade_2_to_3.upgrade)
FORMAT_VERSION = len(MIGRATIONS)


def migrate(database: sqlite3.Connection) -> None:
    """Bring a blank or older file up to date, inside the caller's transaction."""
    (version,) = database.execute("PRAGMA user_version").fetchone()
    for number, upgrade in enumerate(MIGRATIONS[version:], start=version + 1):
        upgrade(database)
        database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        database.execute(f"PRAGMA user_version = {number}")
