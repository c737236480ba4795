"""A timeline as flat tables, each a dict of columns that `pandas.DataFrame` takes as it is."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from firsthand.base.records import Action, Interaction, Recording, Visit
from firsthand.exporters.text import csv_text
from firsthand.query.summary import summarise
from firsthand.query.timeline import Timeline

Row = dict[str, Any]
SPAN = ("id", "recording", "start_s", "end_s")
CONTEXT = ("duration_s", "started_at", "ended_at", "recording_name", "tags")
INTERACTION = (*SPAN, "hand", "object", "object_name", "place", "place_name", *CONTEXT)
VISIT = (*SPAN, "place", "place_name", *CONTEXT)
ACTION = (*SPAN, "label", "predicted", *CONTEXT)
SEEN = ("start_seen", "end_seen")
RECORDING = ("id", "name", "files", "duration_s", "complete", "started_at", "tags")
BOX = ("time_s", "x0", "y0", "x1", "y1")
CSV_COLUMNS = ("kind", *INTERACTION, "label", "predicted", *SEEN)


def tables(timeline: Timeline) -> dict[str, dict[str, list]]:
    """Each kind of span, and objects, places, recordings and boxes. A tag `KEY=VALUE` also gives a column `tag_KEY`."""
    summary, (interactions, visits, actions) = summarise(timeline), _span_rows(timeline)
    keyed = sorted({key for one in timeline.recordings for key in keyed_tags(one)})
    tags = {one.id: {f"tag_{key}": value for key, value in keyed_tags(one).items()} for one in timeline.recordings}
    extra = tuple(f"tag_{key}" for key in keyed)
    recordings = [
        {**vars(one), **tags[one.id], "name": one.name, "started_at": one.clock_at(0)} for one in timeline.recordings
    ]
    return {
        "interactions": _columns(INTERACTION + SEEN + extra, [row | tags[row["recording"]] for row in interactions]),
        "visits": _columns(VISIT + extra, [row | tags[row["recording"]] for row in visits]),
        "actions": _columns(ACTION + extra, [row | tags[row["recording"]] for row in actions]),
        "objects": _columns(("id", "name", "interactions", "held_s", "hands", "places"), _by_id(summary.objects)),
        "places": _columns(("id", "name", "visits", "stayed_s"), _by_id(summary.places)),
        "recordings": _columns(RECORDING + extra, recordings),
        "boxes": _boxes(timeline.interactions),
    }


def as_csv(timeline: Timeline) -> str:
    """One row for each interaction, visit and action."""
    interactions, visits, actions = _span_rows(timeline)
    rows = sorted(visits + interactions + actions, key=lambda row: (row["recording"], row["start_s"]))
    return csv_text(CSV_COLUMNS, ([_flat(row.get(column)) for column in CSV_COLUMNS] for row in rows))


def keyed_tags(recording: Recording) -> dict[str, str]:
    values: dict[str, str] = {}
    for key, equals, value in (map(str.strip, tag.partition("=")) for tag in recording.tags):
        if key and equals:
            values[key] = f"{values[key]}; {value}" if key in values else value
    return values


def _span_rows(timeline: Timeline) -> tuple[list[Row], list[Row], list[Row]]:
    """An interaction's place is the first one visited during it."""
    objects, places = ({one.id: one.name for one in group} for group in (timeline.objects, timeline.places))
    recordings = {one.id: (one, one.name) for one in timeline.recordings}
    places_of = timeline.places_by_interaction()

    def row(span: Interaction | Visit | Action, place: int | None, **own: object) -> Row:
        recording, name = recordings[span.recording]
        return vars(span) | own | {
            "place": place,
            "place_name": None if place is None else places[place],
            "duration_s": span.end_s - span.start_s,
            "started_at": recording.clock_at(span.start_s),
            "ended_at": recording.clock_at(span.end_s),
            "recording_name": name,
            "tags": recording.tags,
        }  # fmt: skip

    interactions = [
        row(one, next(iter(places_of[one.id]), None), kind="interaction", object_name=objects[one.object])
        for one in timeline.interactions
    ]
    visits = [row(one, one.place, kind="visit") for one in timeline.visits]
    return interactions, visits, [row(one, None, kind="action") for one in timeline.actions]


def _boxes(interactions: Sequence[Interaction]) -> dict[str, list]:
    owners = [one for one in interactions for _ in one.boxes]
    columns: dict[str, list] = {"interaction": [one.id for one in owners]}
    columns |= {name: [getattr(one, name) for one in owners] for name in ("recording", "hand", "object")}
    return columns | {name: [box[index] for one in interactions for box in one.boxes] for index, name in enumerate(BOX)}


def _by_id(uses: Sequence[Any]) -> list[Row]:
    return sorted(map(vars, uses), key=lambda row: row["id"])


def _columns(names: Sequence[str], rows: Sequence[Row]) -> dict[str, list]:
    return {name: [row.get(name) for row in rows] for name in names}


def _flat(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds")
    return "; ".join(value) if isinstance(value, tuple) else value
