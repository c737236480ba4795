"""Observations, boxes and files as the columns of a memory file. All numbers are little-endian."""

import json
import sqlite3
import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from firsthand.base.geometry import SIDES, Box, clipped
from firsthand.base.observation import Candidate, Hand, Motion, Observation, feature_bytes, feature_from
from firsthand.base.records import RecordedFile, TimedBox
from firsthand.base.times import YEARS

HAND = struct.Struct("<B6e")  # side, score, holding, box
CANDIDATE = struct.Struct("<B5e")  # hand, score, box
MOTION = struct.Struct("<3e")
BOX = struct.Struct("<4e")
TIMED_BOX = struct.Struct("<d4e")
HOLDERS = (*SIDES, None)
DAMAGED = "the memory file is damaged"
SAME_TIME = timedelta(seconds=1.5)  # cameras stamp whole seconds

ObservationRow = tuple[float, bytes, bytes, bytes, bytes, bytes, bytes | None]


@contextmanager
def undamaged() -> Iterator[None]:
    """SQLite checks its own structure, but not the bytes in a row."""
    try:
        yield
    except (struct.error, LookupError, OverflowError, TypeError, ValueError) as error:
        raise sqlite3.DataError(DAMAGED) from error


def encode_observation(observation: Observation) -> ObservationRow:
    motion, candidates = observation.motion, observation.candidates
    return (
        observation.time_s,
        b"".join(HAND.pack(SIDES.index(one.side), one.score, one.holding, *one.box) for one in observation.hands),
        b"".join(CANDIDATE.pack(HOLDERS.index(one.hand), one.score, *one.box) for one in candidates),
        b"".join(feature_bytes(one.feature) for one in candidates),
        feature_bytes(observation.scene),
        feature_bytes(observation.class_token),
        MOTION.pack(motion.speed, motion.dx, motion.dy) if motion else None,
    )


@undamaged()
def decode_observation(row: ObservationRow) -> Observation:
    time_s, hands, candidates, features, scene, class_token, motion = row
    size = len(scene)
    if not size or not class_token or len(features) != size * (len(candidates) // CANDIDATE.size):
        raise ValueError("features of the wrong size")
    return Observation(
        time_s,
        decode_hands(hands),
        tuple(
            Candidate(HOLDERS[hand], score, clipped(box), feature_from(features[index * size :][:size]))
            for index, (hand, score, *box) in enumerate(CANDIDATE.iter_unpack(candidates))
        ),
        feature_from(scene),
        feature_from(class_token),
        Motion(*MOTION.unpack(motion)) if motion else None,
    )


@undamaged()
def decode_hands(data: bytes) -> tuple[Hand, ...]:
    return tuple(Hand(SIDES[side], score, clipped(box), holds) for side, score, holds, *box in HAND.iter_unpack(data))


@undamaged()
def decode_features(blobs: Sequence[bytes], size: int | None = None) -> np.ndarray:
    """[features, size], each exactly as `feature_from` gives it. Without `size`, a blob is one feature."""
    if not size and len(set(map(len, blobs))) > 1:
        raise ValueError("features of different sizes")
    rows = np.frombuffer(b"".join(blobs), np.int8).reshape((-1, size) if size else (len(blobs), -1))
    features = rows.astype(np.float32)
    return features / np.maximum(np.sqrt(np.einsum("ij,ij->i", features, features)), 1e-12)[:, None]


def encode_box(box: Box) -> bytes:
    return BOX.pack(*box)


@undamaged()
def decode_box(data: bytes) -> Box:
    return clipped(BOX.unpack(data))


def encode_boxes(boxes: Iterable[TimedBox]) -> bytes:
    return b"".join(TIMED_BOX.pack(*box) for box in boxes)


@undamaged()
def decode_boxes(data: bytes) -> tuple[TimedBox, ...]:
    return tuple(TIMED_BOX.iter_unpack(data))


def encode_file(file: RecordedFile) -> tuple[object, ...]:
    """A path is stored as JSON, since it need not be UTF-8."""
    started = file.started_at and file.started_at.isoformat()
    how = file.fps, *(file.size or (None, None)), started, file.rotate, file.mirror
    return json.dumps(file.path), file.fingerprint, file.duration_s, *how


@undamaged()
def decode_files(rows: Iterable[Sequence[Any]], corrected_start: str | None) -> tuple[RecordedFile, ...]:
    """A corrected start moves all the camera's times alike. A file without a time of its own follows the last."""
    files: list[RecordedFile] = []
    offset_s, first = 0.0, None
    for path, fingerprint, seconds, fps, width, height, started, rotate, mirror in rows:
        stated = _plausible_time(started)
        stated = stated and stated.replace(microsecond=0)
        if not files:
            first, start = stated, _plausible_time(corrected_start) if corrected_start else stated
        elif (before := files[-1].started_at) and (origin := files[0].started_at):
            start = before + timedelta(seconds=files[-1].duration_s)
            if stated and first:  # some cameras give every chapter the time of the first
                own = origin + _time_between(first, stated)
                start = start if abs(own - origin) < SAME_TIME or abs(own - start) < SAME_TIME else own
        else:
            start = stated
        how = fps, width and (width, height), start, rotate, bool(mirror)
        files.append(RecordedFile(json.loads(path), fingerprint, offset_s, seconds, *how))
        offset_s += seconds
    return tuple(files)


def _plausible_time(text: str | None) -> datetime | None:
    """A start such as the year 9999 counts as unknown."""
    time = datetime.fromisoformat(text) if text else None
    return time if time and time.year in YEARS else None


def _time_between(earlier: datetime, later: datetime) -> timedelta:
    """Where only one of them has a zone, both are read on the same clock, and never in this computer's zone."""
    if earlier.tzinfo and later.tzinfo:
        return later - earlier
    return later.replace(tzinfo=None) - earlier.replace(tzinfo=None)
