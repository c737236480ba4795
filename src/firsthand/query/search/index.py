"""Comparing vectors with the views of each object or place, from as little of the file as will do."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from firsthand.base.observation import unit
from firsthand.query.search.mean_views import mean_views
from firsthand.query.search.views import CountCallback, ViewVectors
from firsthand.store.codec import decode_features
from firsthand.store.connection import file_version

MEANS_AT_ONCE = 1024


class Similarities(NamedTuple):
    """How like some query vectors each of some objects or places is."""

    ids: np.ndarray
    cosines: np.ndarray  # [ids, queries], between those of its best view and of its mean view
    pictured: int  # how many the whole memory has with a picture


class VectorIndex:
    """Compares queries first with every mean view, and then with the single views of the nearest.

    What it has read is kept until the file changes. The vectors stay in 16 bits, as they are stored, since making
    room for all of them in 32 would take longer than the comparison.
    """

    def __init__(self, views: ViewVectors) -> None:
        self._views = views
        self._file_version: object = None
        self._records: np.ndarray | None = None  # as `mean_views` returns them
        self._views_by_id: dict[int, bytes] = {}  # those that were last compared

    def compare(
        self, queries: np.ndarray, progress: CountCallback, among: Collection[int] | None, most_spans: float
    ) -> Similarities:
        """Compare [queries, size] unit vectors with all that have a picture, or with those `among` some ids.

        If they have over `most_spans` spans in all, only those with the nearest mean views are compared and returned.
        """
        sampling = self._views.sampling
        if among is not None and self._views.span_count(among) <= most_spans:  # no other need be embedded, or read
            self._file_version = None
            self._views_by_id = {}
            self._load_views(sorted(among), progress)
            return self._compare_views(queries, self._views.owner_count())

        records = self._current_records(queries.shape[1], progress)
        ids = records["id"]
        means = records["mean"]
        blocks = np.array_split(means, len(means) // MEANS_AT_ONCE + 1)
        mean_cosines = np.concatenate([block.astype(np.float32) @ queries.T for block in blocks])

        is_pictured = means.view(np.uint16).any(1)
        pictured = int(is_pictured.sum())
        is_allowed = is_pictured if among is None else is_pictured & np.isin(ids, list(among))
        rows = np.flatnonzero(is_allowed)
        nearest_first = rows[np.argsort(-mean_cosines[rows].max(1), kind="stable")]
        spans_so_far = records["spans"][nearest_first].clip(max=sampling.spans).cumsum()
        self._load_views(ids[nearest_first[spans_so_far <= most_spans]].tolist(), progress)
        return self._compare_views(queries, pictured)

    def _compare_views(self, queries: np.ndarray, pictured: int) -> Similarities:
        compared_ids = sorted(id for id, vectors in self._views_by_id.items() if vectors)
        cosines = np.array([self._cosines(self._views_by_id[id], queries) for id in compared_ids])
        return Similarities(np.array(compared_ids, int), cosines.reshape(-1, len(queries)), pictured)

    def _current_records(self, size: int, progress: CountCallback) -> np.ndarray:
        version = file_version(self._views.path)
        if self._records is None or self._file_version != version:
            self._records = mean_views(self._views, size, self._records, progress)
            self._views_by_id = {}
            self._file_version = version
        return self._records

    def _load_views(self, ids: list[int], progress: CountCallback) -> None:
        """Keep the views of these ids and of no others, reading only those that are not kept already."""
        kept = {id: self._views_by_id[id] for id in ids if id in self._views_by_id}
        missing = [id for id in ids if id not in kept]
        self._views_by_id = kept | dict(self._views.read(missing, progress))

    def _cosines(self, stored_vectors: bytes, queries: np.ndarray) -> np.ndarray:
        """Return [queries] cosines with one object or place: a blend of those with its best and its mean view."""
        vectors = decode_features([stored_vectors], queries.shape[1])
        mean_share = self._views.sampling.mean_share
        best_view_cosines = (vectors @ queries.T).max(0)
        mean_view = unit(vectors.sum(0))
        return (1 - mean_share) * best_view_cosines + mean_share * queries @ mean_view
