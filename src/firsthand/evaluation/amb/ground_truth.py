"""A true timeline, and filing it as a memory, so that the product's own questions can be put to it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from firsthand.base.geometry import Box, Side
from firsthand.base.records import Interaction, Recording, Visit
from firsthand.evaluation.amb.lookup import Recall
from firsthand.query.scope import Scope
from firsthand.store.filing import SpanFiler
from firsthand.store.kinds import OBJECTS, PLACES, Kind
from firsthand.store.writer import Writer, writing

EITHER = "either"  # a hand whose side is not known
TRACKS = ("left", "right", EITHER, "place")
# Labels' times are rounded. Taking this off each end keeps spans that only touch from seeming to meet.
ROUNDING_S = 0.02


class TrueSpan(NamedTuple):
    track: str
    start_s: float
    end_s: float
    label: str

    @property
    def kind(self) -> Kind:
        return PLACES if self.track == "place" else OBJECTS


class View(NamedTuple):
    """A frame with boxes."""

    time_s: float
    held: list[tuple[Side, str, Box]]
    hands: list[Box]


@dataclass(frozen=True)
class Truth:
    name: str
    recording: Recording
    spans: list[TrueSpan]
    views: list[View]


def recall_of(spans: Iterable[TrueSpan]) -> tuple[Recall, dict[Kind, dict[str, int]]]:
    """What a perfect memory would answer, and the id that it has for each label."""
    ids: dict[Kind, dict[str, int]] = {OBJECTS: {}, PLACES: {}}
    with scratch_memory() as writer:
        recording, filing = writer.add_recording(), SpanFiler(writer)
        for span in sorted(spans, key=lambda one: one.start_s):
            id = ids[span.kind].setdefault(span.label, len(ids[span.kind]) + 1)  # as a new file numbers them
            trim_s = min(ROUNDING_S, (span.end_s - span.start_s) / 4)
            row = 0, recording, span.start_s + trim_s, span.end_s - trim_s
            hand: Side = "left" if span.track == "left" else "right"
            filing.add(
                [(Visit(*row, id) if span.kind is PLACES else Interaction(*row, hand, id, ()), {"feature": b""})]
            )
        return Recall(Scope(writer)), ids


@contextmanager
def scratch_memory() -> Iterator[Writer]:
    with TemporaryDirectory() as folder, writing(Path(folder) / "truth.firsthand", create=True) as writer:
        yield writer
