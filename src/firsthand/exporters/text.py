"""Names as text that other programs take for text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePath
from typing import Any
from xml.etree import ElementTree

from firsthand.base.records import Object, Place, Recording

# A file's name may hold what neither XML nor UTF-8 can.
UNWRITABLE = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
NOT_IN_FILE_NAMES = re.compile(r'[<>:"/\\|?*]')
LONGEST_STEM_BYTES = 100


def rounded(value: Any) -> Any:
    """Plain data with each number to four decimals: finer than a frame and than a pixel."""
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [rounded(item) for item in value]
    return round(value, 4) if isinstance(value, float) else value


def legible(text: str) -> str:
    return UNWRITABLE.sub("\ufffd", text)


def distinct_labels(
    identities: Sequence[Object] | Sequence[Place], clean: Callable[[str], str] = str
) -> dict[int, str]:
    """Formats that know a thing only by its label would merge two of one name, so those get their id."""
    return _told_apart({one.id: clean(one.label) for one in identities}, "{} #{}")


def file_stems(recordings: Sequence[Recording]) -> dict[int, str]:
    """Each recording is called after its first video, as players expect of subtitles."""
    return _told_apart({one.id: file_stem(PurePath(one.files[0]).stem) for one in recordings}, "{}-{}")


def file_stem(name: str) -> str:
    plain = NOT_IN_FILE_NAMES.sub("_", legible(name))
    return plain.encode()[:LONGEST_STEM_BYTES].decode(errors="ignore").strip(" .") or "_"


def csv_text(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """Return a CSV file's text. Excel reads UTF-8 only after a byte order mark, which plain ASCII does without."""
    file = io.StringIO()
    table = csv.writer(file)
    table.writerow(header)
    table.writerows(map(_cell, row) for row in rows)
    text = file.getvalue()
    return text if text.isascii() else "\N{BYTE ORDER MARK}" + text


def xml_text(root: ElementTree.Element) -> str:
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode") + "\n"


def _cell(value: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    if isinstance(value, str):
        return ("'" if value.lstrip().startswith(("=", "+", "-", "@")) else "") + legible(value)
    return round(value, 4) if isinstance(value, float) else value


def _told_apart(names: dict[int, str], pattern: str) -> dict[int, str]:
    while (counts := Counter(name.casefold() for name in names.values())).total() > len(counts):
        names = {id: pattern.format(name, id) if counts[name.casefold()] > 1 else name for id, name in names.items()}
    return names
