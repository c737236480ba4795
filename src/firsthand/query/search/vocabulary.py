"""The names that can be guessed, with their vectors. They are also the rivals that any words must beat."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from firsthand.base.names import name_key
from firsthand.store.codec import decode_features
from firsthand.store.kinds import Kind

VECTORS_FILE = Path(__file__).with_name("vocabulary.safetensors")
COLOURS = ("black", "white", "grey", "red", "orange", "yellow", "green", "blue", "purple", "pink", "brown")
SPELLINGS = {"gray": "grey", "knives": "knife", "leaves": "leaf", "loaves": "loaf", "shelves": "shelf", "mice": "mouse"}
NO_PLURALS = ("glasses", "shorts", "scales", "jeans", "pants", "lens")  # without its "s", each is another word
FILLERS = ("a", "an", "the", "my", "our", "your", "his", "her", "their", "some", "that", "this")

Words = tuple[str, ...]


@dataclass(frozen=True)
class Entry:
    """One name of the vocabulary."""

    name: str
    synonyms: tuple[str, ...]
    family: int  # the row of the name of which it is a kind, or else its own
    is_common: bool


@cache
def entries(kind: Kind) -> list[Entry]:
    """Return the everyday names of objects, or of places. Those of one family follow each other."""
    text = Path(__file__).with_name(f"{kind.identity}-names.txt").read_text(encoding="utf-8")
    found: list[Entry] = []
    for line in text.splitlines():
        if not line or line.startswith("#"):
            continue
        first_row = len(found)
        for written in re.split("[:,] ", line):
            name, *synonyms = written.lstrip("*").split("|")
            family = first_row if ":" in line else len(found)
            found.append(Entry(name, tuple(synonyms), family, written.startswith("*")))
    return found


@cache
def shipped_vectors(table: str) -> np.ndarray:
    """Return a [rows, size] table of unit vectors that scripts/vocabulary_vectors.py has made."""
    rows = load_file(VECTORS_FILE)[table]
    return decode_features([rows.tobytes()], rows.shape[1])


def vocabulary(kind: Kind) -> tuple[list[str], np.ndarray]:
    """Return the everyday names of objects, or of places, and their [names, size] vectors."""
    return [entry.name for entry in entries(kind)], shipped_vectors(kind.identities)


def plain_words(text: str) -> Words:
    """Return the words of a name as they are compared: in lower case, in the singular, and without "the" or "my"."""
    words = re.findall(r"[^\W_]+", re.sub("['\u2019]s\\b", "", name_key(text)))
    return tuple(_singular(word) for word in words if word not in FILLERS)


def family_of(kind: Kind, words: Words) -> int | None:
    """Return the row of the family of the name that the words end with, if they end with one."""
    row = head_row(kind, words)
    return None if row is None else entries(kind)[row].family


def head_row(kind: Kind, words: Words) -> int | None:
    """Return the row of the longest name that the words end with: that of "frying pan" for "old frying pan"."""
    rows = rows_by_words(kind)
    return next((rows[words[first:]] for first in range(len(words)) if words[first:] in rows), None)


@cache
def rows_by_words(kind: Kind) -> dict[Words, int]:
    """Return the row of each name and synonym of the vocabulary. Where two are the same words, the first counts."""
    rows: dict[Words, int] = {}
    for row, entry in enumerate(entries(kind)):
        for name in (entry.name, *entry.synonyms):
            rows.setdefault(plain_words(name), row)
    return rows


def _singular(word: str) -> str:
    if word in SPELLINGS or word in NO_PLURALS:
        return SPELLINGS.get(word, word)
    word = re.sub("(?<=..)(ies|ie)$", "y", word)  # both "cookie" and "cookies" become "cooky", which is never shown
    return re.sub("(?<=ss|sh|ch|.x|to)es$|(?<=..[^s])s$", "", word)
