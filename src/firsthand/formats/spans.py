"""A true timeline as a table: one row for each hold or visit, as a person or a spreadsheet saves it."""

from dataclasses import dataclass
from pathlib import Path

from firsthand.errors import InputError
from firsthand.formats.rows import read_rows
from firsthand.query.times import seconds

TRACKS = ("left", "right", "place")
COLUMNS = ("recording", "start_s", "end_s", "track", "label")


@dataclass(frozen=True)
class LabelledSpan:
    recording: str  # an id, or the name of one of its files; times count from the start of what is named
    start_s: float
    end_s: float
    track: str
    label: str
    line: int


def read_spans(path: Path) -> list[LabelledSpan]:
    spans = []
    for line, row in read_rows(path, dict.fromkeys(COLUMNS, ())):
        try:
            start_s, end_s = seconds(row["start_s"]), seconds(row["end_s"])
            track, label = (row["track"].lower().removesuffix(" hand"), " ".join(row["label"].casefold().split()))
            if end_s <= start_s:
                raise ValueError(f"it ends at {row['end_s']}, which is not after its start at {row['start_s']}")
            if track not in TRACKS:
                raise ValueError(f"the track is {row['track']!r}, not one of {', '.join(TRACKS)}")
            if not label or not row["recording"]:
                raise ValueError(f"the {'recording' if label else 'label'} is empty")
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
        spans.append(LabelledSpan(row["recording"], start_s, end_s, track, label, line))
    if not spans:
        raise InputError(f"{path}: the table has no rows")
    return spans
