"""Turning what a user asks for into steps."""

from collections.abc import Sequence
from dataclasses import replace

from firsthand.corrections.anchors import Anchor, anchors_of, overlapping, row_of
from firsthand.corrections.log import record
from firsthand.corrections.steps import SHORTEST_S, Step
from firsthand.errors import SettingError
from firsthand.query.names import find_recording
from firsthand.store.schema import Kind
from firsthand.store.writer import Writer

# A player's clock, or a rounded time, may run this far past the end.
LATE_END_S = 0.5


class Plan:
    """The steps of one correction, to objects or to places."""

    def __init__(self, writer: Writer, kind: Kind) -> None:
        self.writer, self.kind = writer, kind
        self._steps: list[Step] = []
        self._number = writer.new_id("corrections")

    def span(self, id: int) -> Anchor:
        for anchor in anchors_of(self.writer, self.kind, "id = ?", [str(id)]):
            return anchor
        raise SettingError(f"there is no {self.kind.span} {id}")

    def owner(self, span: Anchor) -> int:
        return row_of(self.writer, span)[self.kind.identity]

    def spans_of(self, identity: int) -> list[Anchor]:
        return anchors_of(self.writer, self.kind, f"{self.kind.identity} = ?", [identity])

    def target(self, identity: int | None) -> Step:
        """A step to fill in, aimed at an object or a place, or at a new one. Its first correction claims it."""
        id = identity or self.writer.new_identity(self.kind)
        known = self.writer.execute(f"SELECT key FROM {self.kind.identities} WHERE id = ? AND key > ''", (id,))
        (key,) = known.fetchone() or (None,)
        target = Step("", self.kind.identity, key or f"{self._number}.{id}", id)
        if identity and not key:
            self.add(target, "claim", spans=self.spans_of(identity))
        return target

    def add(self, target: Step, do: str, spans: Sequence[Anchor] = (), text: str | None = None) -> None:
        self._steps.append(replace(target, do=do, spans=spans, text=text))

    def erase(self, *spans: Anchor) -> None:
        for span in spans:
            beside = [one for one in overlapping(self.writer, span) if one not in spans]
            self._steps.append(Step("erase", self.kind.identity, spans=[span, *beside]))

    def put(self, target: Step, span: Anchor) -> None:
        """A hand may hold other things meanwhile. Other visits, and the same object's interactions, give way."""
        start_s, end_s = checked_times(self.writer, span.recording, span.start_s, span.end_s)
        span = span._replace(start_s=start_s, end_s=end_s)
        near = [] if span.track == "place" else overlapping(self.writer, span)
        beside = [one for one in near if self.owner(one) != target.id]
        self._steps.append(Step("clear", self.kind.identity, spans=[span, *beside]))
        self.add(target, "put", [span])

    def carry_out(self, summary: str) -> None:
        record(self.writer, summary, self._steps)


def checked_times(writer: Writer, recording: int, start_s: float, end_s: float) -> tuple[float, float]:
    length_s = find_recording(writer.recordings(), recording).duration_s
    if not (start_s >= 0 and end_s <= length_s + LATE_END_S):
        raise SettingError(f"{start_s:g} to {end_s:g} s is outside the recording's {length_s:.1f} s")
    if not min(end_s, length_s) - start_s >= SHORTEST_S:
        raise SettingError(f"the end ({end_s:g} s) must be after the start ({start_s:g} s)")
    return float(start_s), float(min(end_s, length_s))
