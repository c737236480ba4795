"""Whole rows of `interactions` and `visits`, and the claims that stand in for rows that a rebuild took away."""

from collections.abc import Iterable, Sequence

from firsthand.store.kinds import OBJECTS, Kind
from firsthand.store.reader import Reader
from firsthand.store.stored_span import StoredSpan, TrackName
from firsthand.store.writer import Writer

NO_IDENTITY = 0  # of a claim that says that a user deleted what was found there


def span_by_id(reader: Reader, kind: Kind, id: int) -> StoredSpan | None:
    spans = _select(reader, kind, "id = ?", [str(id)])  # as text, since it may be too large for an integer
    return spans[0] if spans else None


def spans_of_identity(reader: Reader, kind: Kind, identity: int) -> list[StoredSpan]:
    return _select(reader, kind, f"{kind.identity} = ?", [identity])


def spans_of_recording(reader: Reader, kind: Kind, recording: int) -> list[StoredSpan]:
    return _select(reader, kind, "recording = ?", [recording])


def spans_during(
    reader: Reader, kind: Kind, recording: int, track: TrackName, start_s: float, end_s: float
) -> list[StoredSpan]:
    where = f"recording = ? AND {kind.track} = ? AND end_s > ? AND start_s < ?"
    return _select(reader, kind, where, [recording, track, start_s, end_s])


def insert_span(writer: Writer, span: StoredSpan) -> None:
    row: dict[str, object] = {
        "id": span.id,
        "recording": span.recording,
        "start_s": span.start_s,
        "end_s": span.end_s,
        span.kind.identity: span.identity,
        "cluster": span.cluster,
        "feature": span.feature,
        "checked": span.checked,
    }
    if span.kind is OBJECTS:
        row |= {"hand": span.track, "room": span.room, "boxes": span.boxes}
        row |= {"start_seen": span.start_seen, "end_seen": span.end_seen, "confidence": span.confidence}
    writer.insert(span.kind.spans, row)


def delete_span(writer: Writer, kind: Kind, id: int) -> None:
    writer.execute(f"DELETE FROM {kind.spans} WHERE id = ?", (id,))


def move_span(writer: Writer, kind: Kind, id: int, identity: int, cluster: int) -> None:
    writer.execute(f"UPDATE {kind.spans} SET {kind.identity} = ?, cluster = ? WHERE id = ?", (identity, cluster, id))


def read_claims(reader: Reader, kind: Kind, recording: int | None = None) -> list[StoredSpan]:
    """Return the claims as spans that have only a time, an identity and a cluster."""
    query = """SELECT 0, recording, track, start_s, end_s, identity, cluster FROM claims
               WHERE kind = ? AND recording = coalesce(?, recording) ORDER BY rowid"""
    return [StoredSpan(*row) for row in reader.execute(query, (kind.identity, recording))]


def replace_claims(writer: Writer, kind: Kind, recording: int, claims: Iterable[StoredSpan]) -> None:
    writer.execute("DELETE FROM claims WHERE kind = ? AND recording = ?", (kind.identity, recording))
    for claim in claims:
        row = recording, kind.identity, claim.track, claim.start_s, claim.end_s, claim.identity, claim.cluster
        writer.execute("INSERT INTO claims VALUES (?, ?, ?, ?, ?, ?, ?)", row)


def _select(reader: Reader, kind: Kind, where: str, values: Sequence[object]) -> list[StoredSpan]:
    columns = f"id, recording, {kind.track}, start_s, end_s, {kind.identity}, cluster, feature"
    if kind is OBJECTS:
        columns += ", room, boxes, start_seen, end_seen, confidence"
    rows = reader.execute(f"SELECT checked, {columns} FROM {kind.spans} WHERE {where} ORDER BY id", values)
    return [StoredSpan(*row[:10], *map(bool, row[10:12]), *row[12:], checked=bool(checked)) for checked, *row in rows]  # type: ignore[misc]
