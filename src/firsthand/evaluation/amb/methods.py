"""The methods by name, and answering from a memory."""

import pkgutil
from typing import Any

from firsthand.api import Memory
from firsthand.base.errors import SettingError
from firsthand.evaluation.amb.answering.embeddings import EmbeddingCache
from firsthand.evaluation.amb.answering.interface import Answerer, BenchmarkVideo, Method, Thing
from firsthand.evaluation.amb.answering.nearest_match import NearestMatch
from firsthand.evaluation.amb.answering.semantic_free import sf_qa
from firsthand.evaluation.amb.answering.weighted_vote import WeightedVote
from firsthand.evaluation.amb.lookup import MemoryLookup
from firsthand.evaluation.amb.semantic import llovi, s_qa
from firsthand.query.scope import Scope
from firsthand.query.search.matching import MatchScores, Search, photo_encoder
from firsthand.store.kinds import Kind
from firsthand.store.reader import reading

WITHOUT_VIDEO = ("random", "blind", "oracle")


def from_memory(memory: Memory, video: BenchmarkVideo, rules: type[NearestMatch] = WeightedVote) -> Answerer:
    """Return an answerer that uses any memory of this one video, such as one made with another detector."""
    with reading(memory.path) as reader:
        lookup = MemoryLookup(Scope(reader))
    search = Search(memory.path)
    embeddings = EmbeddingCache(photo_encoder(), video.folder)

    def similarity(thing: Thing, kind: Kind) -> MatchScores:
        ids, scores = search.photo_scores(kind, embeddings.of(thing), lambda *_: None)
        return dict(zip(ids.tolist(), scores.tolist(), strict=True))

    return rules(lookup, similarity)


METHODS: dict[str, Method] = {
    "default": lambda video: from_memory(video.memory(), video),
    "nearest": lambda video: from_memory(video.memory(), video, NearestMatch),
    "paper": lambda video: from_memory(video.paper_memory(), video, NearestMatch),
    "sf-qa": sf_qa,
    "sf-qa-obj": lambda video: sf_qa(video, with_objects=True),
    "s-qa": s_qa,
    "llovi": llovi,
}


def method_named(name: str) -> Method:
    """Return one of `METHODS`, or import the caller's own method, which is named as MODULE:NAME."""
    if name in METHODS:
        return METHODS[name]
    if ":" not in name:
        raise SettingError(f"there is no method {name!r}; give {', '.join([*METHODS, *WITHOUT_VIDEO])} or MODULE:NAME")
    try:
        method: Any = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise SettingError(f"the method {name!r} cannot be loaded: {error}; is its folder on PYTHONPATH?") from error
    if not callable(method):
        raise SettingError(f"the method {name!r} is not a function or a class")
    return method
