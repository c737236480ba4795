"""Cutting a forgotten time out of a recording's spans and actions, as they are now and as any undo would leave them."""

from dataclasses import replace

from firsthand.base.records import Action
from firsthand.base.spans import Interval, Timed, difference, length_s, overlap_s
from firsthand.corrections.evidence import with_new_features
from firsthand.corrections.times import NEAR_EDGE_S, SHORTEST_S
from firsthand.perception.thumbnails import LONGER_WAIT_S
from firsthand.store.actions import delete_action, insert_action
from firsthand.store.changes import ActionAdded, ActionRemoved, Change, SpanAdded, SpanRemoved, TimeChecked
from firsthand.store.checked_time import checked_time_by_id, delete_checked_time, insert_checked_time
from firsthand.store.guesses import delete_views
from firsthand.store.kinds import KINDS, OBJECTS, Kind
from firsthand.store.spans import delete_span, insert_span, read_claims, replace_claims, spans_of_recording
from firsthand.store.stored_span import StoredSpan
from firsthand.store.writer import Writer


class TimeCutter:
    """Call `cut_rows`, and then `what_is_left` with every change in the log, the latest first.

    What crosses the time becomes two. The second part gets a new id, which is the same in every state of the log.
    """

    def __init__(self, writer: Writer, recording: int, forgotten: Interval) -> None:
        self._writer = writer
        self._recording = recording
        self._forgotten = forgotten
        self._second_ids: dict[tuple[str, int], int] = {}  # by table and id
        self._part_ids: dict[tuple[str, int], list[int]] = {}  # likewise, as of the change that the walk has reached

    def cut_rows(self) -> None:
        # Without the video, a view is taken from the nearest thumbnail, even from one before a hold began.
        pictured = Interval(self._forgotten.start_s - LONGER_WAIT_S, self._forgotten.end_s + LONGER_WAIT_S)
        near = Interval(self._forgotten.start_s - NEAR_EDGE_S, pictured.end_s)
        for kind in KINDS.values():
            for span in spans_of_recording(self._writer, kind, self._recording):
                if overlap_s(span, near):
                    delete_views(self._writer, kind, span.id, pictured)
                    delete_span(self._writer, kind, span.id)
                    for part in self._parts_of_span(span):
                        insert_span(self._writer, part)
            self._cut_claims(kind)
        for action in self._writer.actions(recording=self._recording):
            if overlap_s(action, self._forgotten):
                delete_action(self._writer, action.id)
                for action_part in self._parts_of_action(action):
                    insert_action(self._writer, action_part)
        self._cut_checked_time()

    def what_is_left(self, change: Change) -> list[Change]:
        """Return the change as it would have been made to the parts."""
        match change:
            case SpanAdded():
                ids = self._part_ids.get((KINDS[change.kind].spans, change.id), [change.id])
                return [SpanAdded(change.kind, id, change.recording, change.identity) for id in ids]
            case ActionAdded():
                ids = self._part_ids.get(("actions", change.id), [change.id])
                return [ActionAdded(id, change.recording) for id in ids]
            case TimeChecked():
                ids = self._part_ids.get(("checked_time", change.id), [change.id])
                return [TimeChecked(id, change.recording) for id in ids]
            case SpanRemoved() if change.span.recording == self._recording:
                return [SpanRemoved(part) for part in self._parts_of_span(change.span)]
            case ActionRemoved() if change.action.recording == self._recording:
                return [ActionRemoved(part) for part in self._parts_of_action(change.action)]
        return [change]

    def _cut_checked_time(self) -> None:
        for id, time in checked_time_by_id(self._writer, self._recording).items():
            delete_checked_time(self._writer, id)
            for part_id, times in self._parts("checked_time", id, time):
                insert_checked_time(self._writer, part_id, replace(time, start_s=times.start_s, end_s=times.end_s))

    def _cut_claims(self, kind: Kind) -> None:
        claims = read_claims(self._writer, kind, self._recording)
        parts = [claim.piece(*times) for claim in claims for times in difference(claim, [self._forgotten])]
        replace_claims(self._writer, kind, self._recording, parts)

    def _parts_of_span(self, span: StoredSpan) -> list[StoredSpan]:
        parts = []
        for id, times in self._parts(span.kind.spans, span.id, span):
            part = span
            if overlap_s(span, self._forgotten):
                part = with_new_features(self._writer, replace(span.piece(*times), id=id))
            if span.kind is OBJECTS and 0 <= part.start_s - self._forgotten.end_s < NEAR_EDGE_S:
                part = replace(part, start_seen=False)
            if span.kind is OBJECTS and 0 <= self._forgotten.start_s - part.end_s < NEAR_EDGE_S:
                part = replace(part, end_seen=False)
            parts.append(part)
        return parts

    def _parts_of_action(self, action: Action) -> list[Action]:
        parts = self._parts("actions", action.id, action)
        return [replace(action, id=id, start_s=times.start_s, end_s=times.end_s) for id, times in parts]

    def _parts(self, table: str, id: int, whole: Timed) -> list[tuple[int, Interval]]:
        """Return the id and the times of each part that lies outside the forgotten time."""
        parts = difference(whole, [self._forgotten])
        if overlap_s(whole, self._forgotten):
            parts = [part for part in parts if length_s(part) >= SHORTEST_S]
        ids = [id] if parts else []
        if len(parts) > 1:
            if (table, id) not in self._second_ids:
                self._second_ids[table, id] = self._writer.new_id(table)
            ids.append(self._second_ids[table, id])
        self._part_ids[table, id] = ids
        return list(zip(ids, parts, strict=True))
