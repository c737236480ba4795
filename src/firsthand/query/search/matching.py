"""Scoring a memory's objects and places against photos, and the scores that count as a match."""

import math
import threading
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from firsthand.query.search.appearances import AppearanceCache, AppearanceTable
from firsthand.query.search.index import Similarities, VectorIndex
from firsthand.query.search.naming import word_encoder
from firsthand.query.search.views import CountCallback, PictureEncoder, ViewSampling, ViewVectors
from firsthand.store.connection import explained
from firsthand.store.guesses import has_views
from firsthand.store.kinds import KINDS, OBJECTS, PLACES, Kind
from firsthand.store.reader import reading
from firsthand.store.view_vectors import has_vectors_of_all

if TYPE_CHECKING:
    from PIL.Image import Image

    from firsthand.perception.photos import PhotoEncoder

MatchScores = dict[int, float]  # by the id of an object or a place, the best first

PHOTO_SAMPLING = ViewSampling(spans=40, views=24, mean_share=0.4)
PHOTO_MODELS = "looks-"  # how the id of every photo encoder begins
# Scores under which nothing is a match. benchmarks/search.py chooses them on the development footage.
PHOTO_MATCH = {OBJECTS: 0.56, PLACES: 0.61}
MOST_SPANS = 4000  # whose views a photo is compared with


@cache
def photo_encoder() -> "PhotoEncoder":
    """Return the model that compares photos, which is loaded on first use."""
    from firsthand.perception.photos import PhotoEncoder

    return PhotoEncoder()


def load_search_models(path: Path) -> None:
    """Load the models that have named a memory's things, so that a first search is quick. Nothing is downloaded."""
    from PIL import Image

    from firsthand.perception.models import without_downloads

    with reading(path) as reader:
        if not has_views(reader):
            return
    with without_downloads():
        word_encoder().embed_texts(["mug"])
        photo_encoder().embed([Image.new("RGB", (8, 8))])


class Search:
    """Searches the memory at `path`, and keeps its vectors until the file changes. Threads may share it.

    In each method, `among` has the ids that may match, or is None for all. `progress` is called while pictures are
    embedded, which a search has to do only where indexing has not.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._indexes: dict[tuple[Kind, str], VectorIndex] = {}
        self._appearances = {kind: AppearanceCache(path, kind) for kind in KINDS.values()}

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

    def prepare_photos(self, progress: CountCallback) -> None:
        """Embed the thumbnails that a search by photo would, so that the first one need not."""
        for kind in KINDS.values():
            with reading(self.path) as reader:
                is_ready = has_vectors_of_all(reader, kind, PHOTO_MODELS, PHOTO_SAMPLING.spans)
            if not is_ready:
                encoder = photo_encoder()
                self.compare(kind, encoder, PHOTO_SAMPLING, np.zeros((1, encoder.feature_size)), progress, most_spans=0)

    def appearances(self, kind: Kind, progress: CountCallback, among: Collection[int] | None) -> AppearanceTable:
        """Return what a search by words compares the words with."""
        with self._lock, explained(self.path):
            return self._appearances[kind].table(progress, among)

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
