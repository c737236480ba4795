"""An interaction or a visit with all its columns, for the code that files, corrects and restores it."""

from dataclasses import dataclass, replace
from typing import Literal

from firsthand.base.spans import length_s, overlap_s
from firsthand.store.codec import decode_boxes, encode_boxes
from firsthand.store.kinds import OBJECTS, PLACES, Kind

TrackName = Literal["left", "right", "place"]


@dataclass(frozen=True, slots=True)
class StoredSpan:
    """One row of `interactions` or `visits`. Features and boxes are as the file holds them.

    `identity` is its object or place. `cluster` is what the fold takes for one thing: after a merge an object has
    several, so that each of its looks is still recognised.
    """

    id: int
    recording: int
    track: TrackName
    start_s: float
    end_s: float
    identity: int
    cluster: int
    feature: bytes = b""
    room: bytes = b""
    boxes: bytes = b""
    start_seen: bool = True
    end_seen: bool = True
    confidence: float = 1.0
    checked: bool = False

    @property
    def kind(self) -> Kind:
        return PLACES if self.track == "place" else OBJECTS

    def lies_in(self, other: "StoredSpan") -> bool:
        """Return whether at least half of this span's time is also the other's."""
        return overlap_s(self, other) >= length_s(self) / 2

    def piece(self, start_s: float, end_s: float) -> "StoredSpan":
        """Return a part of this span, with the boxes of that time."""
        boxes = (box for box in decode_boxes(self.boxes) if start_s <= box[0] < end_s)
        return replace(
            self,
            start_s=start_s,
            end_s=end_s,
            boxes=encode_boxes(boxes),
            start_seen=self.start_seen or start_s > self.start_s,
            end_seen=self.end_seen or end_s < self.end_s,
        )
