"""Pictures as vectors, each made once, however many questions, methods and runs show it."""

import hashlib
import io
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
from PIL.Image import Image

from firsthand.base.outputs import make_folder, save_cache
from firsthand.evaluation.amb.answering.interface import Thing
from firsthand.query.search.views import PictureEncoder

BATCH = 16


class EmbeddingCache:
    """Embeds pictures, and keeps each vector in a file under `folder` that is named by the picture's pixels."""

    def __init__(self, encoder: PictureEncoder, folder: Path) -> None:
        self._encoder = encoder
        self._folder = folder / encoder.id
        self._by_thing: dict[Thing, np.ndarray] = {}
        make_folder(self._folder)

    def of(self, thing: Thing) -> np.ndarray:
        """Return the vectors of an object's or a place's pictures, as [pictures, size]."""
        if thing not in self._by_thing:
            self._by_thing[thing] = self.embed(thing.pictures)
        return self._by_thing[thing]

    def embed(self, pictures: Iterable[Image]) -> np.ndarray:
        """Return [pictures, size]. Only a batch of pictures is held at a time."""
        vectors = []
        remaining = iter(pictures)
        while batch := list(islice(remaining, BATCH)):
            vectors += self._embed_batch(batch)
        return np.array(vectors)

    def _embed_batch(self, pictures: list[Image]) -> list[np.ndarray]:
        files = [self._file_of(picture) for picture in pictures]
        vectors = {}
        for file in files:
            with suppress(OSError, ValueError, EOFError):
                vectors[file] = np.load(file)
        missing = {file: picture for file, picture in zip(files, pictures, strict=True) if file not in vectors}
        if missing:
            for file, vector in zip(missing, self._encoder.embed(list(missing.values())), strict=True):
                vectors[file] = vector
                content = io.BytesIO()
                np.save(content, vector)
                save_cache(file, content.getvalue())
        return [vectors[file] for file in files]

    def _file_of(self, picture: Image) -> Path:
        key = hashlib.sha256(repr(picture.size).encode() + picture.tobytes()).hexdigest()
        return self._folder / f"{key[:32]}.npy"
