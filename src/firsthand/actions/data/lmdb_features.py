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
    """An LMDB that is open for reading, and whose errors are InputErrors."""

    def __init__(self, folder: Path) -> None:
        try:
            import lmdb
        except ImportError:
            raise InputError(f'{folder}: reading LMDB needs an extra: pip install "firsthand[lmdb]"') from None
        self.folder = folder
        self._error = lmdb.Error
        try:
            self._environment = lmdb.open(str(folder), readonly=True, lock=False, readahead=False)
        except lmdb.Error as error:
            raise InputError(f"{folder}: not an LMDB: {str(error).rpartition(': ')[2]}") from error
        # The file is mapped, so reading past the end of a cut one would kill the process.
        needed = (self._environment.info()["last_pgno"] + 1) * self._environment.stat()["psize"]
        size = (folder / "data.mdb").stat().st_size
        if size < needed:
            raise InputError(f"{folder}: data.mdb is cut short, at {size} of {needed} bytes")

    @contextmanager
    def reading(self) -> Iterator[Any]:
        try:
            with self._environment.begin() as transaction:
                yield transaction
        except self._error as error:
            raise InputError(f"{self.folder}: {error}") from error


# LMDB allows a process one handle on a file.
_open_databases: WeakValueDictionary[Path, LmdbDatabase] = WeakValueDictionary()


def open_database(folder: Path) -> LmdbDatabase:
    key = folder.resolve()
    database = _open_databases.get(key) or LmdbDatabase(folder)
    _open_databases[key] = database
    return database


class LmdbFeatures:
    """One video's frames, up to its last key. They are read when sliced."""

    def __init__(self, database: LmdbDatabase, video: str, least_frames: int) -> None:
        self._database = database
        self._video = video
        self.source = f"{database.folder}, {video}"
        with database.reading() as transaction:
            cursor = transaction.cursor()
            frames = self._seek_last_frame(cursor)
            if frames < max(least_frames, 1):
                raise self._missing(frames)
            self.shape = (frames, len(cursor.value()) // 4)

    def __getitem__(self, rows: slice) -> np.ndarray:
        frames = range(self.shape[0])[rows]
        width = self.shape[1]
        with self._database.reading() as transaction:
            values = [transaction.get(self._key(frame)) for frame in frames]
        for frame, value in zip(frames, values, strict=True):
            if value is None:
                raise self._missing(frame)
            if len(value) != 4 * width:
                key = self._key(frame).decode()
                raise InputError(f"{self._database.folder}: {key} holds {len(value)} bytes, not {width} float32")
        return np.frombuffer(b"".join(values), np.float32).reshape(-1, width)

    def _seek_last_frame(self, cursor: Any) -> int:
        """Move the cursor to the video's last key, and return its number of frames, or 0 if it has no key."""
        has_later_keys = cursor.set_range(self._key(10**10 - 2))
        is_found = cursor.prev() if has_later_keys else cursor.last()
        if not is_found:
            return 0
        match = re.fullmatch(re.escape(self._video.encode()) + rb"_frame_(\d{10})\.jpg", cursor.key())
        return int(match[1]) if match else 0

    def _key(self, row: int) -> bytes:
        return f"{self._video}_frame_{row + 1:010d}.jpg".encode()

    def _missing(self, row: int) -> InputError:
        return InputError(f"{self._database.folder}: has no key {self._key(row).decode()}; every frame is needed")
