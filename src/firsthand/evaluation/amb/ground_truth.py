"""A true timeline, and storing it as a memory, so that the product's own questions can be put to it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from firsthand.base.geometry import Box, Side
from firsthand.base.records import Interaction, Recording, Visit
from firsthand.base.spans import length_s
from firsthand.evaluation.amb.lookup import MemoryLookup
from firsthand.query.scope import Scope
from firsthand.store.filing import SpanFiler
from firsthand.store.kinds import OBJECTS, PLACES, Kind
from firsthand.store.writer import Writer, writing

EITHER = "either"  # a hand whose side is not known
TRACKS = ("left", "right", EITHER, "place")
# Labels' times are rounded. Taking this off each end keeps spans that only touch from seeming to meet.
ROUNDING_S = 0.02


class TrueSpan(NamedTuple):
    """A labelled hold or visit, on one of `TRACKS`."""

    track: str
    start_s: float
    end_s: float
    label: str

    @property
    def kind(self) -> Kind:
        return PLACES if self.track == "place" else OBJECTS


class BoxedFrame(NamedTuple):
    """A frame's boxes: those of held objects, each after its hand's side and its label, and those of the hands."""

    time_s: float
    held: list[tuple[Side, str, Box]]
    hands: list[Box]


@dataclass(frozen=True)
class GroundTruth:
    """All that the generator needs to know of one video."""

    name: str
    recording: Recording
    spans: list[TrueSpan]
    frames: list[BoxedFrame]


def perfect_lookup(spans: Iterable[TrueSpan]) -> tuple[MemoryLookup, dict[Kind, dict[str, int]]]:
    """Return what a perfect memory would answer, and the id that it has for each label."""
    ids: dict[Kind, dict[str, int]] = {OBJECTS: {}, PLACES: {}}
    with scratch_memory() as writer:
        recording = writer.add_recording()
        filer = SpanFiler(writer)
        for span in sorted(spans, key=lambda span: span.start_s):
            id = ids[span.kind].setdefault(span.label, len(ids[span.kind]) + 1)  # as a new file numbers them
            filer.add([(_as_record(span, recording, id), {"feature": b""})])
        return MemoryLookup(Scope(writer)), ids


@contextmanager
def scratch_memory() -> Iterator[Writer]:
    """Yield an empty memory, which is deleted afterwards."""
    with TemporaryDirectory() as folder, writing(Path(folder) / "truth.firsthand", create=True) as writer:
        yield writer


def _as_record(span: TrueSpan, recording: int, identity: int) -> Interaction | Visit:
    trim_s = min(ROUNDING_S, length_s(span) / 4)
    start_s = span.start_s + trim_s
    end_s = span.end_s - trim_s
    if span.kind is PLACES:
        return Visit(0, recording, start_s, end_s, identity)
    hand: Side = "left" if span.track == "left" else "right"
    return Interaction(0, recording, start_s, end_s, hand, identity, ())
