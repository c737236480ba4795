"""Corrections to objects and places."""

from collections import defaultdict
from collections.abc import Sequence

from firsthand.base.errors import SettingError
from firsthand.corrections.journal import Journal
from firsthand.store.identities import add_identity, clusters_of, name_of
from firsthand.store.kinds import Kind
from firsthand.store.spans import spans_of_identity
from firsthand.store.stored_span import StoredSpan
from firsthand.store.writer import Writer


def rename_identity(writer: Writer, kind: Kind, identity: int, name: str | None) -> None:
    summary = f"Rename {_label(writer, kind, identity)} to {name or 'nothing'}"
    journal = Journal(writer)
    journal.rename(kind, identity, name)
    journal.record(summary)


def merge_identities(writer: Writer, kind: Kind, identities: Sequence[int]) -> None:
    """Make them one, with the first one's id and the first name among them."""
    kept, *others = dict.fromkeys(identities) or [0]
    if not others:
        raise SettingError(f"a merge needs two different {kind.identities}")
    summary = "Merge " + " and ".join(_label(writer, kind, identity) for identity in [kept, *others])
    names = [name_of(writer, kind, identity) for identity in identities]

    journal = Journal(writer)
    for other in others:
        for cluster in clusters_of(writer, kind, other):
            journal.move_cluster(kind, cluster, other, kept)
    journal.rename(kind, kept, next(filter(None, names), None))
    journal.record(summary)


def split_spans(writer: Writer, kind: Kind, spans: Sequence[StoredSpan], to_identity: int | None) -> int:
    """Give the spans to a known object or place, or else to a new one. Return its id."""
    if not spans:
        raise SettingError(f"there are no {kind.spans} to split off")
    identity = to_identity or add_identity(writer, kind)
    by_cluster = defaultdict(list)
    for span in dict.fromkeys(spans):
        by_cluster[span.cluster].append(span)

    journal = Journal(writer)
    for members in by_cluster.values():
        journal.move_spans(members, identity)
    what = f"{kind.span} {spans[0].id}" if len(spans) == 1 else f"{len(spans)} {kind.spans}"
    journal.record(f"Move {what} to {_label(writer, kind, identity)}")
    return identity


def delete_identity(writer: Writer, kind: Kind, identity: int) -> None:
    """Delete all the spans of an object or a place. Its row stays, for an undo."""
    journal = Journal(writer)
    for span in spans_of_identity(writer, kind, identity):
        journal.remove_span(span)
    journal.record(f"Delete {_label(writer, kind, identity)}")


def _label(writer: Writer, kind: Kind, identity: int) -> str:
    return name_of(writer, kind, identity) or f"{kind.identity} {identity}"
