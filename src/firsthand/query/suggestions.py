"""Names that SigLIP proposes, from a list of everyday things and spots. None is stored until a user takes it."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from firsthand.query.embedded import Advance
from firsthand.query.search import WORDS_BUDGET, WORDS_MATCH, Search, words
from firsthand.store.reader import reading
from firsthand.store.schema import KINDS, Kind


@dataclass(frozen=True)
class Suggestion:
    kind: str  # "object" or "place"
    id: int
    suggested_name: str
    score: float


def suggest(search: Search, path: Path, progress: Advance) -> list[Suggestion]:
    """For what has no name yet."""
    suggestions = []
    for kind in KINDS.values():
        names, vectors = _vocabulary(kind)
        ids, cosines = search.similarities(kind, words(), WORDS_BUDGET, vectors, progress)
        with reading(path) as reader:
            named = reader.names(kind)
        suggestions += [
            Suggestion(kind.identity, int(id), names[own.argmax()], float(own.max()))
            for id, own in zip(ids, cosines, strict=True)
            if id not in named and own.max() >= WORDS_MATCH
        ]
    return suggestions


@cache
def _vocabulary(kind: Kind) -> tuple[list[str], np.ndarray]:
    lines = Path(__file__).with_name(f"{kind.identity}-names.txt").read_text().splitlines()
    names = [name for line in lines for name in line.split(", ")]
    return names, words().embed_texts([f"{'an' if name[0] in 'aeiou' else 'a'} {name}" for name in names])
