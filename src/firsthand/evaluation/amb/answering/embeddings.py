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


class Vectors:
    def __init__(self, encoder: PictureEncoder, folder: Path) -> None:
        self._encoder, self._folder = encoder, folder / encoder.id
        make_folder(self._folder)
        self._things: dict[Thing, np.ndarray] = {}

    def of(self, thing: Thing) -> np.ndarray:
        """[its pictures, size]"""
        if thing not in self._things:
            self._things[thing] = self.embed(thing.pictures)
        return self._things[thing]

    def embed(self, pictures: Iterable[Image]) -> np.ndarray:
        """[pictures, size]. Only a few pictures are held at a time."""
        rows, remaining = [], iter(pictures)
        while batch := [(self._file(one), one) for one in islice(remaining, BATCH)]:
            known = {}
            for file, _ in batch:
                with suppress(OSError, ValueError, EOFError):
                    known[file] = np.load(file)
            if missing := {file: picture for file, picture in batch if file not in known}:
                for file, vector in zip(missing, self._encoder.embed(list(missing.values())), strict=True):
                    known[file] = vector
                    np.save(content := io.BytesIO(), vector)
                    save_cache(file, content.getvalue())
            rows += [known[file] for file, _ in batch]
        return np.array(rows)

    def _file(self, picture: Image) -> Path:
        return self._folder / f"{hashlib.sha256(repr(picture.size).encode() + picture.tobytes()).hexdigest()[:32]}.npy"
