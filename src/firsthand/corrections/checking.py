"""Accepting spans and time as they are. A checked span is a user's, like one that they drew."""

from collections.abc import Sequence
from dataclasses import replace

from firsthand.base.records import Action, CheckedTime, CodedTrack
from firsthand.base.spans import TOUCHING_S, Interval, difference, length_s, overlap_s, union
from firsthand.corrections.journal import Journal
from firsthand.store.actions import actions_during
from firsthand.store.kinds import OBJECTS, PLACES
from firsthand.store.reader import Reader
from firsthand.store.spans import spans_during
from firsthand.store.stored_span import StoredSpan
from firsthand.store.writer import Writer


def check_spans(writer: Writer, spans: Sequence[StoredSpan | Action], coder: str | None) -> None:
    """Check interactions, visits and actions, as one correction."""
    journal = Journal(writer)
    distinct = list(dict.fromkeys(spans))
    for span in distinct:
        _accept(journal, span)
    for span in distinct:
        track: CodedTrack = "action" if isinstance(span, Action) else span.track
        note_checked(writer, journal, CheckedTime(span.recording, span.start_s, span.end_s, track, coder))
    journal.record(_summary("1 span" if len(distinct) == 1 else f"{len(distinct)} spans", coder))


def check_time(writer: Writer, recording: int, time: Interval, tracks: Sequence[CodedTrack], coder: str | None) -> None:
    """Check a time on some tracks, as one correction."""
    journal = Journal(writer)
    for track in tracks:
        check_stretch(writer, journal, CheckedTime(recording, *time, track, coder))
    journal.record(_summary(f"{time.start_s:g} to {time.end_s:g} s of recording {recording}", coder))


def check_stretch(writer: Writer, journal: Journal, time: CheckedTime) -> None:
    """Check the empty time of a stretch, and every span that reaches into it."""
    for span in _spans_in(writer, time):
        if overlap_s(span, time) > TOUCHING_S:
            _accept(journal, span)
    note_checked(writer, journal, time)


def note_checked(writer: Writer, journal: Journal, time: CheckedTime) -> None:
    """Note a time as checked, apart from where the track has an unchecked span or this coder has checked it before."""
    unchecked = [span for span in _spans_in(writer, time) if not span.checked]
    earlier = writer.checked_time(recording=time.recording, track=time.track)
    own = [stretch for stretch in earlier if stretch.coder == time.coder]
    for part in difference(time, union([*unchecked, *own])):
        if length_s(part) > TOUCHING_S:
            journal.add_checked_time(replace(time, start_s=part.start_s, end_s=part.end_s))


def _accept(journal: Journal, span: StoredSpan | Action) -> None:
    if span.checked:
        return
    if isinstance(span, Action):
        journal.remove_action(span)
        journal.add_action(replace(span, predicted=False))
    else:
        journal.remove_span(span)
        journal.add_span(replace(span, checked=True, confidence=1.0))


def _spans_in(reader: Reader, time: CheckedTime) -> Sequence[StoredSpan | Action]:
    if time.track == "action":
        return actions_during(reader, time.recording, time.start_s, time.end_s)
    kind = PLACES if time.track == "place" else OBJECTS
    return spans_during(reader, kind, time.recording, time.track, time.start_s, time.end_s)


def _summary(what: str, coder: str | None) -> str:
    return f"Check {what} ({coder})" if coder else f"Check {what}"
