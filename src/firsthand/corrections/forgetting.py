"""Removing a recording, or some of its time, from a memory, with all that the corrections say of it."""

from collections.abc import Callable
from dataclasses import dataclass

from firsthand.base.errors import SettingError
from firsthand.base.records import Recording
from firsthand.base.spans import Interval
from firsthand.base.times import checked_seconds
from firsthand.corrections.cutting_out import TimeCutter
from firsthand.corrections.times import SHORTEST_S
from firsthand.corrections.users_work import identities_of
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
from firsthand.store.correction_log import Correction, delete_correction, read_corrections, save_correction
from firsthand.store.identities import cluster_owners, delete_if_empty, identity_ids, set_name
from firsthand.store.kinds import KINDS, Kind
from firsthand.store.spans import read_claims
from firsthand.store.writer import Writer


@dataclass
class Survivors:
    """The clusters and identities of one kind that the rest of the memory still needs, now or after an undo."""

    clusters: set[int]
    identities: set[int]
    emptied: set[int]  # identities that were seen only in what is forgotten


def forget_recording(writer: Writer, recording: int) -> None:
    seen_before = _seen_identities(writer)
    writer.delete_recording(recording)
    _clean_up(writer, seen_before, lambda change: [] if _recording_of(change) == recording else [change])


def forget_time(writer: Writer, recording: Recording, start_s: float, end_s: float) -> None:
    """Remove a time of a recording, and cut what crosses it. It may reach into video that is not indexed yet."""
    interval = checked_interval(recording, start_s, end_s)
    seen_before = _seen_identities(writer)
    writer.erase_time(recording.id, interval)
    cutter = TimeCutter(writer, recording.id, interval)
    cutter.cut_rows()
    _clean_up(writer, seen_before, cutter.what_is_left)


def checked_interval(recording: Recording, start_s: float, end_s: float) -> Interval:
    """Return the times, or raise SettingError if they are nothing that could be forgotten of the recording."""
    interval = Interval(checked_seconds(start_s), checked_seconds(end_s))
    if interval.end_s - interval.start_s < SHORTEST_S:
        raise SettingError(f"the end ({end_s:g} s) must be after the start ({start_s:g} s)")
    files_s = sum(part.duration_s for part in recording.parts)
    known_s = max(recording.duration_s, files_s)
    if not 0 <= interval.start_s < known_s:
        raise SettingError(f"{start_s:g} to {end_s:g} s is outside the recording's {known_s:.1f} s")
    return interval


def _seen_identities(writer: Writer) -> dict[Kind, set[int]]:
    """Return the objects and places that have a span, or a claim to one."""
    return {kind: _survivors(writer, kind, set()).identities for kind in KINDS.values()}


def _clean_up(
    writer: Writer, seen_before: dict[Kind, set[int]], what_is_left: Callable[[Change], list[Change]]
) -> None:
    """Rewrite the log with `what_is_left` of each change, and drop the names and identities that nothing needs."""
    survivors = {kind: _survivors(writer, kind, seen_before[kind]) for kind in KINDS.values()}

    # Latest first, as an undo would go: an earlier change matters only to what survives the later ones.
    for correction in reversed(read_corrections(writer)):
        kept: list[Change] = []
        has_lost_a_change = False
        for change in reversed(correction.changes):
            parts = [part for part in reversed(what_is_left(change)) if _is_needed(part, survivors)]
            has_lost_a_change = has_lost_a_change or not parts
            kept += parts
        _save_what_is_left(writer, correction, kept[::-1], has_lost_a_change, survivors)

    for kind, surviving in survivors.items():
        delete_if_empty(writer, kind, identity_ids(writer, kind) - surviving.identities)
        for identity in surviving.emptied:
            set_name(writer, kind, identity, None)


def _survivors(writer: Writer, kind: Kind, seen_before: set[int]) -> Survivors:
    owners = cluster_owners(writer, kind)
    owners.update((claim.cluster, claim.identity) for claim in read_claims(writer, kind))
    identities = set(owners.values())
    return Survivors(set(owners), identities, emptied=seen_before - identities)


def _recording_of(change: Change) -> int | None:
    match change:
        case SpanAdded() | ActionAdded() | TimeChecked():
            return change.recording
        case ActionRemoved():
            return change.action.recording
        case SpanRemoved():
            return change.span.recording
    return None


def _is_needed(change: Change, survivors: dict[Kind, Survivors]) -> bool:
    """Return whether the change touches anything that stays, and note what taking it back would bring to life."""
    match change:
        case SpanRemoved():
            surviving = survivors[change.span.kind]
            surviving.clusters.add(change.span.cluster)
            surviving.identities.add(change.span.identity)
            return True
        case Regrouped():
            surviving = survivors[KINDS[change.kind]]
            if change.cluster not in surviving.clusters:
                return False
            surviving.clusters.add(change.old_cluster)
            surviving.identities.add(change.old_identity)
            return True
        case Renamed():
            surviving = survivors[KINDS[change.kind]]
            return change.identity in surviving.identities and change.identity not in surviving.emptied
    return True


def _save_what_is_left(
    writer: Writer,
    correction: Correction,
    kept: list[Change],
    has_lost_a_change: bool,
    survivors: dict[Kind, Survivors],
) -> None:
    """A summary may quote names, so it is cut to its first word if the correction touched what is forgotten."""
    if not kept:
        delete_correction(writer, correction.id)
        return
    names_the_emptied = any(
        surviving.emptied.intersection(identities_of(change, kind))
        for change in kept
        for kind, surviving in survivors.items()
    )
    summary = correction.summary
    if names_the_emptied or has_lost_a_change:
        summary = f"{str(summary).partition(' ')[0]} (partly forgotten)"
    if (summary, kept) != (correction.summary, correction.changes):
        save_correction(writer, Correction(correction.id, summary, kept))
