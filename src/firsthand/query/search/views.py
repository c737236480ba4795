"""The views of objects or places, which are their thumbnails, as vectors.

The vectors are made after indexing, or else when a search by photo first needs them, and are kept in the memory file.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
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
from firsthand.store.view_vectors import (
    SpanVectors,
    VectorsKey,
    save_span_vectors,
    span_checksums,
    vectors_of_longest_spans,
)
from firsthand.store.writer import writing

CountCallback = Callable[[float, float], None]  # is told how much is done, and of how much
SAVED_EVERY = 128  # pictures
READ_AT_ONCE = 500  # objects, so as not to hold up a writer


class PictureEncoder(Protocol):
    """A model that turns pictures into vectors. Its vectors are stored under its `id`."""

    id: str

    def embed(self, pictures: Sequence[Image.Image]) -> np.ndarray:
        """Return [pictures, size] vectors of unit length."""


class ViewSampling(NamedTuple):
    """Which views stand for an object or a place, and how their cosines are combined."""

    spans: int  # of each object, the longest
    views: int  # of each span
    mean_share: float  # the mean view outvotes a stray crop, and the best one finds a rare pose


class ViewVectors:
    """Reads, and where need be makes, one encoder's vectors of a memory's objects or places."""

    def __init__(self, path: Path, kind: Kind, encoder: PictureEncoder, sampling: ViewSampling) -> None:
        self.path = path
        self.kind = kind
        self.encoder = encoder
        self.sampling = sampling
        self.unsaved: dict[VectorsKey, bytes] = {}  # while the file is read-only, or someone else is writing to it

    def read(self, owners: Sequence[int], progress: CountCallback) -> Iterator[tuple[int, bytes]]:
        """Yield each object or place with its vectors as stored, in any order. One without a picture has b""."""
        missing: list[SpanVectors] = []
        incomplete_owners = []
        for owner, spans in self._spans_by_owner(owners):
            without_vectors = [span for span in spans if span.vectors is None]
            if without_vectors:
                missing += without_vectors
                incomplete_owners.append(owner)
            else:
                yield owner, _joined_vectors(spans)

        self._embed(missing, progress)
        for owner, spans in self._spans_by_owner(incomplete_owners):
            yield owner, _joined_vectors(spans)

    def span_count(self, owners: Collection[int]) -> int:
        """Return how many spans `read` would read of these objects or places."""
        wanted = set(owners)
        with reading(self.path) as reader:
            checksums = span_checksums(reader, self.kind)
        return sum(min(spans, self.sampling.spans) for owner, spans, _ in checksums if owner in wanted)

    def owner_count(self) -> int:
        with reading(self.path) as reader:
            return len(reader.identities(self.kind))

    def _spans_by_owner(self, owners: Sequence[int]) -> Iterator[tuple[int, list[SpanVectors]]]:
        for first in range(0, len(owners), READ_AT_ONCE):
            with reading(self.path) as reader:
                batch = [(owner, self._longest_spans(reader, owner)) for owner in owners[first : first + READ_AT_ONCE]]
            yield from batch

    def _longest_spans(self, reader: Reader, owner: int) -> list[SpanVectors]:
        spans = vectors_of_longest_spans(reader, self.kind, owner, self.encoder.id, self.sampling.spans)
        if not self.unsaved:
            return spans
        return [span._replace(vectors=self.unsaved.get(span.key, span.vectors)) for span in spans]

    def _embed(self, spans: Sequence[SpanVectors], progress: CountCallback) -> None:
        """Make the vectors of the spans a batch at a time, and save each batch if the file allows it."""
        waiting = deque(spans)
        may_save = True
        while waiting:
            progress(len(spans) - len(waiting), len(spans))
            pictures_by_key = self._take_batch(waiting)
            all_pictures = [picture for pictures in pictures_by_key.values() for picture in pictures]
            vectors = iter(self.encoder.embed(all_pictures) if all_pictures else [])
            for key, pictures in pictures_by_key.items():
                self.unsaved[key] = b"".join(feature_bytes(next(vectors)) for _ in pictures)
            if may_save:  # after a refusal, another try could slip in between an indexer's commits
                may_save = self._try_to_save()

    def _take_batch(self, waiting: deque[SpanVectors]) -> dict[VectorsKey, list[Image.Image]]:
        """Take spans from the queue until they have a batch of pictures, and return the pictures of each."""
        pictures_by_key: dict[VectorsKey, list[Image.Image]] = {}
        with reading(self.path) as reader:
            while waiting and sum(map(len, pictures_by_key.values())) < SAVED_EVERY:
                span = waiting.popleft()
                views = _spread_over_time(views_of(reader, self.kind, span.span), self.sampling.views)
                pictures_by_key[span.key] = list(_readable_pictures(views))
        return pictures_by_key

    def _try_to_save(self) -> bool:
        with suppress(MemoryFileError), writing(self.path, wait_s=0) as writer:
            save_span_vectors(writer, self.encoder.id, self.unsaved)
            writer.commit()
            self.unsaved = {}
        return not self.unsaved


def _joined_vectors(spans: Sequence[SpanVectors]) -> bytes:
    return b"".join(span.vectors or b"" for span in spans)


def _readable_pictures(views: list[Thumbnail]) -> Iterator[Image.Image]:
    """Yield the views as pictures. A damaged one is passed over, or it would stand in the way of every search."""
    for view in views:
        with suppress(OSError, Image.DecompressionBombError):
            yield opened(view)


def _spread_over_time(views: list[Thumbnail], most: int) -> list[Thumbnail]:
    """Cut the views into `most` equal parts, and return the one with the best score of each."""
    chosen = []
    for number in range(most):
        part = views[len(views) * number // most : len(views) * (number + 1) // most]
        if part:
            chosen.append(max(part, key=lambda view: view.score))
    return chosen
