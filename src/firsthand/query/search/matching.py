"""Scoring a memory's objects and places against photos or words, and the scores that count as a match."""

import math
import threading
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from firsthand.base.errors import SettingError
from firsthand.query.search.index import Similarities, VectorIndex
from firsthand.query.search.views import CountCallback, PictureEncoder, ViewSampling, ViewVectors
from firsthand.query.search.vocabulary import text_probabilities, vocabulary
from firsthand.store.connection import explained
from firsthand.store.kinds import OBJECTS, PLACES, Kind

if TYPE_CHECKING:
    from PIL.Image import Image

    from firsthand.perception.photos import PhotoEncoder
    from firsthand.perception.words import WordEncoder

MatchScores = dict[int, float]  # by the id of an object or a place, the best first

PHOTO_SAMPLING = ViewSampling(spans=40, views=24, mean_share=0.4)
WORDS_SAMPLING = ViewSampling(spans=2, views=3, mean_share=1.0)  # SigLIP costs twenty times as much a picture
# Scores under which nothing is a match. benchmarks/search.py chooses them on the development footage.
PHOTO_MATCH = {OBJECTS: 0.56, PLACES: 0.61}
WORDS_MATCH = 0.05
LONGEST_WORDS = 500
MOST_SPANS = 4000  # whose views a photo is compared with


@cache
def photo_encoder() -> "PhotoEncoder":
    """Return the model that compares photos, which is loaded on first use."""
    from firsthand.perception.photos import PhotoEncoder

    return PhotoEncoder()


@cache
def word_encoder() -> "WordEncoder":
    """Return the model that compares words with pictures, which is loaded on first use."""
    from firsthand.perception.words import WordEncoder

    return WordEncoder()


class Search:
    """Searches the memory at `path`, and keeps its vectors until the file changes. Threads may share it.

    In each method, `among` has the ids that may match, or is None for all. `progress` is called while thumbnails are
    embedded, which only a first search has to do.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._indexes: dict[tuple[Kind, str], VectorIndex] = {}

    def by_photos(
        self, kind: Kind, photos: Sequence["Image"], progress: CountCallback, among: Collection[int] | None
    ) -> MatchScores:
        """Return the objects, or the places, that match some photos of one thing."""
        encoder = photo_encoder()
        found = self.compare(kind, encoder, PHOTO_SAMPLING, encoder.embed(photos), progress, among, MOST_SPANS)
        return _matches(found.ids, _pool_photos(found.cosines), least_photo_score(kind, found.pictured))

    def photo_scores(self, kind: Kind, vectors: np.ndarray, progress: CountCallback) -> tuple[np.ndarray, np.ndarray]:
        """Return the ids of all that have a picture, and their scores for [photos, size] vectors of one thing."""
        found = self.compare(kind, photo_encoder(), PHOTO_SAMPLING, vectors, progress)
        return found.ids, _pool_photos(found.cosines)

    def by_words(self, kind: Kind, text: str, progress: CountCallback, among: Collection[int] | None) -> MatchScores:
        """Return the objects, or the places, that a text describes. It competes with the everyday names for each."""
        if not 0 < len(text.strip()) <= LONGEST_WORDS:
            raise SettingError(f"the words must be 1 to {LONGEST_WORDS} characters long")
        encoder = word_encoder()
        _, rivals = vocabulary(encoder, kind)
        queries = np.concatenate([encoder.embed_texts([text]), rivals])
        found = self.compare(kind, encoder, WORDS_SAMPLING, queries, progress, among)
        return _matches(found.ids, text_probabilities(found.cosines)[:, 0], WORDS_MATCH)

    def compare(
        self,
        kind: Kind,
        encoder: PictureEncoder,
        sampling: ViewSampling,
        queries: np.ndarray,
        progress: CountCallback,
        among: Collection[int] | None = None,
        most_spans: float = math.inf,
    ) -> Similarities:
        """Compare [queries, size] vectors with the encoder's vectors of the memory, as `VectorIndex.compare` does."""
        key = (kind, encoder.id)
        with self._lock, explained(self.path):
            if key not in self._indexes:
                self._indexes[key] = VectorIndex(ViewVectors(self.path, kind, encoder, sampling))
            return self._indexes[key].compare(queries, progress, among, most_spans)


def least_photo_score(kind: Kind, count: int) -> float:
    """Return the score that a photo needs to match one of `count` objects or places.

    The best of more objects is more like a stranger by chance. The rise was measured from 3 to 53 objects.
    """
    if kind is not OBJECTS:
        return PHOTO_MATCH[kind]
    bounded_count = min(max(count, 12), 100)
    return PHOTO_MATCH[kind] + 0.06 * math.log(bounded_count / 50)


def _pool_photos(cosines: np.ndarray) -> np.ndarray:
    """Return [ids] scores from [ids, photos] cosines. One good photo is enough, but the others count too."""
    return (cosines.max(1) + cosines.mean(1)) / 2


def _matches(ids: np.ndarray, scores: np.ndarray, least_score: float) -> MatchScores:
    rows = np.flatnonzero(scores >= least_score).tolist()
    rows.sort(key=lambda row: -scores[row])
    return {int(ids[row]): float(scores[row]) for row in rows}
