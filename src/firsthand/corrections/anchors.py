"""Finding a span again by its time, since a new fold gives new ids and may move boundaries."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from firsthand.store.reader import Reader
from firsthand.store.schema import OBJECTS, PLACES, Kind

Row = dict[str, Any]
SAME_SPAN_IOU = 0.9


class Anchor(NamedTuple):
    recording: int
    track: str  # left, right or place
    start_s: float
    end_s: float
    id: int = 0  # only breaks ties

    @property
    def kind(self) -> Kind:
        return PLACES if self.track == "place" else OBJECTS

    @property
    def seconds(self) -> float:
        return self.end_s - self.start_s

    def shared_s(self, other: "Anchor") -> float:
        return max(0.0, min(self.end_s, other.end_s) - max(self.start_s, other.start_s))

    def iou(self, other: "Anchor") -> float:
        return self.shared_s(other) / (self.seconds + other.seconds - self.shared_s(other))

    def lies_in(self, other: "Anchor") -> bool:
        return self.shared_s(other) >= self.seconds / 2


def anchors_of(reader: Reader, kind: Kind, where: str, values: Iterable[object]) -> list[Anchor]:
    query = f"SELECT recording, {kind.track}, start_s, end_s, id FROM {kind.spans} WHERE {where} ORDER BY id"
    return [Anchor(*row) for row in reader.execute(query, list(values))]


def overlapping(reader: Reader, anchor: Anchor) -> list[Anchor]:
    where = f"recording = ? AND {anchor.kind.track} = ? AND end_s > ? AND start_s < ?"
    return anchors_of(reader, anchor.kind, where, anchor[:4])


def found_again(reader: Reader, anchor: Anchor) -> list[Anchor]:
    """The same span, or else its pieces, or else the span that it has become part of."""
    kind = anchor.kind
    unchanged = f"recording = ? AND {kind.track} = ? AND start_s = ? AND end_s = ?"
    near = anchors_of(reader, kind, unchanged, anchor[:4]) or overlapping(reader, anchor)
    best = max(near, key=lambda one: (one.iou(anchor), one.id == anchor.id), default=None)
    if best is None:
        return []
    if best.iou(anchor) >= SAME_SPAN_IOU:
        return [best]
    return [one for one in near if one.lies_in(anchor)] or ([best] if anchor.lies_in(best) else [])


def row_of(reader: Reader, anchor: Anchor) -> Row:
    return reader.rows(f"SELECT * FROM {anchor.kind.spans} WHERE id = ?", (anchor.id,))[0]
