"""The guessed names that are sure enough to offer. None becomes a name until a user takes it."""

from dataclasses import dataclass

from firsthand.query.search.guessing import is_sure
from firsthand.query.search.matching import Search
from firsthand.query.search.views import CountCallback
from firsthand.store.kinds import KINDS, OBJECTS
from firsthand.store.reader import reading


@dataclass(frozen=True)
class Suggestion:
    """A guess at the name of an object or a place. The `score` is its probability."""

    kind: str  # "object" or "place"
    id: int
    suggested_name: str
    score: float


def suggest_names(search: Search, progress: CountCallback) -> list[Suggestion]:
    """Return the best guess for each object and place that has no name yet, where it is likely enough."""
    suggestions = []
    for kind in KINDS.values():
        table = search.appearances(kind, progress, None)
        listed = dict(zip(table.ids, table.listed, strict=True))
        with reading(search.path) as reader:
            everything = reader.objects() if kind is OBJECTS else reader.places()
        for thing in everything:
            guesses = thing.guesses or listed.get(thing.id, ())  # a read-only memory cannot keep new ones
            if not thing.name and is_sure(guesses):
                suggestions.append(Suggestion(kind.identity, thing.id, guesses[0].name, guesses[0].probability))
    return suggestions
