"""Between the fold and the file: what the fold knows already, and the ids of what it finds.

The fold works on clusters, which are what it would call one object or place. Until a user merges or splits,
each object is one cluster. After a merge its clusters stay apart, so that each look is still recognised.
"""

from collections.abc import Iterable

from firsthand.memory.fold import Finding, Knowledge
from firsthand.memory.gallery import Gallery
from firsthand.memory.records import Interaction
from firsthand.perception.observation import feature_from
from firsthand.store.codec import encode_boxes
from firsthand.store.schema import OBJECTS, PLACES, Kind
from firsthand.store.writer import Writer


class Filing:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._clusters: dict[Kind, dict[int, int]] = {}  # from the fold's ids to the file's
        self.knowledge = Knowledge(self._gallery(OBJECTS), self._gallery(PLACES))

    def add(self, findings: Iterable[Finding]) -> None:
        for one, feature in findings:
            row = {"recording": one.recording, "start_s": one.start_s, "end_s": one.end_s, "feature": feature}
            if isinstance(one, Interaction):
                self._insert(OBJECTS, one.object, row | {"hand": one.hand, "boxes": encode_boxes(one.boxes)})
            else:
                self._insert(PLACES, one.place, row)

    def _insert(self, kind: Kind, folds_id: int, row: dict[str, object]) -> None:
        writer, clusters = self._writer, self._clusters[kind]
        if folds_id not in clusters:
            clusters[folds_id] = writer.new_identity(kind)
        cluster = clusters[folds_id]
        owner = writer.execute(f"SELECT {kind.identity} FROM {kind.spans} WHERE cluster = ?", (cluster,)).fetchone()
        identity = owner[0] if owner else cluster
        writer.execute(f"INSERT OR IGNORE INTO {kind.identities} (id) VALUES (?)", (identity,))
        writer.insert(kind.spans, row | {"id": writer.new_id(kind.spans), kind.identity: identity, "cluster": cluster})

    def _gallery(self, kind: Kind) -> Gallery:
        gallery, numbers = Gallery(), dict[int, int]()
        query = f"SELECT cluster, feature FROM {kind.spans} WHERE length(feature) ORDER BY id"
        for cluster, feature in self._writer.execute(query):
            gallery.add(numbers.setdefault(cluster, len(numbers) + 1), feature_from(feature))
        self._clusters[kind] = {number: cluster for cluster, number in numbers.items()}
        return gallery
