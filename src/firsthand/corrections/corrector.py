"""The corrections that a user can make. Each is one transaction, and all but those to recordings can be undone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from firsthand.base.errors import SettingError
from firsthand.base.geometry import Side
from firsthand.base.times import wall_clock
from firsthand.corrections.forgetting import forget_recording
from firsthand.corrections.identities import delete_identity, merge_identities, rename_identity, split_spans
from firsthand.corrections.journal import undo_latest
from firsthand.corrections.spans import add_span, adjust_span, cut_span, delete_span, find_span
from firsthand.query.names import Reference, checked_hand, clean_name, clean_tags, find, find_recording
from firsthand.store.correction_log import read_summaries
from firsthand.store.kinds import OBJECTS, PLACES, Kind
from firsthand.store.reader import reading
from firsthand.store.writer import Writer, writing

Value = TypeVar("Value")


class Corrector:
    """Objects and places are given by id or by name, and recordings by id or by file name."""

    path: Path

    def rename(self, name: str | None, *, object: Reference | None = None, place: Reference | None = None) -> None:
        """None, or an empty name, takes the name away."""
        kind, which = _either(object=object, place=place)
        with self._changing() as writer:
            rename_identity(writer, kind, find(writer, kind, which), clean_name(name))

    def merge(self, *, objects: Sequence[Reference] | None = None, places: Sequence[Reference] | None = None) -> int:
        """Make them one, with the first one's id and the first name among them. Returns that id."""
        kind, which = _either(objects=objects, places=places)
        with self._changing() as writer:
            ids = [find(writer, kind, reference) for reference in which]
            merge_identities(writer, kind, ids)
        return ids[0]

    def split(
        self,
        *,
        interactions: Sequence[int] | None = None,
        visits: Sequence[int] | None = None,
        to: Reference | None = None,
    ) -> int:
        """Give the interactions, or the visits, to a new object or place, or `to` a known one. Returns its id."""
        kind, ids = _either(interactions=interactions, visits=visits)
        with self._changing() as writer:
            identity = None if to is None else find(writer, kind, to)
            return split_spans(writer, kind, [find_span(writer, kind, id) for id in ids], identity)

    def adjust(
        self,
        *,
        interaction: int | None = None,
        visit: int | None = None,
        start_s: float | None = None,
        end_s: float | None = None,
        hand: Side | None = None,
    ) -> None:
        """Move a boundary, or change the hand."""
        kind, id = _either(interaction=interaction, visit=visit)
        if kind is PLACES and hand:
            raise SettingError("a visit has no hand")
        if start_s is None and end_s is None and checked_hand(hand) is None:
            raise SettingError("give a start, an end or a hand")
        with self._changing() as writer:
            adjust_span(writer, find_span(writer, kind, id), start_s, end_s, checked_hand(hand))

    def cut(self, at_s: float, *, interaction: int | None = None, visit: int | None = None) -> int:
        """Make two of one. Returns the id of the second."""
        kind, id = _either(interaction=interaction, visit=visit)
        with self._changing() as writer:
            return cut_span(writer, find_span(writer, kind, id), at_s)

    def add(
        self,
        recording: Reference,
        start_s: float,
        end_s: float,
        *,
        hand: Side | None = None,
        to: Reference | None = None,
        name: str | None = None,
    ) -> int:
        """Add an interaction or, with no hand, a visit. Returns its id.

        It belongs `to` a known object or place, or else to a new one, which may get a `name`.
        """
        kind = OBJECTS if checked_hand(hand) else PLACES
        if to is not None and name:
            raise SettingError(f"give a known {kind.identity} or a name for a new one, not both")
        with self._changing() as writer:
            id = find_recording(writer.recordings(), recording).id
            identity = None if to is None else find(writer, kind, to)
            return add_span(writer, id, hand or "place", start_s, end_s, identity, clean_name(name))

    def delete(
        self,
        *,
        object: Reference | None = None,
        place: Reference | None = None,
        interaction: int | None = None,
        visit: int | None = None,
    ) -> None:
        """Delete one interaction or visit, or an object or a place with all of its own."""
        kind, which = _either(object=object, place=place, interaction=interaction, visit=visit)
        span_id = interaction if kind is OBJECTS else visit
        with self._changing() as writer:
            if span_id is None:
                delete_identity(writer, kind, find(writer, kind, which))
            else:
                delete_span(writer, find_span(writer, kind, span_id))

    def undo(self) -> str | None:
        """Take back the latest correction, and say what it was. None if there is none."""
        with self._changing() as writer:
            return undo_latest(writer)

    def corrections(self) -> list[str]:
        """What has been corrected, oldest first."""
        with reading(self.path) as reader:
            return read_summaries(reader)

    def set_tags(self, recording: Reference, tags: Sequence[str]) -> None:
        """Replace a recording's tags, such as "participant=P01"."""
        with self._changing() as writer:
            id = find_recording(writer.recordings(), recording).id
            writer.set_tags(id, clean_tags(tags))

    def set_start(self, recording: Reference, started_at: datetime | str | None) -> None:
        """Say when a recording began, where the camera's clock was wrong or silent. None goes back to the file's."""
        with self._changing() as writer:
            id = find_recording(writer.recordings(), recording).id
            writer.set_start(id, wall_clock(started_at) if started_at else None)

    def delete_recording(self, recording: Reference) -> None:
        """Remove all that the memory holds of a recording, pictures included, for good. The video stays."""
        with writing(self.path) as writer:
            forget_recording(writer, find_recording(writer.recordings(), recording).id)
            writer.shrink()

    @contextmanager
    def _changing(self) -> Iterator[Writer]:
        with writing(self.path) as writer:
            yield writer
            writer.commit()


def _either(**arguments: Value | None) -> tuple[Kind, Value]:
    given = [(name, value) for name, value in arguments.items() if value is not None]
    if len(given) != 1:
        raise SettingError(f"give exactly one of {', '.join(arguments)}")
    ((name, value),) = given
    return (OBJECTS if name.startswith(("object", "interaction")) else PLACES), value
