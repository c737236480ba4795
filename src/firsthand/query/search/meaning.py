"""Which objects, or places, some words mean."""

from collections.abc import Collection

from firsthand.base.names import name_key
from firsthand.query.search.matching import MatchScores, Search
from firsthand.query.search.views import CountCallback
from firsthand.store.kinds import Kind
from firsthand.store.reader import reading


def meant_by(
    search: Search,
    kind: Kind,
    words: str,
    progress: CountCallback = lambda *_: None,
    among: Collection[int] | None = None,
) -> MatchScores:
    """Return all the ids that words such as "mug" or "red mug" mean, with scores, the best first.

    Users' names come first, with a score of 1, and then the looks of things. A thing that was never held gives {}.
    """
    with reading(search.path) as reader:
        names = reader.names(kind)
    named = [id for id, name in names.items() if name_key(name) == name_key(words)]
    if named:
        return {id: 1.0 for id in named if among is None or id in among}
    return search.by_words(kind, words, progress, among)
