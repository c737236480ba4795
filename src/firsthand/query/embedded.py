"""The thumbnails of each object or place as vectors. They are made when first needed, and kept in the file."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from firsthand.errors import MemoryFileError
from firsthand.perception.observation import Thumbnail, feature_bytes
from firsthand.perception.thumbnails import opened
from firsthand.query.pictures import views_of
from firsthand.store.connection import file_version
from firsthand.store.reader import Reader, reading
from firsthand.store.schema import Kind
from firsthand.store.writer import writing

if TYPE_CHECKING:
    from PIL.Image import Image

Advance = Callable[[float, float], None]
Key = tuple[int, float, bytes]  # a span's recording, start and feature: the same again after a rebuild
SAVED_EVERY = 128  # pictures


class Encoder(Protocol):
    id: str

    def embed(self, pictures: Sequence["Image"]) -> np.ndarray:
        """[pictures, size], of unit length."""


class Use(NamedTuple):
    spans: int  # of each object, the longest
    views: int  # of each span
    mean_share: float  # the mean view outvotes a stray crop, and the best one finds a rare pose


class Embedded:
    def __init__(self, path: Path, kind: Kind, encoder: Encoder, use: Use) -> None:
        self._path, self._kind, self._encoder, self._use = path, kind, encoder, use
        self._unsaved: dict[Key, bytes] = {}  # while the file is read-only, or someone else is writing to it
        self._stamp: object = None
        nothing: np.ndarray = np.zeros(0)
        self._vectors = self._means = self._starts = self._ids = nothing

    def similarities(self, queries: np.ndarray, progress: Advance) -> tuple[np.ndarray, np.ndarray]:
        """The ids that have a picture, and [ids, queries] cosines, between those of its best view and its mean."""
        if self._stamp != file_version(self._path):
            self._embed_missing(progress)
            self._load(queries.shape[1])
        if not len(self._ids):
            return self._ids, np.zeros((0, len(queries)))
        best, share = np.maximum.reduceat(self._vectors @ queries.T, self._starts), self._use.mean_share
        return self._ids, (1 - share) * best + share * self._means @ queries.T

    def _embed_missing(self, progress: Advance) -> None:
        with reading(self._path) as reader:
            missing = [(id, key) for id, _, key, vectors in self._spans(reader) if vectors is None]
        done, may_save = 0, True
        while done < len(missing):
            progress(done, len(missing))
            views: dict[Key, list[Thumbnail]] = {}
            with reading(self._path) as reader:  # briefly, so as not to hold up a writer
                while done < len(missing) and sum(map(len, views.values())) < SAVED_EVERY:
                    (id, key), done = missing[done], done + 1
                    views[key] = _spread(views_of(reader, self._kind, id), self._use.views)
            pictures = [opened(view) for own in views.values() for view in own]
            vectors = map(feature_bytes, self._encoder.embed(pictures) if pictures else ())
            self._unsaved |= {key: b"".join(next(vectors) for _ in own) for key, own in views.items()}
            may_save = may_save and self._saved()  # trying on could slip in between an indexer's commits

    def _saved(self) -> bool:
        query = "REPLACE INTO looks SELECT ?, id, ?3, ?4, ?5 FROM recordings WHERE id = ?2"
        with suppress(MemoryFileError), writing(self._path, wait_s=0) as writer:
            for key, vectors in self._unsaved.items():
                writer.execute(query, (self._encoder.id, *key, vectors))
            writer.commit()
            self._unsaved = {}
        return not self._unsaved

    def _load(self, size: int) -> None:
        self._stamp = file_version(self._path)
        with reading(self._path) as reader:
            rows = [(owner, vectors) for _, owner, _, vectors in self._spans(reader) if vectors]
        owners = np.repeat([owner for owner, _ in rows], [len(vectors) // size for _, vectors in rows])
        self._ids, self._starts = np.unique(owners, return_index=True)
        self._vectors = np.frombuffer(b"".join(one for _, one in rows), np.int8).reshape(-1, size).astype(np.float32)
        _to_unit_length(self._vectors)
        self._means = _to_unit_length(np.add.reduceat(self._vectors, self._starts)) if rows else self._vectors

    def _spans(self, reader: Reader) -> list[tuple[int, int, Key, bytes | None]]:
        """In order of owner."""
        kind = self._kind
        query = f"""SELECT id, {kind.identity}, recording, start_s, feature, (SELECT vectors FROM looks
                        WHERE model = ? AND (recording, start_s, feature) = (own.recording, own.start_s, own.feature))
                    FROM (SELECT id, row_number() OVER (PARTITION BY {kind.identity} ORDER BY start_s - end_s, id) AS n
                          FROM {kind.spans}) JOIN {kind.spans} own USING (id)
                    WHERE n <= ?"""
        rows = sorted(reader.execute(query, (self._encoder.id, self._use.spans)), key=lambda row: row[1])
        return [(*row[:2], row[2:5], self._unsaved.get(row[2:5], row[5])) for row in rows]  # type: ignore[misc]


def _to_unit_length(rows: np.ndarray) -> np.ndarray:
    rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    return rows


def _spread(views: list[Thumbnail], most: int) -> list[Thumbnail]:
    """The surest of each of `most` equal parts."""
    parts = (views[len(views) * part // most : len(views) * (part + 1) // most] for part in range(most))
    return [max(part, key=lambda view: view.score) for part in parts if part]
