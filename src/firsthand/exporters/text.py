"""Users' names as labels, file names, CSV cells and XML, in a form that other programs take for plain text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePath
from typing import Any
from xml.etree import ElementTree

from firsthand.base.names import NOT_IN_XML
from firsthand.base.records import Object, Place, Recording

NOT_IN_FILE_NAMES = re.compile(r'[<>:"/\\|?*]')
LONGEST_STEM_BYTES = 100
FORMULA_STARTS = ("=", "+", "-", "@")


def rounded(value: Any) -> Any:
    """Return plain data with each number to four decimals, which is finer than a frame and than a pixel."""
    if isinstance(value, dict):
        return {key: rounded(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [rounded(member) for member in value]
    return round(value, 4) if isinstance(value, float) else value


def legible(text: str) -> str:
    """Replace the characters that a file's name may hold, but that XML or UTF-8 cannot."""
    return NOT_IN_XML.sub("\ufffd", text)


def distinct_labels(
    identities: Sequence[Object] | Sequence[Place], clean: Callable[[str], str] = str
) -> dict[int, str]:
    """Return a label for each id. Namesakes get their id too, since a format that has only labels would merge them."""
    return _make_distinct({identity.id: clean(_exported_label(identity)) for identity in identities}, "{} #{}")


def file_stems(recordings: Sequence[Recording]) -> dict[int, str]:
    """Return a file stem for each recording's id: that of its first video, as players expect of subtitles."""
    stems = {recording.id: file_stem(PurePath(recording.files[0]).stem) for recording in recordings}
    return _make_distinct(stems, "{}-{}")


def file_stem(name: str) -> str:
    """Return the name without the characters that a file system refuses, and cut to a safe length."""
    allowed = NOT_IN_FILE_NAMES.sub("_", legible(name))
    shortened = allowed.encode()[:LONGEST_STEM_BYTES].decode(errors="ignore")
    return shortened.strip(" .") or "_"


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


def _exported_label(identity: Object | Place) -> str:
    """A guess may change, so its label keeps what the file calls the thing: "mug? (object 4)"."""
    if identity.name or not identity.guessed_label:
        return identity.label
    guess = identity.guessed_label.removesuffix(f" #{identity.id}")
    return f"{guess} ({type(identity).__name__.lower()} {identity.id})"


def _cell(value: object) -> object:
    if isinstance(value, str):
        # A spreadsheet would run a cell that starts like a formula.
        prefix = "'" if value.lstrip().startswith(FORMULA_STARTS) else ""
        return prefix + legible(value)
    return round(value, 4) if isinstance(value, float) else value


def _make_distinct(names: dict[int, str], pattern: str) -> dict[int, str]:
    """Join each name that is not unique, in any letter case, to its id by `pattern`, until all are."""
    while True:
        counts = Counter(name.casefold() for name in names.values())
        if len(counts) == len(names):
            return names
        names = {id: pattern.format(name, id) if counts[name.casefold()] > 1 else name for id, name in names.items()}


def subtitle_time(time_ms: int) -> str:
    """Return a time such as 01:02:03.450."""
    seconds, milliseconds = divmod(time_ms, 1000)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours:02d}:{minutes:02d}:{seconds:02d}.{milliseconds:03d}"
