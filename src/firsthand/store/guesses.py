"""The tables behind guessed names: `views`, `guesses` and `study_names`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from firsthand.base.geometry import Box
from firsthand.base.records import NameGuess
from firsthand.base.spans import Interval
from firsthand.store.codec import decode_guesses, encode_boxes, encode_guesses
from firsthand.store.kinds import OBJECTS, Kind
from firsthand.store.reader import Reader
from firsthand.store.writer import Writer


class Viewpoint(NamedTuple):
    """A moment at which to look at an object, in its box, or at a place, which has none."""

    recording: int
    time_s: float
    box: Box | None


class Appearance(NamedTuple):
    """What the views of one object or place say, before any user's name is taken into account."""

    vector: bytes  # the mean of the views; empty if there is none
    log_total: float  # of the weights of all the everyday names, with which other words compete
    listed: tuple[NameGuess, ...]  # from the everyday names, or from the study's


def save_views(writer: Writer, kind: Kind, identity: int, vectors: Mapping[Viewpoint, bytes]) -> None:
    """Keep new views of an object or a place, other than those of a time that has been forgotten meanwhile."""
    query = """REPLACE INTO views SELECT ?1, ?2, ?3, ?4 WHERE EXISTS
               (SELECT 1 FROM {spans} WHERE {identity} = ?5 AND recording = ?1 AND start_s <= ?2 AND end_s > ?2)"""
    query = query.format(spans=kind.spans, identity=kind.identity)
    for (recording, time_s, box), vector in vectors.items():
        timed_box = encode_boxes([(time_s, *box)] if box else [])
        writer.execute(query, (recording, time_s, timed_box, vector, identity))
    writer.execute("DELETE FROM guesses WHERE kind = ? AND identity = ?", (kind.identity, identity))


def delete_views(writer: Writer, kind: Kind, span: int, during: Interval) -> None:
    """Delete those views of an interaction or a visit that lie in a time."""
    query = f"""DELETE FROM views WHERE time_s >= ? AND time_s < ? AND rowid IN
                (SELECT views.rowid FROM {kind.spans} span JOIN views ON {_shows(kind)} WHERE span.id = ?)"""
    writer.execute(query, (*during, span))


def has_views(reader: Reader) -> bool:
    return reader.execute("SELECT 1 FROM views").fetchone() is not None


def view_vectors(reader: Reader, kind: Kind, identity: int) -> list[bytes]:
    """Return the vectors of the views that lie in the spans of an object or a place."""
    query = f"""SELECT vector FROM views WHERE rowid IN
                (SELECT views.rowid FROM {kind.spans} span JOIN views ON {_shows(kind)} WHERE {kind.identity} = ?)
                ORDER BY recording, time_s, box"""
    return [vector for (vector,) in reader.execute(query, (identity,))]


def unviewed(reader: Reader, kind: Kind, identity: int | None = None) -> list[tuple[int, int]]:
    """Return each (recording, identity) in which an object or a place, or the given one, has spans but no view."""
    where = "1" if identity is None else f"{kind.identity} = {identity:d}"
    query = f"""SELECT recording, {kind.identity} FROM {kind.spans} span WHERE {where} GROUP BY 1, 2
                HAVING NOT max(EXISTS (SELECT 1 FROM views WHERE {_shows(kind)})) ORDER BY 1, 2"""
    return reader.execute(query).fetchall()


def unfinished_recordings(reader: Reader) -> set[int]:
    return {id for (id,) in reader.execute("SELECT id FROM recordings WHERE status = 'indexing'")}


def longest_spans(reader: Reader, kind: Kind, identity: int, recording: int, most: int) -> list[int]:
    """Return the ids of the `most` longest spans that an object or a place has in one recording."""
    query = f"""SELECT id FROM {kind.spans} WHERE {kind.identity} = ? AND recording = ?
                ORDER BY start_s - end_s, start_s, id LIMIT ?"""
    return [id for (id,) in reader.execute(query, (identity, recording, most))]


def read_appearances(reader: Reader, kind: Kind) -> dict[int, Appearance]:
    """Return the appearances by id. An object or a place whose spans have changed has none until it is saved again."""
    query = "SELECT identity, vector, log_total, listed_names FROM guesses WHERE kind = ? ORDER BY identity"
    rows = reader.execute(query, (kind.identity,))
    return {id: Appearance(vector, log_total, decode_guesses(listed)) for id, vector, log_total, listed in rows}


def save_appearance(writer: Writer, kind: Kind, identity: int, appearance: Appearance) -> None:
    values = (kind.identity, identity, encode_guesses(appearance.listed), appearance.log_total, appearance.vector)
    writer.execute("REPLACE INTO guesses VALUES (?, ?, NULL, '[]', ?, ?, ?)", values)


def save_guesses(writer: Writer, kind: Kind, identity: int, guesses: Sequence[NameGuess], label: str | None) -> None:
    query = """UPDATE guesses SET names = ?1, label = ?2
               WHERE kind = ?3 AND identity = ?4 AND (names, label) IS NOT (?1, ?2)"""
    writer.execute(query, (encode_guesses(guesses), label, kind.identity, identity))


def main_place(reader: Reader, object: int) -> int | None:
    """Return the place at which the longest interaction with an object was half over, if at any."""
    query = """SELECT (SELECT place FROM visits WHERE recording = hold.recording AND start_s <= middle_s
                       AND end_s > middle_s ORDER BY start_s DESC)
               FROM (SELECT recording, (start_s + end_s) / 2 AS middle_s FROM interactions WHERE object = ?
                     ORDER BY start_s - end_s, id LIMIT 1) hold"""
    row = reader.execute(query, (object,)).fetchone()
    return row[0] if row else None


def read_study_names(reader: Reader, kind: Kind) -> dict[str, bytes]:
    """Return the names of a study's own list, with their vectors."""
    return dict(reader.execute("SELECT name, vector FROM study_names WHERE kind = ? ORDER BY rowid", (kind.identity,)))


def replace_study_names(writer: Writer, kind: Kind, named_vectors: Iterable[tuple[str, bytes]]) -> None:
    writer.execute("DELETE FROM study_names WHERE kind = ?", (kind.identity,))
    writer.execute("DELETE FROM guesses WHERE kind = ?", (kind.identity,))
    for name, vector in named_vectors:
        writer.execute("INSERT INTO study_names VALUES (?, ?, ?)", (kind.identity, name, vector))


def _shows(kind: Kind) -> str:
    """Return the SQL condition that a row of `views` shows the object or the place of `span`.

    A view names no span, so it follows every correction. Its box is encoded as one of an interaction's boxes.
    """
    during = "views.recording = span.recording AND time_s >= span.start_s AND time_s < span.end_s"
    same_thing = "length(box) AND instr(span.boxes, box)" if kind is OBJECTS else "NOT length(box)"
    return f"{during} AND {same_thing}"
