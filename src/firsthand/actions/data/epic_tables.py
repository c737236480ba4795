"""The rows of EPIC's tables by column name, with errors that name the line."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import dropwhile
from pathlib import Path
from typing import TypeVar

from firsthand.base.errors import InputError
from firsthand.base.tables.files import decode_text, read_bytes
from firsthand.base.tables.table import NumberedRow, text_table

WHOLE_NUMBER = re.compile(r"(\d{1,12})(?:[.,]0{1,2})?")
TIME = re.compile(r"(\d+):([0-5]?\d):([0-5]?\d(?:[.,]\d+)?)|(\d+):([0-5]?\d[.,]\d+)")

NamedCells = dict[str, str]
ParsedRow = TypeVar("ParsedRow")


def parse_rows(
    path: Path,
    needed: Sequence[str],
    parse: Callable[[NamedCells], ParsedRow],
    *,
    without_header: Sequence[str] = (),
    may_be_empty: bool = False,
) -> list[ParsedRow]:
    """Return `parse` of each row under a header that has the `needed` columns.

    `without_header` are the columns of a table that has none. A ValueError of `parse` becomes an InputError.
    """
    table = text_table(path, decode_text(path, read_bytes(path)))
    header = table.find_header(lambda candidate: candidate.has(*needed))
    rows: Iterable[NumberedRow]
    if header:
        columns = header.keys
        rows = table.rows_under(header)
    elif without_header:
        columns = list(without_header)
        rows = dropwhile(_is_title, table.rows())
    else:
        raise InputError(f"{path}: found no header with the columns {', '.join(needed)}")

    parsed = []
    for row in rows:
        cells = {column: " ".join(cell.split()) for column, cell in zip(columns, row.cells, strict=False)}
        for column in needed:
            if not cells.get(column):
                raise InputError(f"{table.where(row)}: no {column}")
        try:
            parsed.append(parse(cells))
        except ValueError as error:
            raise InputError(f"{table.where(row)}: {error}") from None
    if not parsed and not may_be_empty:
        raise InputError(f"{path}: the table has no rows")
    return parsed


def whole_number(cells: NamedCells, column: str) -> int:
    """Return a cell as a number, which a spreadsheet may have saved as 12.0."""
    text = cells.get(column, "")
    match = WHOLE_NUMBER.fullmatch(text)
    if not match:
        raise ValueError(f"the {column} is {text!r}, not a whole number")
    return int(match[1])


def timestamp_s(cells: NamedCells, column: str) -> float:
    """Return a cell such as 00:01:02.50 in seconds."""
    text = cells[column]
    if not TIME.fullmatch(text):
        raise ValueError(f"the time {text!r} is not like 00:01:02.50")
    parts = text.replace(",", ".").split(":")
    return sum(float(part) * 60**power for power, part in enumerate(reversed(parts)))


def _is_title(row: NumberedRow) -> bool:
    return sum(map(bool, row.cells)) < 2
