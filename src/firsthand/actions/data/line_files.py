"""Lines and tables as people and spreadsheets save them."""

import csv
import re
from collections.abc import Collection, Sequence
from itertools import dropwhile
from pathlib import Path

from firsthand.base.errors import InputError

SEPARATORS = ",;\t|"
MOST_BYTES = 1 << 30
Row = tuple[int, dict[str, str]]  # with its line number


def read_lines(path: Path) -> list[str]:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path}: larger than the limit of {MOST_BYTES >> 30} GB for a text file")
        return path.read_text("utf-8-sig").splitlines()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text (byte {error.start})") from error


def entries(path: Path) -> list[tuple[int, str]]:
    """The lines of a list, with their numbers. Empty ones and comments such as `#bundle` are left out."""
    stripped = (line.strip(f' "{SEPARATORS}') for line in read_lines(path))
    return [(number, line) for number, line in enumerate(stripped, 1) if line and not line.startswith("#")]


def read_table(path: Path, needed: Collection[str], unnamed: Sequence[str] = ()) -> list[Row]:
    """The rows under a header that has the `needed` columns. Without a header, the columns are `unnamed`."""
    lines = read_lines(path)
    separator = max(SEPARATORS, key=lambda one: sum(one in line for line in lines[:50]))
    try:
        reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
        rows = [
            (reader.line_num, [" ".join(cell.split()) for cell in cells]) for cells in reader if "".join(cells).strip()
        ]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from error
    for above, (_, cells) in enumerate(rows[:10]):
        header = [re.sub(r"[\W_]+", "_", cell.lower()).strip("_") for cell in cells]
        if set(needed) <= set(header):
            rows = [row for row in rows[above + 1 :] if row[1] != cells]
            break
    else:
        if not unnamed:
            raise InputError(f"{path}: found no header with the columns {', '.join(needed)}")
        header = list(unnamed)
        rows = list(dropwhile(lambda row: sum(map(bool, row[1])) < 2, rows))  # a title
    table = [(line, dict(zip(header, cells, strict=False))) for line, cells in rows]
    for line, row in table:
        if missing := [name for name in needed if not row.get(name)]:
            raise InputError(f"{path}, line {line}: no {missing[0]}")
    return table


def whole_number(row: dict[str, str], column: str) -> int:
    if not re.fullmatch(r"\d{1,12}([.,]0{1,2})?", row.get(column, "")):
        raise ValueError(f"the {column} is {row.get(column, '')!r}, not a whole number")
    return int(re.split("[.,]", row[column])[0])


def person_of(name: str) -> str:
    """A video's name up to the end of its first number: P03, S1 or rgb-01."""
    return re.split(r"(?<=\d)(?!\d)", name)[0]
