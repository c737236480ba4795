"""What the columns of a table of labels hold, by the names that tools and people give them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from firsthand.base.errors import SettingError
from firsthand.base.tables.table import Header, NumberedRow, Table
from firsthand.importers.labels.annotation import VideoReference
from firsthand.importers.labels.times import Time, parse_time
from firsthand.importers.labels.videos import VIDEO_NAME, Videos

# Each is in order of preference.
START = "start|begin|onset|in|from|entry|first|beginn|anfang|d[ée]but|inicio"
END = "end|stop|offset|out|to|exit|last|finish|ende|fin"
DURATION = "duration|length|dur"
SURE_LABEL = ("label", "action", "behavior", "behaviour", "step", "narration", "annotation", "activity", "marker_name")
LABEL = (
    *SURE_LABEL,
    *("action_label", "action_name", "action_cls", "label_name", "step_name", "step_category", "class_name", "labels"),
    *("code", "event", "task", "verb", "class", "name", "text", "description", "value"),
)
GROUP = ("behavioral_category", "category", "subject", "track", "hand", "coder", "annotator", "rater", "observer")
OBSERVATION = ("observation_id", "observation", "observation_name", "session", "session_id")
HINT = ("participant", "participant_id", "folder", "directory", "person", "worker", "subject_id")
THING = ("noun", "object", "tool", "place", "location")  # a video may happen to be called after one
REMARK = ("comment", "comments", "note", "notes", "memo", "remark", "remarks")

UNITS = {
    "s": "s|sf|secs?|seconds?|ss_msec|hh_mm_ss(?:_ms)?|mm_ss|hmsf?|pal|ntsc",
    "ms": "ms|msecs?|millis|milliseconds?",
    "min": "mins?|minutes?",
    "frames": "f|frames?(?:_?(?:number|no|num|index|idx|id))?",
}
TIME_PREFIX = "video|action|segment|step|event|source|record|timestamp|time|t|frame"
UNIT = "|".join(f"(?P<{unit}>{names})" for unit, names in UNITS.items())
TIME_SUFFIX = f"(?:_?(?:timestamp|timecode|time|tc))?(?:_?(?:in_)?(?:{UNIT}))?"
VIDEO_COLUMN = re.compile(
    r"(?:source_|input_)?(?:video|vid|clip|media|movie|film|footage|recording|file|path|url|source)"
    r"(?:_?(?:file|name|path|id|uid|url|title))*"
)
NUMBERED_COLUMNS = ("recording", "recording_id", "video", "file", "file_name", "filename")  # may hold a recording's id
NO_VALUE = ("", "na", "n/a", "none", "null")


class TimeColumn(NamedTuple):
    column: int
    unit: str | None

    def read(self, row: NumberedRow, table: Table) -> Time:
        return parse_time(row.cell(self.column), self.unit, table.has_decimal_commas)


def time_columns(header: Header, words: str) -> list[TimeColumn]:
    """Return the columns called after one of `words`, with those in frames last."""
    pattern = f"(?:(?P<prefix>{TIME_PREFIX})_?)?(?P<word>{words}){TIME_SUFFIX}"
    found = []
    for column, key in enumerate(header.keys):
        match = re.fullmatch(pattern, key)
        if not match or (match["prefix"], match["word"]) == ("time", "offset"):
            continue
        unit = next((unit for unit in UNITS if match[unit]), "frames" if match["prefix"] == "frame" else None)
        # In Ego4D only `video_start_time` counts from the video's start. Beside an end, an offset is no end.
        rank = (unit == "frames", match["prefix"] != "video", match["word"] in ("offset", "first", "last"), column)
        found.append((rank, TimeColumn(column, unit)))
    return [time_column for _, time_column in sorted(found)]


def read_fps(cell: str) -> float | None:
    if cell.lower() in NO_VALUE:
        return None
    fps = parse_time(cell, "s", decimal_commas=True).seconds
    if not 1 <= fps <= 10_000:
        raise SettingError(f"{cell!r} is not a frame rate")
    return fps


class VideoColumns:
    """The columns that say something of a row's video, whatever they are called. `taken` hold something else."""

    def __init__(
        self, header: Header, head: Sequence[NumberedRow], videos: Videos, taken: Sequence[int | None] = ()
    ) -> None:
        self._header = header
        self._observation = header.find(*OBSERVATION)
        self._hints = [column for column, key in enumerate(header.keys) if key in HINT]
        reserved = {*taken, *self._hints, self._observation}
        free = [column for column, key in enumerate(header.keys) if column not in reserved and key not in REMARK]
        cells = {column: [row.cell(column) for row in head] for column in free}
        self._names = [
            column
            for column in free
            if VIDEO_COLUMN.fullmatch(header.keys[column]) or any(map(VIDEO_NAME.search, cells[column]))
        ]
        if not self._names:
            has_label = header.find(*SURE_LABEL) is not None
            about_content = {*LABEL, *GROUP, *THING} - ({"name"} if has_label else set())
            unknown = [column for column in free if header.keys[column] not in about_content]
            self._names = [column for column in unknown if any(map(videos.is_name, cells[column]))]
        self.columns = {*self._names, *self._hints, self._observation}

    def read(self, row: NumberedRow) -> VideoReference:
        names = []
        number = ""
        for column in self._names:
            cell = row.cell(column)
            if re.fullmatch(r"\d+(?:[.,]0+)?", cell) and self._header.keys[column] in NUMBERED_COLUMNS:
                number = re.split("[.,]", cell)[0]  # a spreadsheet may save the id 1 as 1.0
            elif cell.lower() not in NO_VALUE:
                names.append(cell)
        hints = tuple(filter(None, map(row.cell, self._hints)))
        return VideoReference(tuple(names), number, row.cell(self._observation), hints)


def is_predicted(cell: str) -> bool:
    """Read a cell of the column `predicted`, as spreadsheets in several languages save it."""
    if cell.lower() in ("true", "1", "1.0", "yes", "y", "wahr", "vrai", "verdadero", "vero", "waar"):
        return True
    if cell.lower() in ("", "false", "0", "0.0", "no", "n", "falsch", "faux", "falso", "onwaar"):
        return False
    raise SettingError(f"predicted is {cell!r}, and not true or false")
