"""A timeline as JSON or CSV."""

import csv
import io
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from firsthand.errors import OutputError, SettingError
from firsthand.memory.records import Interaction, Visit
from firsthand.query.timeline import Timeline
from firsthand.store.files import replace_file

CSV_COLUMNS = ("kind", "id", "recording", "start_s", "end_s", "hand", "object", "object_name", "place", "place_name")


def rounded(value: Any) -> Any:
    """Plain data with each number to four decimals: finer than a frame and than a pixel."""
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [rounded(item) for item in value]
    return round(value, 4) if isinstance(value, float) else value


def as_json(timeline: Timeline) -> str:
    tables = {name: [vars(row) for row in rows] for name, rows in vars(timeline).items()}
    tables["recordings"] = [one.plain() for one in timeline.recordings]
    return json.dumps(rounded(tables)) + "\n"


def as_csv(timeline: Timeline) -> str:
    """One row for each interaction and visit. An interaction's place is where it began."""
    objects, places = ({one.id: _inert(one.name) for one in group} for group in (timeline.objects, timeline.places))
    places_of = timeline.places_by_interaction()
    text = io.StringIO()
    table = csv.DictWriter(text, CSV_COLUMNS, extrasaction="ignore")
    table.writeheader()
    spans: list[Visit | Interaction] = [*timeline.visits, *timeline.interactions]
    for span in sorted(spans, key=lambda one: (one.recording, one.start_s)):
        row = {**vars(span), "kind": "visit"}
        if isinstance(span, Interaction):
            row.update(kind="interaction", object_name=objects[span.object], place=next(iter(places_of[span.id]), None))
        row.update(start_s=round(span.start_s, 4), end_s=round(span.end_s, 4), place_name=places.get(row["place"]))
        table.writerow(row)
    return text.getvalue()


def _inert(name: str | None) -> str | None:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{name}" if name and name.lstrip().startswith(("=", "+", "-", "@")) else name


FORMATS: dict[str, Callable[[Timeline], str]] = {"csv": as_csv, "json": as_json}


def export(timeline: Timeline, path: Path, format: str | None = None) -> None:
    chosen = (format or path.suffix.removeprefix(".")).lower()
    if chosen not in FORMATS:
        raise SettingError(f"{path}: cannot export as {chosen!r}; the formats are {', '.join(FORMATS)}")
    if any(str(path.resolve()) in recording.files for recording in timeline.recordings):
        raise OutputError(f"{path}: this is a video of the memory, and is not overwritten")
    replace_file(path, FORMATS[chosen](timeline).encode())
