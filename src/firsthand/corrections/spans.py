"""Corrections to single interactions and visits."""

from dataclasses import replace

from firsthand.base.errors import SettingError
from firsthand.corrections.evidence import with_evidence
from firsthand.corrections.journal import Journal
from firsthand.corrections.overlaps import pieces_outside
from firsthand.corrections.times import SHORTEST_S, checked_times, has_picture_around
from firsthand.store.identities import add_identity
from firsthand.store.kinds import OBJECTS, PLACES, Kind
from firsthand.store.reader import Reader
from firsthand.store.spans import span_by_id, spans_during
from firsthand.store.stored_span import StoredSpan, TrackName
from firsthand.store.writer import Writer


def find_span(reader: Reader, kind: Kind, id: int) -> StoredSpan:
    span = span_by_id(reader, kind, id)
    if span is None:
        raise SettingError(f"there is no {kind.span} {id}")
    return span


def add_span(
    writer: Writer,
    recording: int,
    track: TrackName,
    start_s: float,
    end_s: float,
    identity: int | None,
    name: str | None,
) -> int:
    """Add a span to a known object or place, or else to a new one, which may get a name. Return the span's id."""
    kind = PLACES if track == "place" else OBJECTS
    identity = identity or add_identity(writer, kind)
    span = StoredSpan(writer.new_id(kind.spans), recording, track, start_s, end_s, identity, cluster=0)

    journal = Journal(writer)
    put_span(writer, journal, span, replacing=None)
    if name:
        journal.rename(kind, identity, name)
    journal.record("Add an interaction" if kind is OBJECTS else "Add a visit")
    return span.id


def adjust_span(
    writer: Writer, span: StoredSpan, start_s: float | None, end_s: float | None, hand: TrackName | None
) -> None:
    """Move a boundary, or change the hand. What is None stays as it is."""
    adjusted = replace(
        span,
        start_s=span.start_s if start_s is None else start_s,
        end_s=span.end_s if end_s is None else end_s,
        track=hand or span.track,
    )
    journal = Journal(writer)
    journal.remove_span(span)
    put_span(writer, journal, adjusted, replacing=span)
    journal.record(f"Change the {'hand' if hand else 'time'} of {span.kind.span} {span.id}")


def cut_span(writer: Writer, span: StoredSpan, at_s: float) -> int:
    """Make two spans of one, and return the id of the second."""
    kind = span.kind
    if not span.start_s < at_s < span.end_s:
        raise SettingError(f"{kind.span} {span.id} lasts from {span.start_s:g} to {span.end_s:g} s, not at {at_s}")
    first = replace(span, end_s=at_s)
    second = replace(span, id=writer.new_id(kind.spans), start_s=at_s)

    journal = Journal(writer)
    journal.remove_span(span)
    put_span(writer, journal, first, replacing=span)
    put_span(writer, journal, second, replacing=span)
    journal.record(f"Cut {kind.span} {span.id} in two")
    return second.id


def delete_span(writer: Writer, span: StoredSpan) -> None:
    journal = Journal(writer)
    journal.remove_span(span)
    journal.record(f"Delete {span.kind.span} {span.id}")


def put_span(writer: Writer, journal: Journal, span: StoredSpan, replacing: StoredSpan | None) -> None:
    """Store a span that a user drew, with the boxes and the feature of its time."""
    (recording,) = writer.recordings(only=span.recording)
    start_s, end_s = checked_times(recording, span.start_s, span.end_s)
    span = replace(span, start_s=start_s, end_s=end_s, confidence=1.0, checked=True)

    displaced = _make_room(writer, journal, span)
    replaced = [replacing] if replacing else []
    replaced += [other for other in displaced if other.identity == span.identity]
    clusters = [other.cluster for other in replaced if other.identity == span.identity]
    cluster = clusters[0] if clusters else writer.new_cluster(span.kind)
    span = with_evidence(writer, replace(span, cluster=cluster), replaced)

    # A user who moves a boundary has seen it, if the recording shows it at all.
    if not replacing or start_s != replacing.start_s:
        span = replace(span, start_seen=has_picture_around(recording, start_s))
    if not replacing or end_s != replacing.end_s:
        span = replace(span, end_seen=has_picture_around(recording, end_s))
    journal.add_span(span)


def _make_room(writer: Writer, journal: Journal, span: StoredSpan) -> list[StoredSpan]:
    """Cut the span's time out of other visits, or of the same object's interactions. Return those as they were."""
    kind = span.kind
    overlapping = spans_during(writer, kind, span.recording, span.track, span.start_s, span.end_s)
    displaced = [other for other in overlapping if kind is PLACES or other.identity == span.identity]
    for other in displaced:
        journal.remove_span(other)
        for number, piece in enumerate(pieces_outside(replace(other, confidence=1.0), [span], SHORTEST_S)):
            journal.add_span(replace(piece, id=writer.new_id(kind.spans)) if number else piece)
    return displaced
