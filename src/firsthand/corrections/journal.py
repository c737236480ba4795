"""Changing a memory in a way that can be taken back."""

from collections.abc import Sequence

from firsthand.base.records import Action, CheckedTime
from firsthand.store.actions import delete_action, insert_action
from firsthand.store.changes import (
    ActionAdded,
    ActionRemoved,
    Change,
    Regrouped,
    Renamed,
    SpanAdded,
    SpanRemoved,
    TimeChecked,
)
from firsthand.store.checked_time import delete_checked_time, insert_checked_time
from firsthand.store.correction_log import add_correction, delete_correction, latest_correction
from firsthand.store.identities import cluster_size, move_cluster, name_of, set_name
from firsthand.store.kinds import KINDS, Kind
from firsthand.store.spans import delete_span, insert_span, move_span
from firsthand.store.stored_span import StoredSpan
from firsthand.store.writer import Writer


class Journal:
    """Makes the changes of one correction, and notes each."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._changes: list[Change] = []

    def __len__(self) -> int:
        return len(self._changes)

    def add_span(self, span: StoredSpan) -> None:
        insert_span(self._writer, span)
        self._changes.append(SpanAdded(span.kind.identity, span.id, span.recording, span.identity))

    def remove_span(self, span: StoredSpan) -> None:
        delete_span(self._writer, span.kind, span.id)
        self._changes.append(SpanRemoved(span))

    def rename(self, kind: Kind, identity: int, name: str | None) -> None:
        self._changes.append(Renamed(kind.identity, identity, name_of(self._writer, kind, identity)))
        set_name(self._writer, kind, identity, name)

    def move_cluster(self, kind: Kind, cluster: int, from_identity: int, to_identity: int) -> None:
        move_cluster(self._writer, kind, cluster, to_identity, cluster)
        self._changes.append(Regrouped(kind.identity, to_identity, cluster, from_identity, cluster))

    def move_spans(self, spans: Sequence[StoredSpan], to_identity: int) -> None:
        """Give some spans of one cluster to an object or a place. Unless they are all of it, they form a new one."""
        first = spans[0]
        kind = first.kind
        if first.identity == to_identity or len(spans) == cluster_size(self._writer, kind, first.cluster):
            self.move_cluster(kind, first.cluster, first.identity, to_identity)
            return
        cluster = self._writer.new_cluster(kind)
        for span in spans:
            move_span(self._writer, kind, span.id, to_identity, cluster)
        self._changes.append(Regrouped(kind.identity, to_identity, cluster, first.identity, first.cluster))

    def add_action(self, action: Action) -> None:
        insert_action(self._writer, action)
        self._changes.append(ActionAdded(action.id, action.recording))

    def remove_action(self, action: Action) -> None:
        delete_action(self._writer, action.id)
        self._changes.append(ActionRemoved(action))

    def add_checked_time(self, time: CheckedTime) -> None:
        id = self._writer.new_id("checked_time")
        insert_checked_time(self._writer, id, time)
        self._changes.append(TimeChecked(id, time.recording))

    def record(self, summary: str) -> None:
        """Add the changes to the log as one correction, unless there are none."""
        if self._changes:
            add_correction(self._writer, summary, self._changes)


def undo_latest(writer: Writer) -> str | None:
    """Take back the latest correction and return its summary, or None if there is none."""
    correction = latest_correction(writer)
    if correction is None:
        return None
    for change in reversed(correction.changes):
        _take_back(writer, change)
    delete_correction(writer, correction.id)
    return correction.summary


def _take_back(writer: Writer, change: Change) -> None:
    match change:
        case SpanAdded():
            delete_span(writer, KINDS[change.kind], change.id)
        case SpanRemoved():
            insert_span(writer, change.span)
        case Renamed():
            set_name(writer, KINDS[change.kind], change.identity, change.old_name)
        case Regrouped():
            move_cluster(writer, KINDS[change.kind], change.cluster, change.old_identity, change.old_cluster)
        case ActionAdded():
            delete_action(writer, change.id)
        case TimeChecked():
            delete_checked_time(writer, change.id)
        case ActionRemoved():
            insert_action(writer, change.action)
