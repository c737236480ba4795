"""Between the fold and the file: what the fold knows already, and the ids of what it finds.

The fold numbers its objects and places itself. Each of its numbers stands for one cluster in the file.
"""

import math
import sqlite3
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

from firsthand.base.records import Interaction
from firsthand.fold.confidence import confidence_of
from firsthand.fold.fold import FoldedSpan, Galleries
from firsthand.fold.gallery import Gallery
from firsthand.fold.settings import Settings
from firsthand.store.codec import DAMAGED, decode_features, encode_boxes
from firsthand.store.identities import add_identity, owner_of_cluster
from firsthand.store.kinds import OBJECTS, PLACES, Kind
from firsthand.store.reader import Reader
from firsthand.store.spans import insert_span
from firsthand.store.stored_span import StoredSpan
from firsthand.store.writer import Writer


class KnownClusters:
    """What the fold should know of a memory: of all its recordings, of those before one, or of all but one."""

    def __init__(self, reader: Reader, before_recording: float = math.inf, without_recording: int = 0) -> None:
        self._recordings = (before_recording, without_recording)
        self.clusters: dict[Kind, dict[int, int]] = {}  # from the fold's numbers to the file's clusters
        self.galleries = Galleries(self._read_gallery(reader, OBJECTS), self._read_gallery(reader, PLACES))

    def owners(self, reader: Reader, kind: Kind, numbers: Iterable[int | None] | None = None) -> dict[int, int]:
        """Return the objects or places of the fold's numbers, for those that the file has."""
        clusters = self.clusters[kind]
        known = clusters if numbers is None else [number for number in numbers if number and number in clusters]
        owners = {number: owner_of_cluster(reader, kind, clusters[number]) for number in known}
        return {number: owner for number, owner in owners.items() if owner}

    def checkpoint(self) -> None:
        """Remember what is known now, for `roll_back`."""
        for kind in self.clusters:
            self._gallery_of(kind).checkpoint()

    def roll_back(self) -> None:
        """Forget what the fold has learned since the last checkpoint."""
        for kind, clusters in self.clusters.items():
            gallery = self._gallery_of(kind)
            numbers_before = range(gallery.next_id)
            gallery.roll_back()
            for number in numbers_before[gallery.next_id :]:
                clusters.pop(number, None)

    def learn(self, kind: Kind, spans: Iterable[StoredSpan]) -> None:
        """Add stored spans, in order of id, to what the fold knows."""
        gallery = self._gallery_of(kind)
        numbers = {cluster: number for number, cluster in self.clusters[kind].items()}
        for span in spans:
            if span.feature:
                number = numbers.setdefault(span.cluster, gallery.next_id)
                self.clusters[kind][number] = span.cluster
                room = decode_features([span.room])[0] if span.room else None
                gallery.add(number, decode_features([span.feature])[0], room)

    def _gallery_of(self, kind: Kind) -> Gallery:
        return self.galleries.objects if kind is OBJECTS else self.galleries.places

    def _read_gallery(self, reader: Reader, kind: Kind) -> Gallery:
        """Its numbers are in order of first use, as the fold would have given them."""
        sizes = reader.execute("SELECT length(scene), length(class_token) FROM observations LIMIT 1").fetchone()
        query = f"""SELECT cluster, id, feature, {"room" if kind is OBJECTS else "NULL"} FROM {kind.spans}
                    WHERE length(feature) AND +recording < ? AND +recording != ? ORDER BY cluster, id"""
        summed = {}
        for cluster, rows in groupby(reader.execute(query, self._recordings), itemgetter(0)):
            _, ids, features, rooms = zip(*rows, strict=True)
            feature = decode_features(features).sum(0, float)
            known_rooms = [room for room in rooms if room]
            room = decode_features(known_rooms).sum(0) if known_rooms else None
            if sizes and (len(feature) != sizes[0] or (room is not None and len(room) != sizes[1])):
                raise sqlite3.DataError(DAMAGED)
            summed[ids[0]] = cluster, feature, room, len(ids)

        gallery = Gallery()
        self.clusters[kind] = {}
        for number, first_span in enumerate(sorted(summed), start=1):
            cluster, feature, room, count = summed[first_span]
            self.clusters[kind][number] = cluster
            gallery.add(number, feature, room, count)
        return gallery


class SpanFiler(KnownClusters):
    """Adds what the fold finds to the file."""

    def __init__(self, writer: Writer, without_recording: int = 0) -> None:
        super().__init__(writer, without_recording=without_recording)
        self._writer = writer
        self._settings = writer.settings()

    def add(self, findings: Iterable[FoldedSpan]) -> list[StoredSpan]:
        """File the findings, and return them with their ids."""
        return [self.add_span(found_span(self._writer, finding, self._settings)) for finding in findings]

    def add_span(self, found: StoredSpan) -> StoredSpan:
        """File a span whose `cluster` is still the fold's number, and return it with its ids."""
        writer = self._writer
        kind = found.kind
        clusters = self.clusters[kind]
        identity = self.owners(writer, kind, [found.cluster]).get(found.cluster)
        if identity is None:
            identity = add_identity(writer, kind)
            clusters[found.cluster] = writer.new_cluster(kind)
        span = replace(found, id=writer.new_id(kind.spans), identity=identity, cluster=clusters[found.cluster])
        insert_span(writer, span)
        return span


def found_span(reader: Reader, finding: FoldedSpan, settings: Settings) -> StoredSpan:
    """Return a finding as a span with no id and no identity. Its `cluster` is the fold's number."""
    record, features = finding
    times = record.start_s, record.end_s
    if not isinstance(record, Interaction):
        return StoredSpan(0, record.recording, "place", *times, 0, record.place, features["feature"])
    edges = reader.seen_edges(record.recording, record.hand, *times, settings)
    blobs = features["feature"], features.get("room", b""), encode_boxes(record.boxes)
    confidence = confidence_of(reader.cues(record, features["feature"], settings))
    return StoredSpan(0, record.recording, record.hand, *times, 0, record.object, *blobs, *edges, confidence)
