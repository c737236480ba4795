"""The appearance of every object or place, for a search by words. It looks at those that have no view yet."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from firsthand.base.errors import MemoryFileError, ModelError
from firsthand.base.records import NameGuess
from firsthand.query.search.guessing import VECTOR_SIZE, appearance_of
from firsthand.query.search.naming import Sighting, SightingViews, keep_views, take_views
from firsthand.query.search.views import CountCallback
from firsthand.store.codec import decode_features
from firsthand.store.connection import file_version
from firsthand.store.guesses import (
    Appearance,
    read_appearances,
    read_study_names,
    unfinished_recordings,
    unviewed,
    view_vectors,
)
from firsthand.store.kinds import Kind
from firsthand.store.reader import reading


class AppearanceTable(NamedTuple):
    """The objects, or the places, that have a view, with a row for each."""

    ids: list[int]
    looks: np.ndarray  # [ids, VECTOR_SIZE] mean views
    log_totals: np.ndarray  # [ids]
    listed: list[tuple[NameGuess, ...]]


class AppearanceCache:
    """Reads the appearances of one kind, and keeps them until the file changes."""

    def __init__(self, path: Path, kind: Kind) -> None:
        self._path = path
        self._kind = kind
        self._read_for: object = None
        self._table: AppearanceTable | None = None
        self._unsaved: SightingViews = {}  # while the file is read-only, or is being written

    def table(self, progress: CountCallback, among: Collection[int] | None) -> AppearanceTable:
        """Return the appearances of all, or of those `among` some ids."""
        wanted = (file_version(self._path), None if among is None else set(among))
        if self._table is None or self._read_for != wanted:
            appearances = sorted(self._read(progress, wanted[1]).items())
            self._table = AppearanceTable(
                ids=[id for id, _ in appearances],
                looks=decode_features([appearance.vector for _, appearance in appearances], VECTOR_SIZE),
                log_totals=np.array([appearance.log_total for _, appearance in appearances]),
                listed=[appearance.listed for _, appearance in appearances],
            )
            self._read_for = wanted
        return self._table

    def _read(self, progress: CountCallback, among: set[int] | None) -> dict[int, Appearance]:
        kind = self._kind
        with reading(self._path) as reader:
            stored = read_appearances(reader, kind)
            study_names = read_study_names(reader, kind)
            ids = [id for id, _ in reader.identities(kind) if among is None or id in among]
            appearances = {
                id: stored.get(id) or appearance_of(kind, view_vectors(reader, kind, id), study_names) for id in ids
            }
            unseen = [id for id in ids if not appearances[id].vector]
            sightings = [Sighting(kind, *pair) for id in unseen for pair in unviewed(reader, kind, id)]
            unfinished = unfinished_recordings(reader)

        try:
            new_views = self._look_at(sightings, unfinished, progress)
        except ModelError:
            if len(unseen) == len(ids):  # otherwise the stored guesses can answer
                raise
            new_views = {}
        for id, vectors in new_views.items():
            appearances[id] = appearance_of(kind, vectors, study_names)
        return {id: appearance for id, appearance in appearances.items() if appearance.vector}

    def _look_at(
        self, sightings: list[Sighting], unfinished: set[int], progress: CountCallback
    ) -> dict[int, list[bytes]]:
        """Return new views by id, and save those of finished recordings if the file allows it."""
        views = {sighting: self._unsaved[sighting] for sighting in sightings if sighting in self._unsaved}
        views.update(take_views(self._path, [sighting for sighting in sightings if sighting not in views], progress))
        self._unsaved = views
        if finished := {sighting: views[sighting] for sighting in views if sighting.recording not in unfinished}:
            with suppress(MemoryFileError):
                keep_views(self._path, finished, wait_s=0)
                self._unsaved = {sighting: views[sighting] for sighting in views.keys() - finished.keys()}

        vectors_by_id: dict[int, list[bytes]] = {}
        for sighting, vectors in views.items():
            vectors_by_id.setdefault(sighting.identity, []).extend(vectors.values())
        return vectors_by_id
