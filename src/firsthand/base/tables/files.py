"""Reading a label file's bytes, text, JSON or XML, within limits."""

import io
import unicodedata
from pathlib import Path
from typing import Any, TypeVar
from xml.etree.ElementTree import Element, ParseError, fromstring

from firsthand.base.errors import InputError
from firsthand.base.tables.garbled import garbled_word

Shape = TypeVar("Shape")
LARGEST_FILE = 100 << 20
MOST_ROWS = 500_000
PARTS_PER_ROW = 8  # XML tags or JSON objects. Parsed, a file takes memory by these, and not by its size.
# In order of preference. A short file has too few letters to tell the many other code pages apart.
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]
SAVE_AS_UTF_8 = 'save it as UTF-8 (in Excel, as "CSV UTF-8" or .xlsx)'


def read_bytes(path: Path) -> bytes:
    """Return the content of a file or a pipe, or raise InputError if it is over the limit."""
    content = io.BytesIO()
    try:
        size = path.stat().st_size  # a pipe has none, and is read up to the limit
        with path.open("rb") as file:
            while max(size, content.tell()) <= LARGEST_FILE:
                if not content.write(file.read(1 << 20)):
                    return content.getvalue()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    raise InputError(f"{path}: a label file can have at most {LARGEST_FILE >> 20} MB")


def decode_text(path: Path, content: bytes) -> str:
    """Return the text in the first of ENCODINGS that it is valid in. Raise InputError if it would come out garbled."""
    from charset_normalizer import from_bytes

    matches = from_bytes(content, cp_isolation=ENCODINGS, threshold=float("inf"), preemptive_behaviour=False)
    if not matches:
        raise InputError(f"{path}: not text in UTF-8, UTF-16 or Windows-1252; {SAVE_AS_UTF_8}")
    best = min(matches, key=lambda match: ENCODINGS.index(match.encoding))
    text = str(best)
    garbled = garbled_word(text) if best.encoding == "cp1252" else None
    if garbled:
        line = text.count("\n", 0, garbled.start()) + 1
        problem = f"the text is not UTF-8, and as Windows-1252 it reads {garbled[0][:20]!r}"
        raise InputError(f"{path}, line {line}: {problem}; {SAVE_AS_UTF_8}")
    return unicodedata.normalize("NFC", text)  # a Mac may write an accent apart from its letter


def parse_json(path: Path, text: str) -> Any:
    import msgspec

    _check_parts(path, text.count("{") + text.count("["))
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path}: damaged JSON: {error}") from error


def convert_json(path: Path, document: Any, shape: type[Shape], tool: str) -> Shape:
    """Check parsed JSON against the shape in which `tool` writes it."""
    import msgspec

    try:
        return msgspec.convert(document, shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: not as {tool} writes it: {error}") from error


def parse_xml(path: Path, text: str) -> Element:
    _check_parts(path, text.count("<"))
    try:
        return fromstring(text.lstrip())
    except ParseError as error:
        raise InputError(f"{path}: damaged XML: {error}") from error


def _check_parts(path: Path, count: int) -> None:
    if count > PARTS_PER_ROW * MOST_ROWS:
        raise InputError(f"{path}: it holds more than the limit of {MOST_ROWS:,} annotations")
