"""Names that SigLIP proposes, from a list of everyday things and spots. None is stored until a user takes it."""

from dataclasses import dataclass

from firsthand.query.search.matching import WORDS_SAMPLING, Search, word_encoder
from firsthand.query.search.views import CountCallback
from firsthand.query.search.vocabulary import text_probabilities, vocabulary
from firsthand.store.kinds import KINDS
from firsthand.store.reader import reading

LEAST_PROBABILITY = 0.25


@dataclass(frozen=True)
class Suggestion:
    """A guess at the name of an object or a place. The `score` is its probability among the everyday names."""

    kind: str  # "object" or "place"
    id: int
    suggested_name: str
    score: float


def suggest_names(search: Search, progress: CountCallback) -> list[Suggestion]:
    """Return the likeliest name of each object and place that has none yet, where it is likely enough."""
    encoder = word_encoder()
    suggestions = []
    for kind in KINDS.values():
        names, vectors = vocabulary(encoder, kind)
        found = search.compare(kind, encoder, WORDS_SAMPLING, vectors, progress)
        with reading(search.path) as reader:
            named = reader.names(kind)
        for id, probabilities in zip(found.ids.tolist(), text_probabilities(found.cosines), strict=True):
            best = probabilities.argmax()
            if id not in named and probabilities[best] >= LEAST_PROBABILITY:
                suggestions.append(Suggestion(kind.identity, id, names[best], float(probabilities[best])))
    return suggestions
