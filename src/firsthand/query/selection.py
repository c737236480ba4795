"""The records that pass the filters of an export or of statistics. The filters mean what they do in a question."""

import datetime
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from firsthand.base.errors import SettingError
from firsthand.base.geometry import Side
from firsthand.base.records import Action, Interaction, OutOfView, Visit
from firsthand.base.spans import TOUCHING_S, Interval, grouped, intersection, total_s, union
from firsthand.query.names import Reference, checked_hand, find_all, find_label
from firsthand.query.questions.ask import answer_question
from firsthand.query.questions.rules import INSTANT_S
from firsthand.query.scope import Date, Scope
from firsthand.query.search.matching import Search
from firsthand.query.timeline import Timeline
from firsthand.query.times import parse_time
from firsthand.store.kinds import PLACES
from firsthand.store.reader import Reader, reading

GivenTime = float | str | datetime.datetime  # seconds, "1:15", or a date and time
RecordedSpan = Interaction | Visit | Action | OutOfView
IntervalsByRecording = Mapping[int, Sequence[Interval]]


@dataclass(frozen=True)
class Filters:
    """What a user asks to be kept. `Memory.export` describes each filter."""

    recording: Reference | Sequence[Reference] | None = None
    tag: str | Sequence[str] | None = None
    date: Date | None = None
    start: GivenTime | None = None
    end: GivenTime | None = None
    at: GivenTime | None = None
    place: Reference | None = None
    action: str | None = None
    hand: Side | None = None
    object: Reference | None = None
    text: str | None = None
    image: Any = None
    checked: bool | None = None

    def given(self, names: Iterable[str]) -> list[str]:
        """Return those of the named filters that have a value."""
        return [name for name in names if getattr(self, name) is not None]


THING_FILTERS = ("object", "text", "image")


@dataclass(frozen=True)
class Selection:
    """The records that were kept, and the `intervals` of each recording that lie within the days and times.

    `undated` has the ids of the recordings that a day or a time of day could not search, in whole or in part.
    """

    timeline: Timeline
    intervals: IntervalsByRecording
    undated: list[int]
    only_checked: bool = False

    def check_whole_recordings(self) -> None:
        """Raise SettingError if only a part of a recording was kept, for which shares of its time would be wrong."""
        for recording in self.timeline.recordings:
            if total_s(self.intervals[recording.id]) < recording.duration_s - TOUCHING_S:
                raise SettingError(
                    f"only a part of recording {recording.id} lies on those days, and figures are of whole "
                    "recordings; give more days, or choose by recording"
                )


def select(search: Search, filters: Filters, with_boxes: bool = False) -> Selection:
    """Return the records of the memory at `search.path` that pass all the filters. A span is kept whole or not at all.

    The hand and the thing leave the visits and actions around the interactions as they are.
    """
    if len(filters.given(THING_FILTERS)) > 1:
        raise SettingError(f"give only one of {', '.join(THING_FILTERS)}")
    object_ids = _objects_found(search, filters) if filters.given(THING_FILTERS) else None

    with reading(search.path) as reader:
        scope = Scope(reader, filters.recording, filters.tag, filters.date)
        start, end, at = (
            None if time is None else parse_time(time) for time in (filters.start, filters.end, filters.at)
        )
        needs_dates = bool(filters.date) or any(isinstance(time, datetime.datetime) for time in (start, end, at))
        intervals = _intervals(scope, start, end, at)
        has_times = needs_dates or bool(filters.given(("start", "end", "at")))
        recording_ids = sorted(id for id in scope.recordings if intervals[id] or not has_times)
        if not recording_ids and reader.recordings():
            undated = ", ".join(map(str, scope.undated)) if needs_dates else ""
            hint = f"; recording {undated} has no date, which `firsthand tag --started` gives" if undated else ""
            raise SettingError(f"no recording passes the filters{hint}")

        hand = checked_hand(filters.hand)
        interactions = [
            hold
            for id in recording_ids
            for hold in reader.interactions(recording=id, hand=hand, with_boxes=with_boxes)
            if object_ids is None or hold.object in object_ids
        ]
        visits = [visit for id in recording_ids for visit in reader.visits(recording=id)]
        actions = [action for id in recording_ids for action in reader.actions(recording=id)]
        out_of_view = [
            absence for id in recording_ids for absence in reader.out_of_view(id) if hand in (None, absence.hand)
        ]

        if filters.checked:
            interactions = [hold for hold in interactions if hold.checked]
            visits = [visit for visit in visits if visit.checked]
            actions = [action for action in actions if action.checked]

        limits = [intervals] if has_times else []
        if filters.place is not None:
            place_ids = find_all(reader, PLACES, filters.place)
            visits = [visit for visit in visits if visit.place in place_ids]
            limits.append(_times_of(visits))
        if filters.action is not None:
            label = find_label(reader, filters.action)
            actions = [action for action in actions if action.label == label]
            limits.append(_times_of(actions))

        timeline = _timeline(
            reader,
            scope,
            recording_ids,
            [hold for hold in interactions if _meets_all(hold, limits)],
            [visit for visit in visits if _meets_all(visit, limits)],
            [action for action in actions if _meets_all(action, limits)],
            [absence for absence in out_of_view if _meets_all(absence, limits)],
        )
    if filters.given((*THING_FILTERS, "hand")) or limits:
        timeline = replace(timeline, checked_time=[])  # or the time of what was left out would seem checked and empty
    return Selection(timeline, intervals, scope.undated if needs_dates else [], bool(filters.checked))


def _objects_found(search: Search, filters: Filters) -> set[int]:
    """Return the objects for which a question with the same name, words or image is answered."""
    answer = answer_question(
        search,
        "when",
        object=filters.object,
        text=filters.text,
        image=filters.image,
        recording=filters.recording,
        tag=filters.tag,
        date=filters.date,
    )
    if answer.match is None:
        subject = "the image" if filters.text is None else repr(filters.text)
        raise SettingError(f"nothing that was held matches {subject}")
    return {result.object for result in answer.results if result.object is not None}


def _intervals(
    scope: Scope,
    start: float | datetime.datetime | None,
    end: float | datetime.datetime | None,
    at: float | datetime.datetime | None,
) -> IntervalsByRecording:
    """Return the parts of each recording in the scope that lie between two times, or at one."""
    if at is None:
        if isinstance(start, int | float) and isinstance(end, int | float) and end <= start:
            raise SettingError(f"the times end at {end:g} s, which is not after their start at {start:g} s")
        return scope.intervals_between(start, end)
    if start is not None or end is not None:
        raise SettingError("give one time, or a start and an end, not both")
    instants: dict[int, list[Interval]] = {id: [] for id in scope.recordings}
    for id, time_s in scope.moments_at(at):
        instants[id].append(Interval(time_s, time_s + INSTANT_S))
    on_the_days = scope.intervals_between(None, None)
    return {id: intersection(instants[id], on_the_days[id]) for id in instants}


def _times_of(spans: Iterable[RecordedSpan]) -> IntervalsByRecording:
    return {id: union(own) for id, own in grouped(spans, lambda span: span.recording).items()}


def _meets_all(span: RecordedSpan, limits: Sequence[IntervalsByRecording]) -> bool:
    """Return whether some moment of the span lies within every limit."""
    parts = [Interval(span.start_s, span.end_s)]
    for limit in limits:
        parts = intersection(parts, limit.get(span.recording, ()))
    return bool(parts)


def _timeline(
    reader: Reader,
    scope: Scope,
    recording_ids: Sequence[int],
    interactions: list[Interaction],
    visits: list[Visit],
    actions: list[Action],
    out_of_view: list[OutOfView],
) -> Timeline:
    """Return the spans with their recordings, and with only those objects and places that occur in them."""
    held_ids = {hold.object for hold in interactions}
    visited_ids = {visit.place for visit in visits}
    return Timeline(
        recordings=[scope.recordings[id] for id in recording_ids],
        interactions=interactions,
        visits=visits,
        objects=[object for object in reader.objects() if object.id in held_ids],
        places=[place for place in reader.places() if place.id in visited_ids],
        actions=actions,
        out_of_view=out_of_view,
        checked_time=[time for id in recording_ids for time in reader.checked_time(recording=id)],
    )
