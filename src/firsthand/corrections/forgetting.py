"""Removing a recording from a memory, with all that the corrections say of it."""

from dataclasses import dataclass

from firsthand.corrections.users_work import identities_of
from firsthand.store.changes import ActionAdded, ActionRemoved, Change, Regrouped, Renamed, SpanAdded, SpanRemoved
from firsthand.store.correction_log import Correction, delete_correction, read_corrections, save_correction
from firsthand.store.identities import cluster_owners, delete_if_empty, identity_ids, set_name
from firsthand.store.kinds import KINDS, Kind
from firsthand.store.spans import read_claims
from firsthand.store.writer import Writer


@dataclass
class Survivors:
    """The clusters and identities of one kind that other recordings still need, now or after an undo."""

    clusters: set[int]
    identities: set[int]
    emptied: set[int]  # identities that were seen only in the forgotten recording


def forget_recording(writer: Writer, recording: int) -> None:
    seen_before = {kind: set(cluster_owners(writer, kind).values()) for kind in KINDS.values()}
    writer.delete_recording(recording)
    survivors = {kind: _survivors(writer, kind, seen_before[kind]) for kind in KINDS.values()}

    # Latest first, as an undo would go: an earlier change matters only to what survives the later ones.
    for correction in reversed(read_corrections(writer)):
        kept = [change for change in reversed(correction.changes) if _survives(change, recording, survivors)]
        _save_what_is_left(writer, correction, kept[::-1], survivors)

    for kind, surviving in survivors.items():
        delete_if_empty(writer, kind, identity_ids(writer, kind) - surviving.identities)
        for identity in surviving.emptied:
            set_name(writer, kind, identity, None)


def _survivors(writer: Writer, kind: Kind, seen_before: set[int]) -> Survivors:
    owners = cluster_owners(writer, kind)
    owners.update((claim.cluster, claim.identity) for claim in read_claims(writer, kind))
    identities = set(owners.values())
    return Survivors(set(owners), identities, emptied=seen_before - identities)


def _survives(change: Change, recording: int, survivors: dict[Kind, Survivors]) -> bool:
    """Return whether the change touches another recording, and note what taking it back would bring to life."""
    match change:
        case SpanAdded() | ActionAdded():
            return change.recording != recording
        case ActionRemoved():
            return change.action.recording != recording
        case SpanRemoved():
            if change.span.recording == recording:
                return False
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


def _save_what_is_left(
    writer: Writer, correction: Correction, kept: list[Change], survivors: dict[Kind, Survivors]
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
    if names_the_emptied or len(kept) < len(correction.changes):
        summary = f"{str(correction.summary).partition(' ')[0]} (partly forgotten)"
        save_correction(writer, Correction(correction.id, summary, kept))
