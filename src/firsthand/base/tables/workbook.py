"""The sheets of an .xlsx workbook, as the text that each cell shows."""

import io
import unicodedata
import warnings
import zipfile
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any

from firsthand.base.errors import InputError
from firsthand.base.tables.files import LARGEST_FILE, MOST_ROWS

MOST_CELLS = 10_000_000  # with the empty ones between them


def is_workbook(content: bytes) -> bool:
    return content.startswith(b"PK\x03\x04")


def read_sheets(path: Path, content: bytes) -> dict[str, list[list[str]]]:
    """Return the rows of each visible sheet, by its name. A formula gives its saved value, and is never run."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_FILE:
                raise InputError(f"{path}: a workbook can have at most {LARGEST_FILE >> 20} MB when unpacked")
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which do not matter here
            workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
            return _visible_sheets(path, workbook.worksheets)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise InputError(f"{path}: not an .xlsx workbook, or a damaged one") from error


def _visible_sheets(path: Path, worksheets: list[Any]) -> dict[str, list[list[str]]]:
    sheets: dict[str, list[list[str]]] = {}
    cell_count = 0
    for sheet in worksheets:
        if sheet.sheet_state != "visible":
            continue
        sheet.reset_dimensions()  # some programs state them wrongly
        rows = sheets.setdefault(sheet.title, [])
        for cells in sheet.iter_rows():
            cell_count += len(cells) or 1
            if cell_count > MOST_CELLS or len(rows) > MOST_ROWS:
                raise InputError(f"{path}: it is over the limit of {MOST_ROWS:,} rows or {MOST_CELLS:,} cells")
            rows.append([_cell_text(cell) for cell in cells])
    return sheets


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, time):
        value = datetime.combine(datetime.min, value) - datetime.min
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        hours, minutes = divmod(int(minutes), 60)
        # A spreadsheet takes a typed 1:15 for hours and minutes, and goes on showing 1:15.
        shows_seconds = "s" in cell.number_format.lower() or seconds
        return f"{hours}:{minutes:02d}:{seconds:06.3f}" if shows_seconds else f"{hours}:{minutes:02d}"
    return "" if value is None else unicodedata.normalize("NFC", str(value))
