"""Comparing vectors with the views of each object or place, from as little of the file as will do."""

from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from firsthand.query.means import mean_views
from firsthand.query.views import Advance, Views
from firsthand.store.codec import decode_features, unit_rows
from firsthand.store.connection import file_version


class Compared(NamedTuple):
    ids: np.ndarray
    cosines: np.ndarray  # [ids, queries], between those of its best view and of its mean view
    pictured: int  # how many the whole memory has with a picture


class _Loaded(NamedTuple):
    wanted: list[int]
    ids: np.ndarray
    starts: np.ndarray  # of each id's vectors
    vectors: np.ndarray
    means: np.ndarray


class Embedded:
    """Keeps what it has read until the file changes."""

    def __init__(self, views: Views) -> None:
        self._views = views
        self._version: object = None
        self._records: np.ndarray | None = None
        self._loaded: _Loaded | None = None

    def compare(
        self, queries: np.ndarray, progress: Advance, among: Collection[int] | None, most_spans: float
    ) -> Compared:
        """With those that have a picture or, if they have over `most_spans`, with those of the nearest mean view."""
        use, size = self._views.use, queries.shape[1]
        self._refresh(size, progress)
        chosen = np.flatnonzero(self._is_pictured)
        pictured = len(chosen)
        if among is not None:
            chosen = chosen[np.isin(self._ids[chosen], list(among))]
        rough = (self._means @ queries.T)[chosen]
        if use.mean_share == 1 or not len(chosen):
            return Compared(self._ids[chosen], rough, pictured)
        nearest = chosen[np.argsort(-rough.max(1), kind="stable")]
        wanted = sorted(self._ids[nearest[self._spans[nearest].cumsum() <= most_spans]].tolist())
        if not self._loaded or self._loaded.wanted != wanted:
            self._loaded = self._load(wanted, size, progress)
        _, ids, starts, vectors, means = self._loaded
        best = np.maximum.reduceat(vectors @ queries.T, starts)
        return Compared(ids, (1 - use.mean_share) * best + use.mean_share * means @ queries.T, pictured)

    def _refresh(self, size: int, progress: Advance) -> None:
        if self._version != (version := file_version(self._views.path)):
            records = self._records = mean_views(self._views, size, self._records, progress)
            self._ids, self._spans = records["id"], records["spans"].clip(max=self._views.use.spans)
            self._means = records["mean"].astype(np.float32)
            self._is_pictured, self._loaded, self._version = self._means.any(1), None, version

    def _load(self, owners: list[int], size: int, progress: Advance) -> _Loaded:
        stored = {owner: own for owner, own in sorted(self._views.of(owners, progress)) if own}
        vectors = decode_features(list(stored.values()), size)
        edges = np.cumsum([0, *(len(own) // size for own in stored.values())])
        sums = np.array([vectors[start:end].sum(0) for start, end in pairwise(edges)], np.float32).reshape(-1, size)
        return _Loaded(owners, np.array(list(stored), int), edges[:-1], vectors, unit_rows(sums))
