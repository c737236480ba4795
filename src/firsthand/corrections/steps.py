"""The few steps that all corrections are made of. They name spans by time, so they can be taken again later."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from firsthand.corrections.anchors import Anchor, Row, anchors_of, found_again, overlapping, row_of
from firsthand.corrections.evidence import evidence
from firsthand.corrections.journal import Entry, Journal
from firsthand.store.codec import decode_boxes, encode_boxes
from firsthand.store.schema import KINDS, Kind
from firsthand.store.writer import Writer

SHORTEST_S = 0.05


@dataclass(frozen=True)
class Step:
    """`key` names an object or a place for good, and `id` is the id that it should get if it must be made.

    claim: the object that now has most of `spans` takes the key, and all of them.
    move:  `spans` go to the object.
    name:  the object is called `text`.
    merge: the object takes over the one whose key is `text`.
    erase: the first of `spans` goes, whatever its boundaries now are. The rest stay as they are.
    clear: the time of the first of `spans` is cut out of its track. The rest stay as they are.
    put:   `spans` are added to the object.
    """

    do: str
    kind: str
    key: str = ""
    id: int = 0
    spans: Sequence[Anchor] = ()
    text: str | None = None

    @classmethod
    def parse(cls, plain: dict[str, Any]) -> "Step":
        return replace(cls(**plain), spans=[Anchor(*one) for one in plain["spans"]])


def take(writer: Writer, steps: Sequence[Step]) -> list[Entry]:
    """Take the steps of one correction, and return what would take them back."""
    taker = _Taker(writer)
    for step in steps:
        _ACTIONS[step.do](taker, KINDS[step.kind], step)
    return taker.journal.entries


class _Taker:
    def __init__(self, writer: Writer) -> None:
        self._writer, self.journal = writer, Journal(writer)
        self._removed: list[Row] = []

    def claim(self, kind: Kind, step: Step) -> None:
        seconds = defaultdict[int, float](float)
        for row in self._found(step.spans):
            seconds[row[kind.identity]] += row["end_s"] - row["start_s"]
        query = f"SELECT key FROM {kind.identities} WHERE id = ?"
        if unclaimed := [id for id in seconds if self._writer.execute(query, (id,)).fetchone()[0] is None]:
            self.journal.update(kind.identities, max(unclaimed, key=seconds.__getitem__), key=step.key)
        self.move(kind, step)

    def move(self, kind: Kind, step: Step) -> None:
        identity = self._identity(kind, step.key, step.id)
        rows = [row for row in self._found(step.spans) if row[kind.identity] != identity]
        clusters = {}
        for cluster, leaving in Counter(row["cluster"] for row in rows).items():
            is_whole = leaving == len(anchors_of(self._writer, kind, "cluster = ?", [cluster]))
            clusters[cluster] = cluster if is_whole else self._new_cluster(kind)
        for row in rows:
            self.journal.update(kind.spans, row["id"], **{kind.identity: identity}, cluster=clusters[row["cluster"]])

    def name(self, kind: Kind, step: Step) -> None:
        self.journal.update(kind.identities, self._identity(kind, step.key, step.id), name=step.text)

    def merge(self, kind: Kind, step: Step) -> None:
        kept, dropped = self._identity(kind, step.key, step.id), self._identity(kind, str(step.text), 0)
        for span in anchors_of(self._writer, kind, f"{kind.identity} = ?", [dropped]):
            self.journal.update(kind.spans, span.id, **{kind.identity: kept})

    def clear(self, kind: Kind, step: Step) -> None:
        gap, *staying = step.spans
        spared = {one.id for anchor in staying for one in found_again(self._writer, anchor) if one.iou(anchor) > 0.5}
        for span in overlapping(self._writer, gap):
            if span.id not in spared:
                self._removed.append(row := row_of(self._writer, span))
                self.journal.delete(kind.spans, span.id)
                if not (step.do == "erase" and span.lies_in(gap)):
                    self._put_back(kind, row, span.start_s, gap.start_s)
                    self._put_back(kind, row, gap.end_s, span.end_s)

    def put(self, kind: Kind, step: Step) -> None:
        identity = self._identity(kind, step.key, step.id)
        replaced = [row for row in self._removed if row[kind.identity] == identity]
        cluster = replaced[0]["cluster"] if replaced else self._new_cluster(kind)
        for span in step.spans:
            row = {"recording": span.recording, "start_s": span.start_s, "end_s": span.end_s, "cluster": cluster}
            row |= evidence(self._writer, span, replaced)
            self._insert(kind, row | {"id": replaced[0]["id"] if replaced else span.id, kind.identity: identity})

    def _put_back(self, kind: Kind, row: Row, start_s: float, end_s: float) -> None:
        if end_s - start_s >= SHORTEST_S:
            piece = row | {"start_s": start_s, "end_s": end_s}
            if "boxes" in row:
                piece["boxes"] = encode_boxes(box for box in decode_boxes(row["boxes"]) if start_s <= box[0] < end_s)
            self._insert(kind, piece)

    def _insert(self, kind: Kind, row: Row) -> None:
        is_free = self._is_free(kind.spans, row["id"])
        self.journal.insert(kind.spans, row if is_free else row | {"id": self._writer.new_id(kind.spans)})

    def _found(self, anchors: Sequence[Anchor]) -> list[Row]:
        spans = dict.fromkeys(one for anchor in anchors for one in found_again(self._writer, anchor))
        return [row_of(self._writer, span) for span in spans]

    def _identity(self, kind: Kind, key: str, wanted: int) -> int:
        if known := self._writer.execute(f"SELECT id FROM {kind.identities} WHERE key = ?", (key,)).fetchone():
            return known[0]
        id = wanted if self._is_free(kind.identities, wanted) else self._writer.new_identity(kind)
        self._writer.insert(kind.identities, {"id": id})  # never taken back: later indexing may add to it
        self.journal.update(kind.identities, id, key=key)
        return id

    def _new_cluster(self, kind: Kind) -> int:
        self._writer.reserve(kind.identities, cluster := self._writer.new_identity(kind))
        return cluster

    def _is_free(self, table: str, id: int) -> bool:
        return id > 0 and not self._writer.execute(f"SELECT 1 FROM {table} WHERE id = ?", (id,)).fetchone()


_ACTIONS = {name: getattr(_Taker, name) for name in ("claim", "move", "name", "merge", "clear", "put")}
_ACTIONS["erase"] = _Taker.clear
