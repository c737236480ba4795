"""A table as a person or a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from firsthand.errors import InputError

SEPARATORS = ",;\t|"
LARGEST_FILE = 100 << 20
MOST_ROWS = 500_000
LONGEST_LINE = 100_000
HEADER_WITHIN = 1000  # rows


def read_rows(
    path: Path, columns: Mapping[str, Sequence[str]], optional: Sequence[str] = ()
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row under the header, with its line. `columns` gives the other names of each, in order of preference.

    The header may stand below a title, and the separator may be any common one.
    """
    needed = [column for column in columns if column not in optional]
    try:
        content = label_bytes(path)
        if (rows := max(map(content.count, b"\r\n")) - 1) > MOST_ROWS:
            raise InputError(f"{path}: its {rows:,} rows are more than the limit of {MOST_ROWS:,}")
        for separator in SEPARATORS:
            table = csv.reader(_lines(path, content), delimiter=separator, skipinitialspace=True)
            first = islice(table, HEADER_WITHIN)
            header = next((cells for cells in first if set(needed) <= _places(cells, columns).keys()), None)
            if header is None:
                continue
            places = _places(header, columns)
            for cells in table:
                if any(cell.strip() for cell in cells[len(header) :]):
                    raise InputError(f"{path}, line {table.line_num}: more cells than the header has")
                if any(cell.strip() for cell in cells) and cells != header:
                    yield table.line_num, {name: "".join(cells[at : at + 1]).strip() for name, at in places.items()}
            return
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (UnicodeError, csv.Error) as error:
        raise InputError(f"{path}: not a CSV file in UTF-8") from error
    raise InputError(f"{path}: no header row with the columns {', '.join(needed)}")


def label_bytes(path: Path) -> bytes:
    """A file's size tells at once. A pipe has none, and is read up to the limit."""
    content, size = io.BytesIO(), path.stat().st_size
    with path.open("rb") as file:
        while max(size, content.tell()) <= LARGEST_FILE:
            if not content.write(file.read(1 << 20)):
                return content.getvalue()
    raise InputError(f"{path}: a label file can have at most {LARGEST_FILE >> 20} MB")


def _lines(path: Path, content: bytes) -> Iterator[str]:
    text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig")
    while line := text.readline(LONGEST_LINE + 1):
        if len(line.rstrip("\n")) > LONGEST_LINE:
            raise InputError(f"{path}: not a table; it has a line of over {LONGEST_LINE:,} characters")
        yield line


def _places(cells: Sequence[str], columns: Mapping[str, Sequence[str]]) -> dict[str, int]:
    names = [re.sub(r"[\W_]+", "_", cell.lower()).strip("_") for cell in cells]
    found = {
        column: [names.index(one) for one in (column, *others) if one in names] for column, others in columns.items()
    }
    return {column: places[0] for column, places in found.items() if places}
