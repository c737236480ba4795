"""The thumbnails of objects or places as vectors. They are made when first needed, and kept in the file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from PIL import Image

from firsthand.base.errors import MemoryFileError
from firsthand.base.observation import Thumbnail, feature_bytes
from firsthand.perception.thumbnails import opened
from firsthand.query.pictures import views_of
from firsthand.store.kinds import Kind
from firsthand.store.reader import Reader, reading
from firsthand.store.writer import writing

CountCallback = Callable[[float, float], None]
Key = tuple[int, float, bytes]  # a span's recording, start and feature: the same again after a rebuild
SAVED_EVERY = 128  # pictures
READ_AT_ONCE = 500  # objects, so as not to hold up a writer


class PictureEncoder(Protocol):
    id: str

    def embed(self, pictures: Sequence[Image.Image]) -> np.ndarray:
        """[pictures, size], of unit length."""


class Use(NamedTuple):
    spans: int  # of each object, the longest
    views: int  # of each span
    mean_share: float  # the mean view outvotes a stray crop, and the best one finds a rare pose


class Views:
    def __init__(self, path: Path, kind: Kind, encoder: PictureEncoder, use: Use) -> None:
        self.path, self.kind, self.encoder, self.use = path, kind, encoder, use
        self.unsaved: dict[Key, bytes] = {}  # while the file is read-only, or someone else is writing to it

    def of(self, owners: Sequence[int], progress: CountCallback) -> Iterator[tuple[int, bytes]]:
        """Each owner with its vectors as stored, in any order. One without a picture has none."""
        missing, waiting = [], []
        for owner, spans in self._spans(owners):
            if own := [(id, key) for id, key, vectors in spans if vectors is None]:
                missing += own
                waiting.append(owner)
            else:
                yield owner, b"".join(vectors or b"" for _, _, vectors in spans)
        self._embed(missing, progress)
        for owner, spans in self._spans(waiting):
            yield owner, b"".join(vectors or b"" for _, _, vectors in spans)

    def _spans(self, owners: Sequence[int]) -> Iterator[tuple[int, list[tuple[int, Key, bytes | None]]]]:
        for first in range(0, len(owners), READ_AT_ONCE):
            with reading(self.path) as reader:
                some = [(owner, self._longest(reader, owner)) for owner in owners[first : first + READ_AT_ONCE]]
            yield from some

    def _longest(self, reader: Reader, owner: int) -> list[tuple[int, Key, bytes | None]]:
        spans, identity = self.kind.spans, self.kind.identity
        query = f"""SELECT id, recording, start_s, feature, (SELECT vectors FROM looks
                        WHERE model = ? AND (recording, start_s, feature) = (own.recording, own.start_s, own.feature))
                    FROM {spans} own
                    WHERE id IN (SELECT id FROM {spans} WHERE {identity} = ? ORDER BY start_s - end_s, id LIMIT ?)"""
        rows = reader.execute(query, (self.encoder.id, owner, self.use.spans))
        return [(row[0], row[1:4], self.unsaved.get(row[1:4], row[4])) for row in rows]

    def _embed(self, missing: Sequence[tuple[int, Key]], progress: CountCallback) -> None:
        done, may_save = 0, True
        while done < len(missing):
            progress(done, len(missing))
            views: dict[Key, list[Image.Image]] = {}
            with reading(self.path) as reader:
                while done < len(missing) and sum(map(len, views.values())) < SAVED_EVERY:
                    (id, key), done = missing[done], done + 1
                    views[key] = list(_readable(_spread(views_of(reader, self.kind, id), self.use.views)))
            pictures = [view for own in views.values() for view in own]
            vectors = map(feature_bytes, self.encoder.embed(pictures) if pictures else ())
            self.unsaved |= {key: b"".join(next(vectors) for _ in own) for key, own in views.items()}
            may_save = may_save and self._saved()  # trying on could slip in between an indexer's commits

    def _saved(self) -> bool:
        query = "REPLACE INTO looks SELECT ?, id, ?3, ?4, ?5 FROM recordings WHERE id = ?2"
        with suppress(MemoryFileError), writing(self.path, wait_s=0) as writer:
            for key, vectors in self.unsaved.items():
                writer.execute(query, (self.encoder.id, *key, vectors))
            writer.commit()
            self.unsaved = {}
        return not self.unsaved


def _readable(views: list[Thumbnail]) -> Iterator[Image.Image]:
    """One damaged picture must not stand in the way of every search."""
    for view in views:
        with suppress(OSError, Image.DecompressionBombError):
            yield opened(view)


def _spread(views: list[Thumbnail], most: int) -> list[Thumbnail]:
    """The surest of each of `most` equal parts."""
    parts = (views[len(views) * part // most : len(views) * (part + 1) // most] for part in range(most))
    return [max(part, key=lambda view: view.score) for part in parts if part]
