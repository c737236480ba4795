"""RU-LSTM's features: an LMDB with float32 bytes under VIDEO_frame_0000000001.jpg and so on."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from firsthand.base.errors import InputError


class LmdbDatabase:
    def __init__(self, folder: Path) -> None:
        try:
            import lmdb
        except ImportError:
            raise InputError(f"{folder}: reading LMDB needs an extra: pip install 'firsthand[lmdb]'") from None
        self.folder, self._error = folder, lmdb.Error
        try:
            self._environment = lmdb.open(str(folder), readonly=True, lock=False, readahead=False)
        except lmdb.Error as error:
            raise InputError(f"{folder}: not an LMDB: {str(error).rpartition(': ')[2]}") from error
        # The file is mapped, so reading past the end of a cut one would kill the process.
        needed = (self._environment.info()["last_pgno"] + 1) * self._environment.stat()["psize"]
        if (size := (folder / "data.mdb").stat().st_size) < needed:
            raise InputError(f"{folder}: data.mdb is cut short, at {size} of {needed} bytes")

    @contextmanager
    def reading(self) -> Iterator[Any]:
        try:
            with self._environment.begin() as transaction:
                yield transaction
        except self._error as error:
            raise InputError(f"{self.folder}: {error}") from error


_open: WeakValueDictionary[Path, LmdbDatabase] = WeakValueDictionary()  # LMDB allows a process one handle on a file


def open_database(folder: Path) -> LmdbDatabase:
    database = _open[folder.resolve()] = _open.get(folder.resolve()) or LmdbDatabase(folder)
    return database


class LmdbFeatures:
    """One video's frames, up to its last key. They are read when sliced."""

    def __init__(self, database: LmdbDatabase, video: str, least_frames: int) -> None:
        self._database, self._video, self.source = database, video, f"{database.folder}, {video}"
        with database.reading() as transaction:
            cursor = transaction.cursor()
            is_found = cursor.prev() if cursor.set_range(self._key(10**10 - 2)) else cursor.last()
            last = is_found and re.fullmatch(re.escape(video.encode()) + rb"_frame_(\d{10})\.jpg", cursor.key())
            frames = int(last[1]) if last else 0
            if frames < max(least_frames, 1):
                raise self._missing(frames)
            self.shape = (frames, len(cursor.value()) // 4)

    def __getitem__(self, rows: slice) -> np.ndarray:
        frames, width = range(self.shape[0])[rows], self.shape[1]
        with self._database.reading() as transaction:
            values = [transaction.get(self._key(frame)) for frame in frames]
        for frame, value in zip(frames, values, strict=True):
            if value is None:
                raise self._missing(frame)
            if len(value) != 4 * width:
                key = self._key(frame).decode()
                raise InputError(f"{self._database.folder}: {key} holds {len(value)} bytes, not {width} float32")
        return np.frombuffer(b"".join(values), np.float32).reshape(-1, width)

    def _key(self, row: int) -> bytes:
        return f"{self._video}_frame_{row + 1:010d}.jpg".encode()

    def _missing(self, row: int) -> InputError:
        return InputError(f"{self._database.folder}: has no key {self._key(row).decode()}; every frame is needed")
