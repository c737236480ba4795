"""Names that SigLIP proposes, from a list of everyday things and spots. None is stored until a user takes it."""

from dataclasses import dataclass

from firsthand.query.search.matching import WORDS_USE, Search, word_encoder
from firsthand.query.search.views import CountCallback
from firsthand.query.search.vocabulary import shares, vocabulary
from firsthand.store.kinds import KINDS
from firsthand.store.reader import reading

SURE_ENOUGH = 0.25


@dataclass(frozen=True)
class Suggestion:
    kind: str  # "object" or "place"
    id: int
    suggested_name: str
    score: float


def suggest_names(search: Search, progress: CountCallback) -> list[Suggestion]:
    """For what has no name yet."""
    suggestions = []
    for kind in KINDS.values():
        names, vectors = vocabulary(word_encoder(), kind)
        ids, cosines, _ = search.compare(kind, word_encoder(), WORDS_USE, vectors, progress)
        with reading(search.path) as reader:
            named = reader.names(kind)
        suggestions += [
            Suggestion(kind.identity, int(id), names[own.argmax()], float(own.max()))
            for id, own in zip(ids, shares(cosines), strict=True)
            if id not in named and own.max() >= SURE_ENOUGH
        ]
    return suggestions
