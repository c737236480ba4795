"""Comparing vectors with the views of each object or place, from as little of the file as will do."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from firsthand.base.observation import unit
from firsthand.query.search.mean_views import mean_views
from firsthand.query.search.views import CountCallback, Views
from firsthand.store.codec import decode_features
from firsthand.store.connection import file_version

MEANS_AT_ONCE = 1024


class Compared(NamedTuple):
    ids: np.ndarray
    cosines: np.ndarray  # [ids, queries], between those of its best view and of its mean view
    pictured: int  # how many the whole memory has with a picture


class Embedded:
    """Keeps what it has read until the file changes. It stays as stored: making room for floats costs the most."""

    def __init__(self, views: Views) -> None:
        self._views = views
        self._version: object = None
        self._records: np.ndarray | None = None
        self._stored: dict[int, bytes] = {}  # the views that were last compared

    def compare(
        self, queries: np.ndarray, progress: CountCallback, among: Collection[int] | None, most_spans: float
    ) -> Compared:
        """With those that have a picture or, if they have over `most_spans`, with those of the nearest mean view."""
        use, version = self._views.use, file_version(self._views.path)
        if self._records is None or self._version != version:
            self._records = mean_views(self._views, queries.shape[1], self._records, progress)
            self._stored, self._version = {}, version
        ids, means = self._records["id"], self._records["mean"]
        blocks = np.array_split(means, len(means) // MEANS_AT_ONCE + 1)
        rough = np.concatenate([block.astype(np.float32) @ queries.T for block in blocks])
        is_pictured = means.view(np.uint16).any(1)
        chosen = np.flatnonzero(is_pictured if among is None else is_pictured & np.isin(ids, list(among)))
        if use.mean_share == 1:
            return Compared(ids[chosen], rough[chosen], int(is_pictured.sum()))
        nearest = chosen[np.argsort(-rough[chosen].max(1), kind="stable")]
        wanted = ids[nearest[self._records["spans"][nearest].clip(max=use.spans).cumsum() <= most_spans]].tolist()
        kept = {id: self._stored[id] for id in wanted if id in self._stored}
        self._stored = kept | dict(self._views.of([id for id in wanted if id not in kept], progress))
        cosines = {id: self._cosines(own, queries) for id, own in sorted(self._stored.items()) if own}
        table = np.array(list(cosines.values())).reshape(-1, len(queries))
        return Compared(np.array(list(cosines), int), table, int(is_pictured.sum()))

    def _cosines(self, stored: bytes, queries: np.ndarray) -> np.ndarray:
        vectors, share = decode_features([stored], queries.shape[1]), self._views.use.mean_share
        return (1 - share) * (vectors @ queries.T).max(0) + share * queries @ unit(vectors.sum(0))
