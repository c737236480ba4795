"""The upgrade from format 2 to format 3.

Format 3 says which grasps and releases were seen and how sure each interaction is, lists the gaps of a recording and
each hand's time out of view, and never gives an id out twice.
Format 2 kept each correction as steps to take again after a rebuild, beside the rows as they were. Format 3 keeps
only the changes, since a rebuild now leaves what a user made in place.
"""

import json
import sqlite3
from contextlib import suppress
from dataclasses import replace
from typing import Any

from firsthand.base.records import Action
from firsthand.fold.confidence import confidence_of
from firsthand.fold.settings import Settings
from firsthand.store.changes import (
    ActionAdded,
    ActionRemoved,
    Change,
    Regrouped,
    Renamed,
    SpanAdded,
    SpanRemoved,
    decode_changes,
    encode_changes,
)
from firsthand.store.codec import undamaged
from firsthand.store.confidence import rate_interactions, read_cues
from firsthand.store.coverage import note_unseen_again, seen_edges
from firsthand.store.kinds import KINDS, OBJECTS, Kind
from firsthand.store.stored_span import StoredSpan

OLDER_FOLD = "older_fold"  # a key in `meta`: some spans were found by the rules of an earlier version
_CHANGED_DEFAULTS = {
    "object_similarity": (0.55, 0.6),
    "room_similarity": (0.78, 0.81),
}
_NEW_LAYOUT = (
    "ALTER TABLE interactions ADD COLUMN start_seen INTEGER NOT NULL DEFAULT 1",
    "ALTER TABLE interactions ADD COLUMN end_seen INTEGER NOT NULL DEFAULT 1",
    "ALTER TABLE interactions ADD COLUMN confidence REAL NOT NULL DEFAULT 0.5",
    "ALTER TABLE interactions ADD COLUMN checked INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE visits ADD COLUMN checked INTEGER NOT NULL DEFAULT 0",
    """CREATE TABLE checked_time (
        id INTEGER PRIMARY KEY,
        recording INTEGER NOT NULL REFERENCES recordings,
        start_s REAL NOT NULL,
        end_s REAL NOT NULL CHECK (end_s > start_s),
        track TEXT NOT NULL CHECK (track IN ('left', 'right', 'place', 'action')),
        coder TEXT)""",
    "CREATE INDEX checked_time_by_time ON checked_time (recording, start_s)",
    """CREATE TABLE sample (
        position INTEGER NOT NULL,
        recording INTEGER NOT NULL REFERENCES recordings,
        start_s REAL NOT NULL,
        end_s REAL NOT NULL,
        sums TEXT NOT NULL)""",
    "DROP INDEX visits_by_time",
    "CREATE INDEX visits_by_time ON visits (recording, start_s, end_s, place, checked)",
    "DROP INDEX interactions_by_time",
    "DROP INDEX interactions_by_object",
    """CREATE TABLE gaps (
        recording INTEGER NOT NULL REFERENCES recordings,
        start_s REAL NOT NULL,
        end_s REAL NOT NULL,
        PRIMARY KEY (recording, start_s))""",
    """CREATE TABLE out_of_view (
        recording INTEGER NOT NULL REFERENCES recordings,
        hand TEXT NOT NULL CHECK (hand IN ('left', 'right')),
        start_s REAL NOT NULL,
        end_s REAL NOT NULL,
        PRIMARY KEY (recording, hand, start_s)) WITHOUT ROWID""",
    """CREATE TABLE claims (
        recording INTEGER NOT NULL REFERENCES recordings,
        kind TEXT NOT NULL,
        track TEXT NOT NULL,
        start_s REAL NOT NULL,
        end_s REAL NOT NULL CHECK (end_s > start_s),
        identity INTEGER NOT NULL,
        cluster INTEGER NOT NULL)""",
    "CREATE INDEX claims_by_recording ON claims (recording)",
    """CREATE TABLE forgotten (
        recording INTEGER NOT NULL REFERENCES recordings,
        start_s REAL NOT NULL,
        end_s REAL NOT NULL CHECK (end_s > start_s),
        PRIMARY KEY (recording, start_s))""",
)
_AFTER_CONVERSION = (
    """CREATE INDEX interactions_by_time
       ON interactions (recording, start_s, end_s, hand, object, start_seen, end_seen, confidence, checked)""",
    """CREATE INDEX interactions_by_object
       ON interactions (object, recording, start_s, end_s, hand, start_seen, end_seen, confidence, checked)""",
    "ALTER TABLE corrections DROP COLUMN steps",
    "DROP INDEX objects_by_key",
    "ALTER TABLE objects DROP COLUMN key",
    "DROP INDEX places_by_key",
    "ALTER TABLE places DROP COLUMN key",
)
_NAMING_LAYOUT = (
    """CREATE TABLE views (
        recording INTEGER NOT NULL REFERENCES recordings,
        time_s REAL NOT NULL,
        box BLOB NOT NULL,
        vector BLOB NOT NULL,
        PRIMARY KEY (recording, time_s, box))""",
    """CREATE TABLE guesses (
        kind TEXT NOT NULL,
        identity INTEGER NOT NULL,
        label TEXT,
        names TEXT NOT NULL,
        listed_names TEXT NOT NULL,
        log_total REAL NOT NULL,
        vector BLOB NOT NULL,
        PRIMARY KEY (kind, identity))""",
    "CREATE TABLE study_names (kind TEXT NOT NULL, name TEXT NOT NULL, vector BLOB NOT NULL)",
    # Whatever changes the spans of an object or a place drops its guesses, so none outlasts what it was made from.
    *(
        f"""CREATE TRIGGER {kind.spans}_{event.lower()}_drops_guesses AFTER {event} ON {kind.spans} BEGIN
            DELETE FROM guesses WHERE kind = '{kind.identity}' AND identity IN ({owners.format(kind.identity)}); END"""
        for kind in KINDS.values()
        for event, owners in (("INSERT", "new.{0}"), ("UPDATE", "old.{0}, new.{0}"), ("DELETE", "old.{0}"))
    ),
)
_KIND_OF_TABLE = {table: kind for kind in KINDS.values() for table in (kind.spans, kind.identities)}


def upgrade(database: sqlite3.Connection) -> None:
    for statement in _NEW_LAYOUT:
        database.execute(statement)
    with undamaged():
        _update_settings(database)
        settings = Settings().changed(**_meta(database, "settings") or {})
        _reserve_ids(database)
    _note_what_was_seen(database, settings)
    _convert_steps(database)
    _convert_undo_entries(database, settings)
    _trust_drawn_interactions(database)
    _check_drawn_spans(database)
    for statement in (*_AFTER_CONVERSION, *_NAMING_LAYOUT):
        database.execute(statement)


def _meta(database: sqlite3.Connection, key: str) -> Any:
    row = database.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return json.loads(row[0]) if row else None


def _update_settings(database: sqlite3.Connection) -> None:
    """Give later video today's defaults wherever the memory had those of its day. Its spans stay as they are."""
    settings = _meta(database, "settings")
    if not settings:
        return
    is_papers_method = not settings.get("end_when_last_held", True)
    settings["hindsight"] = not is_papers_method
    if not is_papers_method:
        for name, (old_default, new_default) in _CHANGED_DEFAULTS.items():
            if settings.get(name, old_default) == old_default:
                settings[name] = new_default
    database.execute("REPLACE INTO meta VALUES ('settings', ?)", (json.dumps(settings),))
    database.execute("REPLACE INTO meta VALUES (?, 'true')", (OLDER_FOLD,))


def _reserve(database: sqlite3.Connection, counter: str, number: int) -> None:
    if number := max(number, _meta(database, counter) or 0):
        database.execute("REPLACE INTO meta VALUES (?, ?)", (counter, str(number)))


def _reserve_ids(database: sqlite3.Connection) -> None:
    for table in ("recordings", "corrections", "actions", *_KIND_OF_TABLE):
        (highest,) = database.execute(f"SELECT coalesce(max(id), 0) FROM {table}").fetchone()
        _reserve(database, f"reserved_{table}", highest)
    for kind in KINDS.values():  # in format 2, clusters took their ids from the range of the objects or places
        (highest,) = database.execute(f"SELECT coalesce(max(cluster), 0) FROM {kind.spans}").fetchone()
        highest = max(highest, _meta(database, f"reserved_{kind.identities}") or 0)
        _reserve(database, f"reserved_{kind.identity}_clusters", highest)


def _note_what_was_seen(database: sqlite3.Connection, settings: Settings) -> None:
    for (recording,) in database.execute("SELECT id FROM recordings").fetchall():
        with suppress(sqlite3.DataError):  # a damaged observation must not keep the memory from opening
            note_unseen_again(database, recording, settings)
        rate_interactions(database, recording, settings)
    rows = database.execute("SELECT id, recording, hand, start_s, end_s FROM interactions").fetchall()
    for id, recording, hand, start_s, end_s in rows:
        edges = seen_edges(database, recording, hand, start_s, end_s, settings)
        if not all(edges):
            database.execute("UPDATE interactions SET start_seen = ?, end_seen = ? WHERE id = ?", (*edges, id))


def _convert_steps(database: sqlite3.Connection) -> None:
    """Turn into claims the steps whose spans the present settings do not find. All others show in the rows."""
    claims: dict[tuple[Any, ...], str | None] = {}  # (recording, kind, track, start_s, end_s): the owner's key
    for (steps,) in database.execute("SELECT steps FROM corrections ORDER BY id").fetchall():
        with suppress(sqlite3.DataError), undamaged():
            for step in json.loads(steps):
                _apply_step(step, claims)

    clusters: dict[tuple[Kind, int], int] = {}
    for (recording, kind_name, track, start_s, end_s), key in claims.items():
        kind = KINDS[kind_name]
        query = f"SELECT 1 FROM {kind.spans} WHERE recording = ? AND {kind.track} = ? AND end_s > ? AND start_s < ?"
        if database.execute(query, (recording, track, start_s, end_s)).fetchone():
            continue
        (identity,) = database.execute(
            f"SELECT coalesce(min(id), 0) FROM {kind.identities} WHERE key = ?", (key,)
        ).fetchone()
        if (kind, identity) not in clusters:
            counter = f"reserved_{kind.identity}_clusters"
            clusters[kind, identity] = (_meta(database, counter) or 0) + 1
            _reserve(database, counter, clusters[kind, identity])
        row = recording, kind_name, track, start_s, end_s, identity, clusters[kind, identity]
        database.execute(
            "INSERT OR IGNORE INTO claims SELECT id, ?2, ?3, ?4, ?5, ?6, ?7 FROM recordings WHERE id = ?1", row
        )


def _apply_step(step: dict[str, Any], claims: dict[tuple[Any, ...], str | None]) -> None:
    kind_name = KINDS[step["kind"]].identity
    times = [
        (int(recording), kind_name, str(track), float(start_s), float(end_s))
        for recording, track, start_s, end_s, _ in step["spans"]
    ]
    if step["do"] in ("claim", "move"):
        claims.update(dict.fromkeys(times, str(step["key"])))
    elif step["do"] == "erase":
        claims[times[0]] = None
    elif step["do"] == "merge":
        merged = [time for time, key in claims.items() if key == step["text"] and time[1] == kind_name]
        claims.update(dict.fromkeys(merged, str(step["key"])))


def _convert_undo_entries(database: sqlite3.Connection, settings: Settings) -> None:
    """A damaged entry is left as it is, so that the memory opens and only its undo is refused."""
    converter = _EntryConverter(database, settings)
    for id, undo in database.execute("SELECT id, undo FROM corrections ORDER BY id DESC").fetchall():
        with suppress(sqlite3.DataError), undamaged():
            entries = reversed(json.loads(undo))
            changes = [converter.convert(table, row_id, dict(before)) for table, row_id, before in entries]
            # Each span of a merge had an entry of its own, and they all become the same change.
            kept = [change for change in dict.fromkeys(changes) if change][::-1]
            database.execute("UPDATE corrections SET undo = ? WHERE id = ?", (encode_changes(kept), id))
            erased = [change.span for change in kept if isinstance(change, SpanRemoved)]
            query = "DELETE FROM claims WHERE recording = ? AND track = ? AND end_s > ? AND start_s < ?"
            database.executemany(query, [(span.recording, span.track, span.start_s, span.end_s) for span in erased])


def _trust_drawn_interactions(database: sqlite3.Connection) -> None:
    """Give confidence 1 to the interactions that a user drew or changed, and to those that an undo brings back."""
    drawn: set[int] = set()
    for id, undo in database.execute("SELECT id, undo FROM corrections ORDER BY id").fetchall():
        with suppress(sqlite3.DataError):
            changes = decode_changes(undo)
            for position, change in enumerate(changes):
                if isinstance(change, SpanAdded) and change.kind == OBJECTS.identity:
                    drawn.add(change.id)
                elif isinstance(change, SpanRemoved) and change.span.id in drawn:
                    changes[position] = SpanRemoved(replace(change.span, confidence=1.0))
            database.execute("UPDATE corrections SET undo = ? WHERE id = ?", (encode_changes(changes), id))
    database.executemany("UPDATE interactions SET confidence = 1 WHERE id = ?", [(id,) for id in drawn])


def _check_drawn_spans(database: sqlite3.Connection) -> None:
    """Check the spans that a user drew or changed, and those that an undo brings back."""
    drawn: set[tuple[str, int]] = set()
    for id, summary, undo in database.execute("SELECT id, summary, undo FROM corrections ORDER BY id").fetchall():
        with suppress(sqlite3.DataError):
            changes = decode_changes(undo)
            for position, change in enumerate(changes):
                if isinstance(change, SpanRemoved) and (change.span.kind.identity, change.span.id) in drawn:
                    changes[position] = SpanRemoved(replace(change.span, checked=True))
            added: list[tuple[str, int]] = [
                (change.kind, change.id) for change in changes if isinstance(change, SpanAdded)
            ]
            # What is left of the neighbours that had to make room comes first, and nobody looked at that.
            drawn.update(added if str(summary).startswith("Cut") else added[-1:])
            database.execute("UPDATE corrections SET undo = ? WHERE id = ?", (encode_changes(changes), id))
    for kind_name, id in drawn:
        database.execute(f"UPDATE {KINDS[kind_name].spans} SET checked = 1 WHERE id = ?", (id,))


class _EntryConverter:
    """Turns entries of (table, id, columns as they were) into changes. Give it the latest entry first."""

    def __init__(self, database: sqlite3.Connection, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        self._homes: dict[tuple[Kind, int], tuple[int, int]] = {}  # a span's identity and cluster, at that time
        self._names: dict[tuple[Kind, int], str | None] = {}

    def convert(self, table: str, id: int, before: dict[str, Any]) -> Change | None:
        if table == "actions":
            if "id" not in before:
                return ActionAdded(id, before["recording"])
            before["predicted"] = bool(before["predicted"])
            return ActionRemoved(Action(**before))

        kind = _KIND_OF_TABLE[table]
        if table == kind.identities:
            return self._renamed(kind, id, before)
        if "id" in before:
            self._homes[kind, id] = before[kind.identity], before["cluster"]
            return SpanRemoved(self._span(kind, before))

        home = self._home(kind, id)
        if home is None:  # its recording was forgotten
            return None
        identity, cluster = home
        if "recording" in before:
            return SpanAdded(kind.identity, id, before["recording"], identity)
        old_home = before[kind.identity], before.get("cluster", cluster)
        self._homes[kind, id] = old_home
        return Regrouped(kind.identity, identity, cluster, *old_home)

    def _renamed(self, kind: Kind, identity: int, before: dict[str, Any]) -> Renamed:
        """An entry that only gave a key becomes a rename to the same name, which marks the thing as a user's."""
        if "name" in before:
            self._names[kind, identity] = before["name"]
        elif (kind, identity) not in self._names:
            query = f"SELECT min(name) FROM {kind.identities} WHERE id = ?"
            (self._names[kind, identity],) = self._database.execute(query, (identity,)).fetchone()
        return Renamed(kind.identity, identity, self._names[kind, identity])

    def _home(self, kind: Kind, id: int) -> tuple[int, int] | None:
        query = f"SELECT {kind.identity}, cluster FROM {kind.spans} WHERE id = ?"
        return self._homes.get((kind, id)) or self._database.execute(query, (id,)).fetchone()

    def _span(self, kind: Kind, row: dict[str, Any]) -> StoredSpan:
        times = row["start_s"], row["end_s"]
        home = row[kind.identity], row["cluster"]
        feature = bytes.fromhex(row["feature"])
        if kind is not OBJECTS:
            return StoredSpan(row["id"], row["recording"], "place", *times, *home, feature)
        blobs = bytes.fromhex(row["room"]), bytes.fromhex(row["boxes"])
        edges = seen_edges(self._database, row["recording"], row["hand"], *times, self._settings)
        span = StoredSpan(row["id"], row["recording"], row["hand"], *times, *home, feature, *blobs, *edges)
        if not feature:  # only one that a user drew has none
            return span
        cues = read_cues(self._database, span.recording, row["hand"], span, feature, self._settings)
        return replace(span, confidence=confidence_of(cues))
