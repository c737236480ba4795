"""Finding objects and places by a photo or by words."""

import math
import threading
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from firsthand.base.errors import SettingError
from firsthand.query.search.index import Compared, Embedded
from firsthand.query.search.views import CountCallback, PictureEncoder, Use, Views
from firsthand.query.search.vocabulary import shares, vocabulary
from firsthand.store.connection import explained
from firsthand.store.kinds import OBJECTS, PLACES, Kind

if TYPE_CHECKING:
    from PIL.Image import Image

    from firsthand.perception.photos import PhotoEncoder
    from firsthand.perception.words import WordEncoder

MatchScores = dict[int, float]
Among = Collection[int] | None  # the ids that may match, or None for all

PHOTO_USE = Use(spans=40, views=24, mean_share=0.4)
WORDS_USE = Use(spans=2, views=3, mean_share=1.0)  # SigLIP costs twenty times as much a picture
# MatchScores under which nothing is a match. benchmarks/search.py chooses them on the development footage.
PHOTO_MATCH = {OBJECTS: 0.56, PLACES: 0.61}
WORDS_MATCH = 0.05
LONGEST_WORDS = 500
MOST_SPANS = 4000  # whose views a photo is compared with


@cache
def photo_encoder() -> "PhotoEncoder":
    from firsthand.perception.photos import PhotoEncoder

    return PhotoEncoder()


@cache
def word_encoder() -> "WordEncoder":
    from firsthand.perception.words import WordEncoder

    return WordEncoder()


class Search:
    """Keeps one memory's vectors until its file changes. Threads may share it."""

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.Lock()
        self._embedded: dict[tuple[Kind, str], Embedded] = {}

    def by_photos(self, kind: Kind, photos: Sequence["Image"], progress: CountCallback, among: Among) -> MatchScores:
        found = self.compare(
            kind, photo_encoder(), PHOTO_USE, photo_encoder().embed(photos), progress, among, MOST_SPANS
        )
        return _matches(found.ids, _of_one_thing(found.cosines), least_photo_score(kind, found.pictured))

    def photo_scores(self, kind: Kind, vectors: np.ndarray, progress: CountCallback) -> tuple[np.ndarray, np.ndarray]:
        """Of everything that has a picture."""
        ids, cosines, _ = self.compare(kind, photo_encoder(), PHOTO_USE, vectors, progress)
        return ids, _of_one_thing(cosines)

    def by_words(self, kind: Kind, text: str, progress: CountCallback, among: Among) -> MatchScores:
        if not 0 < len(text.strip()) <= LONGEST_WORDS:
            raise SettingError(f"the words must be 1 to {LONGEST_WORDS} characters long")
        texts = np.concatenate([word_encoder().embed_texts([text]), vocabulary(word_encoder(), kind)[1]])
        ids, cosines, _ = self.compare(kind, word_encoder(), WORDS_USE, texts, progress, among)
        return _matches(ids, shares(cosines)[:, 0], WORDS_MATCH)

    def compare(
        self,
        kind: Kind,
        encoder: PictureEncoder,
        use: Use,
        queries: np.ndarray,
        progress: CountCallback,
        among: Among = None,
        most_spans: float = math.inf,
    ) -> Compared:
        with self._lock, explained(self.path):
            embedded = self._embedded.setdefault((kind, encoder.id), Embedded(Views(self.path, kind, encoder, use)))
            return embedded.compare(queries, progress, among, most_spans)


def _of_one_thing(cosines: np.ndarray) -> np.ndarray:
    """The photos show one thing. One good view of it is enough, but the others count too."""
    return (cosines.max(1) + cosines.mean(1)) / 2


def least_photo_score(kind: Kind, count: int) -> float:
    """The best of more objects is more like a stranger by chance. The rise was measured from 3 to 53 objects."""
    return PHOTO_MATCH[kind] + (kind is OBJECTS) * 0.06 * math.log(min(max(count, 12), 100) / 50)


def _matches(ids: np.ndarray, scores: np.ndarray, least: float) -> MatchScores:
    """The best first."""
    order = np.flatnonzero(scores >= least).tolist()
    return {int(ids[index]): float(scores[index]) for index in sorted(order, key=lambda index: -scores[index])}
