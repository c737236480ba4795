"""Between the fold and the file: what the fold knows already, and the ids of what it finds.

The fold works on clusters, which are what it would call one object or place. Until a user merges or splits,
each object is one cluster. After a merge its clusters stay apart, so that each look is still recognised.
"""

import math
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import Any

from firsthand.memory.fold import Finding, Knowledge
from firsthand.memory.gallery import Gallery
from firsthand.memory.records import Interaction
from firsthand.store.codec import decode_features, encode_boxes
from firsthand.store.reader import Reader
from firsthand.store.schema import OBJECTS, PLACES, Kind
from firsthand.store.writer import Writer


class Clusters:
    """What the fold should know of a memory, or of its recordings before one."""

    def __init__(self, reader: Reader, before_recording: float = math.inf) -> None:
        self._before = before_recording
        self._clusters: dict[Kind, dict[int, int]] = {}  # from the fold's ids to the file's
        self.knowledge = Knowledge(self._gallery(reader, OBJECTS), self._gallery(reader, PLACES))

    def owners(self, reader: Reader, kind: Kind, folds_ids: Iterable[int | None] | None = None) -> dict[int, int]:
        """The objects or places of the fold's ids, for those that the file has."""
        clusters, query = self._clusters[kind], f"SELECT {kind.identity} FROM {kind.spans} WHERE cluster = ? LIMIT 1"
        ids = clusters if folds_ids is None else [id for id in folds_ids if id and id in clusters]
        return {id: owner for id in ids for (owner,) in reader.execute(query, (clusters[id],))}

    def _gallery(self, reader: Reader, kind: Kind) -> Gallery:
        """Its ids are in order of first use, as the fold would have given them."""
        query = f"""SELECT cluster, id, feature, {"room" if kind is OBJECTS else "NULL"} FROM {kind.spans}
                    WHERE length(feature) AND +recording < ? ORDER BY cluster, id"""
        summed = {}
        for cluster, rows in groupby(reader.execute(query, (self._before,)), itemgetter(0)):
            _, ids, features, rooms = zip(*rows, strict=True)
            room = decode_features(known).sum(0) if (known := [one for one in rooms if one]) else None
            summed[ids[0]] = cluster, decode_features(features).sum(0, float), room, len(ids)
        gallery, self._clusters[kind] = Gallery(), {}
        for number, first in enumerate(sorted(summed), start=1):
            self._clusters[kind][number], feature, room, count = summed[first]
            gallery.add(number, feature, room, count)
        return gallery


class Filing(Clusters):
    def __init__(self, writer: Writer) -> None:
        super().__init__(writer)
        self._writer = writer

    def add(self, findings: Iterable[Finding]) -> list[dict[str, Any]]:
        """Returns the ids and the times under which they are filed."""
        filed = []
        for one, features in findings:
            span: dict[str, Any] = {"start_s": one.start_s, "end_s": one.end_s}
            row: dict[str, Any] = {"recording": one.recording, **features}
            if isinstance(one, Interaction):
                span["hand"], row["boxes"] = one.hand, encode_boxes(one.boxes)
            kind, folds_id = (OBJECTS, one.object) if isinstance(one, Interaction) else (PLACES, one.place)
            filed.append(self._insert(kind, folds_id, row | span) | span)
        return filed

    def _insert(self, kind: Kind, folds_id: int, row: dict[str, Any]) -> dict[str, int]:
        writer, clusters = self._writer, self._clusters[kind]
        if folds_id not in clusters:
            clusters[folds_id] = writer.new_identity(kind)
        id, cluster = writer.new_id(kind.spans), clusters[folds_id]
        identity = self.owners(writer, kind, [folds_id]).get(folds_id, cluster)
        writer.execute(f"INSERT OR IGNORE INTO {kind.identities} (id) VALUES (?)", (identity,))
        writer.insert(kind.spans, row | {"id": id, kind.identity: identity, "cluster": cluster})
        return {kind.span: id, kind.identity: identity}
