"""Rows of `objects` and `places`, and the clusters that belong to them."""

from collections.abc import Iterable

from firsthand.store.kinds import Kind
from firsthand.store.reader import Reader
from firsthand.store.writer import Writer


def add_identity(writer: Writer, kind: Kind) -> int:
    identity = writer.new_id(kind.identities)
    writer.insert(kind.identities, {"id": identity})
    return identity


def name_of(reader: Reader, kind: Kind, identity: int) -> str | None:
    row = reader.execute(f"SELECT name FROM {kind.identities} WHERE id = ?", (identity,)).fetchone()
    return row[0] if row else None


def set_name(writer: Writer, kind: Kind, identity: int, name: str | None) -> None:
    writer.execute(f"UPDATE {kind.identities} SET name = ? WHERE id = ?", (name, identity))


def identity_ids(reader: Reader, kind: Kind) -> set[int]:
    """Return the ids of all the rows, those without a span included."""
    return {identity for (identity,) in reader.execute(f"SELECT id FROM {kind.identities}")}


def delete_if_empty(writer: Writer, kind: Kind, identities: Iterable[int]) -> None:
    """Delete those of the objects or places that have no span."""
    has_span = f"EXISTS (SELECT 1 FROM {kind.spans} WHERE {kind.identity} = ?1)"
    for identity in identities:
        writer.execute(f"DELETE FROM {kind.identities} WHERE id = ?1 AND NOT {has_span}", (identity,))


def owner_of_cluster(reader: Reader, kind: Kind, cluster: int) -> int | None:
    """Return the cluster's object or place, or None if the cluster has no span."""
    row = reader.execute(f"SELECT {kind.identity} FROM {kind.spans} WHERE cluster = ? LIMIT 1", (cluster,)).fetchone()
    return row[0] if row else None


def cluster_owners(reader: Reader, kind: Kind) -> dict[int, int]:
    """Return the object or place of each cluster that has a span."""
    return dict(reader.execute(f"SELECT cluster, {kind.identity} FROM {kind.spans} GROUP BY cluster"))


def clusters_of(reader: Reader, kind: Kind, identity: int) -> list[int]:
    query = f"""SELECT cluster FROM {kind.spans} WHERE {kind.identity} = ?1
                UNION SELECT cluster FROM claims WHERE kind = ?2 AND identity = ?1"""
    return [cluster for (cluster,) in reader.execute(query, (identity, kind.identity))]


def cluster_size(reader: Reader, kind: Kind, cluster: int) -> int:
    return reader.execute(f"SELECT count(*) FROM {kind.spans} WHERE cluster = ?", (cluster,)).fetchone()[0]


def move_cluster(writer: Writer, kind: Kind, cluster: int, to_identity: int, to_cluster: int) -> None:
    """Give all the spans and claims of a cluster to an object or a place."""
    values = (to_identity, to_cluster, cluster)
    writer.execute(f"UPDATE {kind.spans} SET {kind.identity} = ?, cluster = ? WHERE cluster = ?", values)
    query = "UPDATE claims SET identity = ?, cluster = ? WHERE cluster = ? AND kind = ?"
    writer.execute(query, (*values, kind.identity))
