"""The table `looks`, in which a search keeps the vectors of thumbnails, and the mean vectors of a large memory."""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple

from firsthand.store.kinds import Kind
from firsthand.store.reader import Reader
from firsthand.store.schema import OF_NO_SPAN
from firsthand.store.writer import Writer

VectorsKey = tuple[int, float, bytes]  # a span's recording, start and feature, which unlike its id outlast a rebuild


class SpanVectors(NamedTuple):
    """The vectors of the thumbnails of one interaction or visit."""

    span: int
    key: VectorsKey
    vectors: bytes | None  # one after the other, in 16-bit floats; None until they are made


class StoredMeans(NamedTuple):
    """The mean vectors of all objects, or all places, with the `history_digest` for which they hold."""

    history: bytes
    content: bytes


def vectors_of_longest_spans(reader: Reader, kind: Kind, owner: int, model: str, most: int) -> list[SpanVectors]:
    """Return what a model has made of the `most` longest spans of an object or a place."""
    longest = f"SELECT id FROM {kind.spans} WHERE {kind.identity} = ? ORDER BY start_s - end_s, id LIMIT ?"
    vectors = """SELECT vectors FROM looks
                 WHERE model = ? AND (recording, start_s, feature) = (span.recording, span.start_s, span.feature)"""
    query = f"SELECT id, recording, start_s, feature, ({vectors}) FROM {kind.spans} span WHERE id IN ({longest})"
    rows = reader.execute(query, (model, owner, most))
    return [SpanVectors(id, (recording, start_s, feature), stored) for id, recording, start_s, feature, stored in rows]


def has_vectors_of_all(reader: Reader, kind: Kind, model_prefix: str, most: int) -> bool:
    """Return whether a model whose name begins so has made vectors of the `most` longest spans of every owner."""
    ranked = f"""SELECT id, row_number() OVER (PARTITION BY {kind.identity} ORDER BY start_s - end_s, id) AS rank
                 FROM {kind.spans}"""
    query = f"""SELECT recording, start_s, feature FROM {kind.spans} JOIN ({ranked}) USING (id) WHERE rank <= ?
                EXCEPT SELECT recording, start_s, feature FROM looks WHERE instr(model, ?) = 1 LIMIT 1"""
    return reader.execute(query, (most, model_prefix)).fetchone() is None


def save_span_vectors(writer: Writer, model: str, vectors_by_key: Mapping[VectorsKey, bytes]) -> None:
    """Keep the vectors of spans, other than those whose recording has been deleted meanwhile."""
    query = "REPLACE INTO looks SELECT ?, id, ?3, ?4, ?5 FROM recordings WHERE id = ?2"
    for key, vectors in vectors_by_key.items():
        writer.execute(query, (model, *key, vectors))


def read_means(reader: Reader, kind: Kind, model: str) -> StoredMeans | None:
    row = reader.execute("SELECT feature, vectors FROM looks WHERE model = ?", (_means_name(kind, model),)).fetchone()
    return StoredMeans(*row) if row else None


def save_means(writer: Writer, kind: Kind, model: str, means: StoredMeans) -> None:
    name = _means_name(kind, model)
    writer.execute("DELETE FROM looks WHERE model = ?", (name,))
    writer.execute("INSERT INTO looks SELECT ?, min(id), ?, ?, ? FROM recordings", (name, OF_NO_SPAN, *means))


def span_checksums(reader: Reader, kind: Kind) -> list[tuple[int, int, float]]:
    """Return the id of each object or place, its number of spans and a checksum of them, in order of id."""
    # The sum changes with any span that comes, goes or is trimmed, and an index alone gives it.
    query = f"SELECT {kind.identity}, count(*), total(id + start_s + 3.14159 * end_s) FROM {kind.spans} GROUP BY 1"
    return reader.execute(query).fetchall()


def history_digest(reader: Reader) -> bytes:
    """Return a digest that changes with indexing and with corrections. A rebuild drops the stored means itself."""
    digest = hashlib.sha256(ascii(reader.meta("settings")).encode())
    for query in ("SELECT id, duration_s, status FROM recordings", "SELECT id FROM corrections"):
        rows = reader.execute(f"{query} ORDER BY id").fetchall()
        digest.update(ascii(rows).encode())
    digest.update(ascii(reader.execute("SELECT * FROM forgotten ORDER BY 1, 2").fetchall()).encode())
    return digest.digest()


def _means_name(kind: Kind, model: str) -> str:
    return f"{model} {kind.identities}"
