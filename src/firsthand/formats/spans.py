"""A true timeline as a table: one row for each hold or visit, as a person or a spreadsheet saves it."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from firsthand.errors import InputError
from firsthand.query.times import seconds

TRACKS = ("left", "right", "place")
COLUMNS = ("recording", "start_s", "end_s", "track", "label")
SEPARATORS = ",;\t|"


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
    for line, row in _rows(path):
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


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows under the header, which may stand below a title and use any common separator."""
    try:
        lines = path.read_text("utf-8-sig").splitlines(keepends=True)
        for separator in SEPARATORS:
            table, header = csv.reader(lines, delimiter=separator, skipinitialspace=True), None
            for cells in table:
                names = [re.sub(r"[\W_]+", "_", cell.lower()).strip("_") for cell in cells]
                if set(COLUMNS) <= set(names):
                    header = names
                elif header and any(cell.strip() for cell in cells):
                    if any(cell.strip() for cell in cells[len(header) :]):
                        raise InputError(f"{path}, line {table.line_num}: more cells than the header has")
                    row = dict(zip(header, map(str.strip, cells), strict=False))
                    yield table.line_num, {column: row.get(column, "") for column in COLUMNS}
            if header:
                return
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (UnicodeError, csv.Error) as error:
        raise InputError(f"{path}: not a CSV file in UTF-8") from error
    raise InputError(f"{path}: no header row with the columns {', '.join(COLUMNS)}")
