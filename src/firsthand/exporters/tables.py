"""A timeline as flat tables, each a dict of columns that `pandas.DataFrame` takes as it is."""

from collections.abc import Sequence
from typing import Any

from firsthand.base.records import Action, Interaction, Object, Place, Recording, Visit
from firsthand.query.summary import summarise
from firsthand.query.timeline import Timeline

SPAN_COLUMNS = ("id", "recording", "start_s", "end_s")
CONTEXT_COLUMNS = ("duration_s", "started_at", "ended_at", "recording_name", "tags")
INTERACTION_COLUMNS = (*SPAN_COLUMNS, "hand", "object", "object_name", "place", "place_name", *CONTEXT_COLUMNS)
DOUBT_COLUMNS = ("start_seen", "end_seen", "confidence")
VISIT_COLUMNS = (*SPAN_COLUMNS, "place", "place_name", *CONTEXT_COLUMNS, "checked")
ACTION_COLUMNS = (*SPAN_COLUMNS, "label", "predicted", *CONTEXT_COLUMNS, "checked")
OBJECT_COLUMNS = ("id", "name", "interactions", "held_s", "hands", "places", "guess")
PLACE_COLUMNS = ("id", "name", "visits", "stayed_s", "guess")
RECORDING_COLUMNS = ("id", "name", "files", "duration_s", "complete", "started_at", "tags")
OUT_OF_VIEW_COLUMNS = ("recording", "start_s", "end_s", "hand")
CHECKED_TIME_COLUMNS = ("recording", "start_s", "end_s", "track", "coder")
BOX_COLUMNS = ("time_s", "x0", "y0", "x1", "y1")

TableRow = dict[str, Any]


def tables(timeline: Timeline) -> dict[str, dict[str, list]]:
    """Return a table of each kind of span, and of objects, places, recordings, unseen and checked time, and boxes.

    A tag `KEY=VALUE` also gives a column `tag_KEY`.
    """
    summary = summarise(timeline)
    interactions, visits, actions = span_rows(timeline)
    tag_columns = tuple(f"tag_{key}" for key in tag_keys(timeline.recordings))
    tag_cells = {
        recording.id: {f"tag_{key}": value for key, value in keyed_tags(recording).items()}
        for recording in timeline.recordings
    }
    recordings = [
        vars(recording) | tag_cells[recording.id] | {"name": recording.name, "started_at": recording.clock_at(0)}
        for recording in timeline.recordings
    ]

    def with_tags(columns: tuple[str, ...], rows: list[TableRow]) -> dict[str, list]:
        return _columns(columns + tag_columns, [row | tag_cells[row["recording"]] for row in rows])

    return {
        "interactions": with_tags((*INTERACTION_COLUMNS, *DOUBT_COLUMNS, "checked"), interactions),
        "visits": with_tags(VISIT_COLUMNS, visits),
        "actions": with_tags(ACTION_COLUMNS, actions),
        "objects": _columns(OBJECT_COLUMNS, _rows_by_id(summary.objects, timeline.objects)),
        "places": _columns(PLACE_COLUMNS, _rows_by_id(summary.places, timeline.places)),
        "recordings": _columns(RECORDING_COLUMNS + tag_columns, recordings),
        "out_of_view": with_tags(OUT_OF_VIEW_COLUMNS, list(map(vars, timeline.out_of_view))),
        "boxes": _box_columns(timeline.interactions),
        "checked_time": with_tags(CHECKED_TIME_COLUMNS, list(map(vars, timeline.checked_time))),
    }


def span_rows(timeline: Timeline) -> tuple[list[TableRow], list[TableRow], list[TableRow]]:
    """Return the rows of the interactions, the visits and the actions.

    An interaction's place is the first that was visited during it.
    """
    object_names = {object.id: object.name for object in timeline.objects}
    place_names = {place.id: place.name for place in timeline.places}
    recordings = {recording.id: recording for recording in timeline.recordings}
    recording_names = {recording.id: recording.name for recording in timeline.recordings}
    places_during = timeline.places_by_interaction()

    def row(kind: str, span: Interaction | Visit | Action, place: int | None) -> TableRow:
        recording = recordings[span.recording]
        return vars(span) | {
            "kind": kind,
            "checked": span.checked,
            "place": place,
            "place_name": None if place is None else place_names[place],
            "duration_s": span.end_s - span.start_s,
            "started_at": recording.clock_at(span.start_s),
            "ended_at": recording.clock_at(span.end_s),
            "recording_name": recording_names[span.recording],
            "tags": recording.tags,
        }

    interactions = []
    for interaction in timeline.interactions:
        first_place = next(iter(places_during[interaction.id]), None)
        interactions.append(row("interaction", interaction, first_place))
        interactions[-1]["object_name"] = object_names[interaction.object]
    visits = [row("visit", visit, visit.place) for visit in timeline.visits]
    actions = [row("action", action, None) for action in timeline.actions]
    return interactions, visits, actions


def keyed_tags(recording: Recording) -> dict[str, str]:
    """Return the recording's tags of the form KEY=VALUE. Several values of one key are joined."""
    values: dict[str, str] = {}
    for tag in recording.tags:
        key, equals, value = map(str.strip, tag.partition("="))
        if key and equals:
            values[key] = f"{values[key]}; {value}" if key in values else value
    return values


def tag_keys(recordings: Sequence[Recording]) -> list[str]:
    return sorted({key for recording in recordings for key in keyed_tags(recording)})


def _box_columns(interactions: Sequence[Interaction]) -> dict[str, list]:
    boxes = [box for interaction in interactions for box in interaction.boxes]
    owners = [interaction for interaction in interactions for _ in interaction.boxes]
    columns: dict[str, list] = {"interaction": [interaction.id for interaction in owners]}
    for name in ("recording", "hand", "object"):
        columns[name] = [getattr(interaction, name) for interaction in owners]
    for index, name in enumerate(BOX_COLUMNS):
        columns[name] = [box[index] for box in boxes]
    return columns


def _rows_by_id(totals: Sequence[Any], identities: Sequence[Object] | Sequence[Place]) -> list[TableRow]:
    totals_by_id = {total.id: vars(total) for total in totals}
    return [totals_by_id[identity.id] | {"guess": identity.guessed_label} for identity in identities]


def _columns(names: Sequence[str], rows: Sequence[TableRow]) -> dict[str, list]:
    return {name: [row.get(name) for row in rows] for name in names}
