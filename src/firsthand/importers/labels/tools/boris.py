"""BORIS's aggregated events, tabular events and project files.

Its times include the observation's time offset, and run on through the files of the first player.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from firsthand.base.errors import SettingError
from firsthand.base.names import CHECKED_TIERS, OUT_OF_VIEW, OUT_OF_VIEW_TIERS, PREDICTED_ACTION
from firsthand.base.tables.files import convert_json
from firsthand.base.tables.table import Header, NumberedRow, Table, column_key
from firsthand.importers.labels.annotation import Annotation, PlayedFile, VideoReference, located
from firsthand.importers.labels.columns import NO_VALUE
from firsthand.importers.labels.events import pair_events
from firsthand.importers.labels.times import Time, parse_time
from firsthand.importers.labels.videos import path_parts

WEARER = "wearer"
# In firsthand's export, by subject and behaviour. Their modifier is the object or the place.
OWN_TIERS = {("left hand", "hold"): "left hand", ("right hand", "hold"): "right hand", (WEARER, "visit"): "place"}
ESCAPED_ACTIONS = {f"{code}_": code for code in ("hold", "visit", OUT_OF_VIEW, *CHECKED_TIERS.values())}
MEDIA = ("media_file_name", "media_file_path", "media_file")


class _Behaviour(msgspec.Struct):
    code: str
    type: str
    category: str | None = ""


class _MediaInfo(msgspec.Struct):
    length: dict[str, float] = {}


class _Observation(msgspec.Struct):
    events: list[list[Any]] = []
    file: dict[str, list[str]] | list[str] = []
    time_offset: float = msgspec.field(name="time offset", default=0.0)
    media_info: _MediaInfo = msgspec.field(default_factory=_MediaInfo)


class _Subject(msgspec.Struct):
    name: str


class _BorisProject(msgspec.Struct):
    behaviors_conf: dict[str, _Behaviour]
    observations: dict[str, _Observation]
    subjects_conf: dict[str, _Subject] = {}


def fits(header: Header) -> bool:
    has_times = header.has("start_s", "stop_s") or header.has("time")
    return has_times and header.has("behavior") and header.find("observation_id", "media_file_path") is not None


def read(table: Table, header: Header, _: object) -> Iterator[Annotation]:
    # BORIS 7 writes the observation's facts above its tabular events, one to a row.
    above = {column_key(row.cells[0]): row.cell(1) for row in table.head if row.line < header.row.line}
    offsets = _stated_offsets(table, header)
    annotations = []
    events = []
    for row in table.rows_under(header):
        cells = above | dict(zip(header.keys, row.cells, strict=False))
        if not cells.get("time_offset_s"):
            cells["time_offset_s"] = offsets.get(cells.get("observation_id", ""), "")
        status = (cells.get("status") or cells.get("behavior_type", "")).lower()
        if status == "point":
            continue
        with located(table.where(row)):
            annotation = _from_row(table, row, cells)
        if header.has("start_s"):
            annotations.append(annotation)
        else:
            events.append((annotation, {"start": True, "stop": False}.get(status)))
    yield from annotations
    yield from pair_events(events)


def read_project(path: Path, document: Any) -> Iterator[Annotation]:
    project = convert_json(path, document, _BorisProject, "BORIS")
    behaviours = {behaviour.code: behaviour for behaviour in project.behaviors_conf.values()}
    marks_predictions = any(subject.name == PREDICTED_ACTION for subject in project.subjects_conf.values())
    for name, observation in project.observations.items():
        files = observation.file.get("1", []) if isinstance(observation.file, dict) else []
        playlist = tuple(PlayedFile(file, observation.media_info.length.get(file)) for file in files)
        video = VideoReference(observation=name, playlist=playlist)
        fields = [event[:4] for event in observation.events]
        rows = convert_json(path, fields, list[tuple[float, str, str, str]], "BORIS")

        by_modifier = defaultdict[str, list[tuple[Annotation, None]]](list)  # each modifier starts and stops alone
        for time_s, subject, code, modifier in sorted(rows, key=lambda row: row[0]):
            behaviour = behaviours.get(code, _Behaviour(code, "State event"))
            if "state" in behaviour.type.lower():
                time = Time(time_s - observation.time_offset)
                where = f"{path}, observation {name!r} at {time_s:g} s"
                event = Annotation(where, video, time, time, code, groups=(behaviour.category or "", subject))
                event = _as_exported(event, subject, modifier)
                if marks_predictions:
                    event = replace(event, may_be_predicted=False)
                by_modifier[modifier].append((event, None))
        for events in by_modifier.values():
            yield from pair_events(events)


def _stated_offsets(table: Table, header: Header) -> dict[str, str]:
    """Return each observation's time offset, for the rows in which that cell was left empty."""
    offset = header.find("time_offset_s")
    if offset is None:
        return {}
    observation = header.find("observation_id")
    return {row.cell(observation): row.cell(offset) for row in table.rows_under(header) if row.cell(offset)}


def _from_row(table: Table, row: NumberedRow, cells: dict[str, str]) -> Annotation:
    offset_s = _seconds(cells.get("time_offset_s") or "0")
    start = Time(_seconds(cells.get("start_s") or cells.get("time", "")) - offset_s)
    end = Time(_seconds(cells.get("stop_s", "")) - offset_s) if "start_s" in cells else start
    subject = cells.get("subject", "")
    modifier = next((cells[key] for key in cells if key.startswith("modifier") and cells[key]), "")
    groups = (cells.get("behavioral_category", ""), subject)
    annotation = Annotation(table.where(row), _video(cells), start, end, cells.get("behavior", ""), groups=groups)
    return _as_exported(annotation, subject, modifier)


def _video(cells: dict[str, str]) -> VideoReference:
    observation = cells.get("observation_id", "")
    media = next((cells[key] for key in MEDIA if cells.get(key, "").lower() not in NO_VALUE), "")
    files = _first_player(cells.get("source", ""))
    if not files and len(_first_player(media)) > 1:
        files = _first_player(media)
    elif not files:
        return VideoReference(tuple(_first_player(media)), observation=observation, from_recording=True)
    elif media and path_parts(media)[-1:] not in [path_parts(file)[-1:] for file in files]:
        raise SettingError(f"its media file {media!r} is not among those of its source")

    lengths = _first_player(cells.get("media_duration_s", ""))
    if len(files) == 1 or len(lengths) != len(files):
        return VideoReference(observation=observation, playlist=tuple(map(PlayedFile, files)))
    return VideoReference(observation=observation, playlist=tuple(map(PlayedFile, files, map(_seconds, lengths))))


def _first_player(cell: str) -> list[str]:
    """Split a cell such as "player #1:a.mp4;b.mp4|player #2:c.mp4"."""
    first = re.sub(r"(?i)^player #\d+:", "", cell.partition("|")[0])
    return [part.strip() for part in first.split(";") if part.strip().lower() not in NO_VALUE]


def _seconds(cell: str) -> float:
    """BORIS writes three decimals and never groups digits, so a comma is a decimal one. An offset may be negative."""
    time_s = parse_time(cell.removeprefix("-"), "s", decimal_commas=True).seconds
    return -time_s if cell.startswith("-") else time_s


def _as_exported(annotation: Annotation, subject: str, modifier: str) -> Annotation:
    """Give the rows that began as firsthand's export their meaning back."""
    subject = subject.casefold()
    tier = OWN_TIERS.get((subject, annotation.label.casefold()))
    if tier and modifier.lower() not in NO_VALUE:
        return replace(annotation, label=modifier, tier=tier, groups=())
    if annotation.label in CHECKED_TIERS.values():
        return replace(annotation, tier=annotation.label, groups=())
    out_of_view_tier = f"{subject} {annotation.label.casefold()}"
    if out_of_view_tier in OUT_OF_VIEW_TIERS.values():
        return replace(annotation, tier=out_of_view_tier, groups=())
    if subject in (WEARER, PREDICTED_ACTION):
        label = ESCAPED_ACTIONS.get(annotation.label, annotation.label)
        return replace(annotation, label=label, may_be_predicted=subject == WEARER)
    return annotation
