"""The layout of a memory file. docs/file-format.md explains each column."""

APPLICATION_ID = int.from_bytes(b"1HND")
FORMAT_VERSION = 1

TABLES = (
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
