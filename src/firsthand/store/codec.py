"""Observations, boxes and files as the columns of a memory file. All numbers are little-endian."""

import json
import sqlite3
import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from firsthand.base.geometry import SIDES, Box, Side, clipped
from firsthand.base.observation import Candidate, Hand, Motion, Observation, feature_bytes, feature_from
from firsthand.base.records import NameGuess, RecordedFile, TimedBox
from firsthand.base.times import YEARS

HAND = struct.Struct("<B6e")  # side, score, holding, box
CANDIDATE = struct.Struct("<B5e")  # hand, score, box
HAND_SCORE = struct.Struct("<Be10x")  # these two read only the side and the score
CANDIDATE_SCORE = struct.Struct("<Be8x")
MOTION = struct.Struct("<3e")
BOX = struct.Struct("<4e")
TIMED_BOX = struct.Struct("<d4e")
HOLDERS = (*SIDES, None)
DAMAGED = "the memory file is damaged"
SAME_TIME = timedelta(seconds=1.5)  # cameras stamp whole seconds

ObservationRow = tuple[float, bytes, bytes, bytes, bytes, bytes, bytes | None]


@contextmanager
def undamaged() -> Iterator[None]:
    """Report any failure to decode as damage: SQLite checks its own structure, but not the bytes in a row."""
    try:
        yield
    except (struct.error, LookupError, OverflowError, TypeError, ValueError) as error:
        raise sqlite3.DataError(DAMAGED) from error


def encode_observation(observation: Observation) -> ObservationRow:
    hands = [HAND.pack(SIDES.index(hand.side), hand.score, hand.holding, *hand.box) for hand in observation.hands]
    candidates = [
        CANDIDATE.pack(HOLDERS.index(candidate.hand), candidate.score, *candidate.box)
        for candidate in observation.candidates
    ]
    features = [feature_bytes(candidate.feature) for candidate in observation.candidates]
    motion = observation.motion
    return (
        observation.time_s,
        b"".join(hands),
        b"".join(candidates),
        b"".join(features),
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


def decode_hand_scores(data: bytes) -> dict[Side, float]:
    """Return the highest score of each side that was detected. It is far faster than `decode_hands`."""
    if len(data) % HAND.size or max(data[:: HAND.size], default=0) >= len(SIDES):
        raise sqlite3.DataError(DAMAGED)
    return {SIDES[side]: score for side, score in sorted(HAND_SCORE.iter_unpack(data))}


def decode_likeliest_thing(candidates: bytes, features: bytes, side: Side, size: int) -> tuple[float, bytes]:
    """Return the score and the feature of what a hand most likely holds, or zeros. A feature has `size` bytes."""
    if len(candidates) * size != len(features) * CANDIDATE.size or len(candidates) % CANDIDATE.size:
        raise sqlite3.DataError(DAMAGED)
    holder = HOLDERS.index(side)
    likeliest = 0.0, bytes(size)
    for index, (hand, score) in enumerate(CANDIDATE_SCORE.iter_unpack(candidates)):
        if hand == holder and likeliest[0] < score <= 1:
            likeliest = score, features[index * size : (index + 1) * size]
    return likeliest


@undamaged()
def decode_features(blobs: Sequence[bytes], size: int | None = None) -> np.ndarray:
    """Return [features, size] unit vectors. Without `size`, each blob is one feature."""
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


def encode_guesses(guesses: Iterable[NameGuess]) -> str:
    return json.dumps([(guess.name, guess.probability) for guess in guesses])


@undamaged()
def decode_guesses(text: str | None) -> tuple[NameGuess, ...]:
    return tuple(NameGuess(str(name), float(probability)) for name, probability in json.loads(text)) if text else ()


def encode_file(file: RecordedFile) -> tuple[object, ...]:
    """Return the columns of `files` from `path` on. A path is stored as JSON, since it need not be UTF-8."""
    path = json.dumps(file.path)
    width, height = file.size or (None, None)
    started = file.started_at.isoformat() if file.started_at else None
    return path, file.fingerprint, file.duration_s, file.fps, width, height, started, file.rotate, file.mirror


@undamaged()
def decode_files(rows: Iterable[Sequence[Any]], corrected_start: str | None) -> tuple[RecordedFile, ...]:
    """Return a recording's files with their offsets and start times. A corrected start moves all those alike."""
    files: list[RecordedFile] = []
    offset_s = 0.0
    first_stated = None
    for path, fingerprint, duration_s, fps, width, height, started, rotate, mirror in rows:
        stated = _plausible_time(started)
        stated = stated.replace(microsecond=0) if stated else None
        if files:
            started_at = _start_of_later_file(files, first_stated, stated)
        else:
            first_stated = stated
            started_at = _plausible_time(corrected_start) if corrected_start else stated
        size = (width, height) if width else None
        path = json.loads(path)
        files.append(RecordedFile(path, fingerprint, offset_s, duration_s, fps, size, started_at, rotate, bool(mirror)))
        offset_s += duration_s
    return tuple(files)


def _start_of_later_file(
    earlier: Sequence[RecordedFile], first_stated: datetime | None, stated: datetime | None
) -> datetime | None:
    """Return when a file began, given the times that the camera wrote into it and into the recording's first."""
    first_start = earlier[0].started_at
    previous = earlier[-1]
    if not first_start or not previous.started_at:
        return stated
    without_pause = previous.started_at + timedelta(seconds=previous.duration_s)
    if not stated or not first_stated:
        return without_pause

    by_camera = first_start + _time_between(first_stated, stated)
    repeats_the_first = abs(by_camera - first_start) < SAME_TIME  # some cameras give every chapter that time
    follows_on = abs(by_camera - without_pause) < SAME_TIME
    return without_pause if repeats_the_first or follows_on else by_camera


def _plausible_time(text: str | None) -> datetime | None:
    """A start such as the year 9999 counts as unknown."""
    time = datetime.fromisoformat(text) if text else None
    return time if time and time.year in YEARS else None


def _time_between(earlier: datetime, later: datetime) -> timedelta:
    """Where only one of them has a zone, both are read on the same clock, and never in this computer's zone."""
    if earlier.tzinfo and later.tzinfo:
        return later - earlier
    return later.replace(tzinfo=None) - earlier.replace(tzinfo=None)
