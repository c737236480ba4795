"""The one reader of tables, as people, spreadsheets and other tools save them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from firsthand.base.errors import InputError
from firsthand.base.tables.files import MOST_ROWS, decode_text, read_bytes
from firsthand.base.tables.workbook import is_workbook, read_sheets

SEPARATORS = "\t;|,"
LONGEST_LINE = 100_000
HEAD_ROWS = 1000  # the header is among these, and they decide what each column holds
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
SETTING = re.compile(r"# \w+ = \{")
NUMERIC = re.compile(r"\d+(?::\d+)*(?:[.,]\d+)?")
DECIMAL_COMMA = re.compile(r"\d+,\d{1,2}|0,\d+")
FORMULA_GUARD = re.compile(r"^'(?=\s*[=+\-@])")  # keeps a spreadsheet from running a cell, and is no part of it


class NumberedRow(NamedTuple):
    """The text of a row's cells, and its line in the file, counted from 1."""

    line: int
    cells: list[str]

    def cell(self, column: int | None) -> str:
        """Return a cell's text, which is empty if the row is short or the table has no such column."""
        return self.cells[column] if column is not None and column < len(self.cells) else ""


class Header:
    """A row that names the columns. `keys` are the names as `column_key` spells them."""

    def __init__(self, row: NumberedRow) -> None:
        self.row = row
        self.keys = [column_key(cell) for cell in row.cells]

    def find(self, *keys: str) -> int | None:
        """Return the column of the first of `keys` that the header has."""
        return next((self.keys.index(key) for key in keys if key in self.keys), None)

    def has(self, *keys: str) -> bool:
        return all(key in self.keys for key in keys)


class Table:
    """The rows of a text file or a sheet that are not empty. `source` gives all rows anew at each call."""

    def __init__(
        self, path: Path, source: Callable[[], Iterable[NumberedRow]], separator: str = "", sheet: str = ""
    ) -> None:
        self.path = path
        self.sheet = sheet
        self._source = source
        self.head = list(islice(self.rows(), HEAD_ROWS))
        cells = (cell for row in self.head for cell in row.cells)
        self.has_decimal_commas = separator == ";" or any(map(DECIMAL_COMMA.fullmatch, cells))

    def rows(self) -> Iterator[NumberedRow]:
        for line, cells in self._source():
            cleaned = [_clean_cell(cell) for cell in cells]
            if any(cleaned):
                yield NumberedRow(line, cleaned)

    def find_header(self, fits: Callable[[Header], object]) -> Header | None:
        """Return the first row that `fits` as a header. Titles may stand above it."""
        wordy = (row for row in self.head if not any(map(NUMERIC.fullmatch, row.cells[1:3])))
        return next(filter(fits, map(Header, wordy)), None)

    def rows_under(self, header: Header) -> Iterator[NumberedRow]:
        """Yield the rows below a header, but for repeats of the header itself."""
        for row in self.rows():
            if row.line <= header.row.line or row.cells == header.row.cells:
                continue
            if any(row.cells[len(header.keys) :]):
                raise InputError(f"{self.where(row)}: more cells than the header has")
            yield row

    def head_under(self, header: Header) -> list[NumberedRow]:
        return list(islice(self.rows_under(header), HEAD_ROWS))

    def where(self, row: NumberedRow) -> str:
        return f"{self.path}, sheet {self.sheet!r}, row {row.line}" if self.sheet else f"{self.path}, line {row.line}"


def column_key(name: str) -> str:
    """Return a column's name in lower case, with its words joined by underscores: "Start (s)" is `start_s`."""
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


def read_rows(path: Path, columns: Mapping[str, Sequence[str]]) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row's line and its cells in `columns`, which gives the other names that each column may have."""

    def places(header: Header) -> dict[str, int | None]:
        return {name: header.find(name, *others) for name, others in columns.items()}

    content = read_bytes(path)
    tables = workbook_tables(path, content) if is_workbook(content) else [text_table(path, decode_text(path, content))]
    for table in tables:
        if header := table.find_header(lambda header: None not in places(header).values()):
            found = places(header)
            for row in table.rows_under(header):
                yield row.line, {name: row.cell(column) for name, column in found.items()}
            return
    raise InputError(f"{path}: no header row with the columns {', '.join(columns)}")


def text_table(path: Path, text: str) -> Table:
    """Return the table in a text, with whichever of SEPARATORS fits it best."""
    row_count = max(text.count("\r"), text.count("\n")) - 1
    if row_count > MOST_ROWS:
        raise InputError(f"{path}: its {row_count:,} rows are more than the limit of {MOST_ROWS:,}")
    if "\0" in text:
        raise InputError(f"{path}: not a table; save it as CSV or .xlsx")
    separator = max(SEPARATORS, key=lambda separator: _separator_score(path, text, separator))

    def rows() -> Iterator[NumberedRow]:
        lines = (_quoted_setting(line) for line in _lines(path, text))
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        line = 1
        try:
            for cells in reader:
                # An open quotation mark swallows the rows below it into one cell.
                if reader.line_num > line and any(cell.endswith(("\r", "\n")) and separator in cell for cell in cells):
                    raise csv.Error
                yield NumberedRow(line, cells)
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"{path}, line {line}: a quotation mark is not closed") from error

    return Table(path, rows, separator)


def workbook_tables(path: Path, content: bytes) -> list[Table]:
    return [listed_table(path, rows, sheet) for sheet, rows in read_sheets(path, content).items()]


def listed_table(path: Path, rows: Sequence[list[str]], sheet: str = "") -> Table:
    return Table(path, lambda: (NumberedRow(line, cells) for line, cells in enumerate(rows, 1)), sheet=sheet)


def _separator_score(path: Path, text: str, separator: str) -> tuple[int, int]:
    """The right separator leaves the most numbers whole, and failing that gives the most cells."""
    cells: list[str] = []
    with suppress(csv.Error):
        for row in csv.reader(islice(_lines(path, text), HEAD_ROWS), delimiter=separator, skipinitialspace=True):
            cells += row
    return sum(bool(NUMERIC.fullmatch(cell.strip())) for cell in cells), len(cells)


def _lines(path: Path, text: str) -> Iterator[str]:
    for match in LINE.finditer(text):
        line = match.group()
        if len(line.rstrip("\r\n")) > LONGEST_LINE:
            raise InputError(f"{path}: not a table; it has a line of over {LONGEST_LINE:,} characters")
        yield line


def _quoted_setting(line: str) -> str:
    """Keep a comment such as `# NAME = {JSON}` in one cell."""
    return '"{}"'.format(line.rstrip().replace('"', '""')) if SETTING.match(line) else line


def _clean_cell(cell: str) -> str:
    text = cell.strip()
    return FORMULA_GUARD.sub("", text).strip() if text.startswith("'") else text
