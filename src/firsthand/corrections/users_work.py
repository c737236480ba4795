"""What users have made of a memory's objects or places, which no later fold may change."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from firsthand.store.changes import Change, Regrouped, Renamed, SpanAdded, SpanRemoved
from firsthand.store.correction_log import read_corrections
from firsthand.store.kinds import Kind
from firsthand.store.reader import Reader
from firsthand.store.spans import NO_IDENTITY, read_claims
from firsthand.store.stored_span import StoredSpan


@dataclass
class UsersWork:
    """Of one kind: objects with their interactions, or places with their visits."""

    drawn: set[int] = field(default_factory=set)  # ids of the spans that a user made, changed or checked
    removed: defaultdict[int, list[StoredSpan]] = field(default_factory=lambda: defaultdict(list))  # by recording
    checked: defaultdict[int, list[StoredSpan]] = field(default_factory=lambda: defaultdict(list))  # only times
    settled: set[int] = field(default_factory=set)  # identities that a user named, merged, split or added to
    regrouped: set[int] = field(default_factory=set)  # those of them that a user merged, split or added to
    needed: set[int] = field(default_factory=set)  # identities whose rows an undo needs


def read_users_work(reader: Reader, kind: Kind, settled_after: int = 0) -> UsersWork:
    """Return what the corrections have made. Only those with an id above `settled_after` settle an identity."""
    work = UsersWork()
    for correction in read_corrections(reader):
        for change in correction.changes:
            identities = identities_of(change, kind)
            if not identities:
                continue
            work.needed.update(identities)
            if isinstance(change, SpanRemoved):
                work.removed[change.span.recording].append(change.span)
                continue
            if correction.id > settled_after:
                work.settled.update(identities)
            if not isinstance(change, Renamed):
                work.regrouped.update(identities)
            if isinstance(change, SpanAdded):
                work.drawn.add(change.id)

    for claim in read_claims(reader, kind):
        if claim.identity == NO_IDENTITY:
            work.removed[claim.recording].append(claim)
    for time in reader.checked_time():
        if time.track != "action":
            stretch = StoredSpan(0, time.recording, time.track, time.start_s, time.end_s, NO_IDENTITY, 0)
            if stretch.kind is kind:
                work.checked[time.recording].append(stretch)
    if not settled_after:
        work.settled.update(reader.names(kind))
    return work


def identities_of(change: Change, kind: Kind) -> Iterable[int]:
    """Return the objects, or the places, that a change speaks of."""
    match change:
        case SpanRemoved() if change.span.kind is kind:
            return [change.span.identity]
        case SpanAdded() | Renamed() if change.kind == kind.identity:
            return [change.identity]
        case Regrouped() if change.kind == kind.identity:
            return [change.identity, change.old_identity]
    return []
