"""The corrections that a user can make. Each is one transaction, and all but those to recordings can be undone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from firsthand.corrections import log
from firsthand.corrections.anchors import Anchor, overlapping
from firsthand.corrections.plan import Plan
from firsthand.corrections.recordings import delete_recording
from firsthand.errors import SettingError
from firsthand.geometry import Side
from firsthand.query.names import Reference, checked_hand, clean_name, clean_tags, find, find_recording, label_of
from firsthand.query.times import wall_clock
from firsthand.store.reader import reading
from firsthand.store.schema import OBJECTS, PLACES, Kind
from firsthand.store.writer import Writer, writing

Value = TypeVar("Value")


class Corrector:
    """Objects and places are given by id or by name, and recordings by id or by file name."""

    path: Path

    def rename(self, name: str | None, *, object: Reference | None = None, place: Reference | None = None) -> None:
        """None, or an empty name, takes the name away."""
        kind, which = _either(object=object, place=place)
        with self._planning(kind) as plan:
            id, name = find(plan.writer, kind, which), clean_name(name)
            plan.add(plan.target(id), "name", text=name)
            plan.carry_out(f"Rename {label_of(plan.writer, kind, id)} to {name or 'nothing'}")

    def merge(self, *, objects: Sequence[Reference] | None = None, places: Sequence[Reference] | None = None) -> int:
        """Make them one, with the first one's id and the first name among them. Returns that id."""
        kind, which = _either(objects=objects, places=places)
        with self._planning(kind) as plan:
            ids = list(dict.fromkeys(find(plan.writer, kind, one) for one in which))
            if len(ids) < 2:
                raise SettingError(f"a merge needs two different {kind.identities}")
            kept, *others = map(plan.target, ids)
            for other in others:
                plan.add(kept, "merge", text=other.key)
            names = plan.writer.names(kind)
            plan.add(kept, "name", text=next((names[id] for id in ids if id in names), None))
            plan.carry_out("Merge " + " and ".join(label_of(plan.writer, kind, id) for id in ids))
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
        if not ids:
            raise SettingError(f"there are no {kind.spans} to split off")
        with self._planning(kind) as plan:
            target = plan.target(None if to is None else find(plan.writer, kind, to))
            plan.add(target, "move", [plan.span(id) for id in ids])
            what = f"{kind.span} {ids[0]}" if len(ids) == 1 else f"{len(ids)} {kind.spans}"
            plan.carry_out(f"Move {what} to {label_of(plan.writer, kind, target.id)}")
        return target.id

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
        changes = {"start_s": start_s, "end_s": end_s, "track": checked_hand(hand)}
        if not (changes := {name: value for name, value in changes.items() if value is not None}):
            raise SettingError("give a start, an end or a hand")
        with self._planning(kind) as plan:
            span = plan.span(id)
            target = plan.target(plan.owner(span))
            plan.erase(span)
            plan.put(target, span._replace(**changes))  # type: ignore[arg-type]
            plan.carry_out(f"Change the {'hand' if hand else 'time'} of {kind.span} {id}")

    def cut(self, at_s: float, *, interaction: int | None = None, visit: int | None = None) -> int:
        """Make two of one. Returns the id of the second."""
        kind, id = _either(interaction=interaction, visit=visit)
        with self._planning(kind) as plan:
            span = plan.span(id)
            if not span.start_s < at_s < span.end_s:
                raise SettingError(f"{kind.span} {id} lasts from {span.start_s:g} to {span.end_s:g} s, not at {at_s:g}")
            target, second = plan.target(plan.owner(span)), span._replace(start_s=at_s)
            plan.erase(span)
            plan.put(target, span._replace(end_s=at_s))
            plan.put(target, second)
            plan.carry_out(f"Cut {kind.span} {id} in two")
            return _newest(plan, second)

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
        with self._planning(kind) as plan:
            id = find_recording(plan.writer.recordings(), recording).id
            span = Anchor(id, hand or "place", start_s, end_s, plan.writer.new_id(kind.spans))
            plan.put(target := plan.target(None if to is None else find(plan.writer, kind, to)), span)
            if name:
                plan.add(target, "name", text=clean_name(name))
            plan.carry_out(f"Add {'an' if hand else 'a'} {kind.span}")
            return _newest(plan, span)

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
        with self._planning(kind) as plan:
            if (id := interaction if kind is OBJECTS else visit) is not None:
                spans, what = [plan.span(id)], f"{kind.span} {id}"
            else:
                spans, what = plan.spans_of(id := find(plan.writer, kind, which)), label_of(plan.writer, kind, id)
            plan.erase(*spans)
            plan.carry_out(f"Delete {what}")

    def undo(self) -> str | None:
        """Take back the latest correction, and say what it was. None if there is none."""
        with self._changing() as writer:
            return log.undo_last(writer)

    def corrections(self) -> list[str]:
        """What has been corrected, oldest first."""
        with reading(self.path) as reader:
            return log.summaries(reader)

    def set_tags(self, recording: Reference, tags: Sequence[str]) -> None:
        """Replace a recording's tags, such as "participant=P01"."""
        with self._changing() as writer:
            id = find_recording(writer.recordings(), recording).id
            writer.execute("DELETE FROM tags WHERE recording = ?", (id,))
            writer.add_tags(id, clean_tags(tags))

    def set_start(self, recording: Reference, started_at: datetime | str | None) -> None:
        """Say when a recording began, where the camera's clock was wrong or silent. None goes back to the file's."""
        with self._changing() as writer:
            id = find_recording(writer.recordings(), recording).id
            started = wall_clock(started_at).isoformat() if started_at else None
            writer.execute("UPDATE recordings SET started = ? WHERE id = ?", (started, id))

    def delete_recording(self, recording: Reference) -> None:
        """Remove all that the memory holds of a recording, pictures included, for good. The video stays."""
        with writing(self.path) as writer:
            delete_recording(writer, find_recording(writer.recordings(), recording).id)
            writer.shrink()

    @contextmanager
    def _changing(self) -> Iterator[Writer]:
        with writing(self.path) as writer:
            yield writer
            writer.commit()

    @contextmanager
    def _planning(self, kind: Kind) -> Iterator[Plan]:
        with self._changing() as writer:
            yield Plan(writer, kind)


def _either(**arguments: Value | None) -> tuple[Kind, Value]:
    given = [(name, value) for name, value in arguments.items() if value is not None]
    if len(given) != 1:
        raise SettingError(f"give exactly one of {', '.join(arguments)}")
    ((name, value),) = given
    return (OBJECTS if name.startswith(("object", "interaction")) else PLACES), value


def _newest(plan: Plan, span: Anchor) -> int:
    return max(one.id for one in overlapping(plan.writer, span) if one.start_s == span.start_s)
