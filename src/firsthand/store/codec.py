"""Observations and boxes as the bytes of a memory file. All numbers are little-endian."""

import struct
from collections.abc import Iterable

from firsthand.geometry import SIDES, Box, clipped
from firsthand.memory.records import TimedBox
from firsthand.perception.observation import Candidate, Hand, Motion, Observation, feature_bytes, feature_from

HAND = struct.Struct("<B6e")  # side, score, holding, box
CANDIDATE = struct.Struct("<B5e")  # hand, score, box
MOTION = struct.Struct("<3e")
BOX = struct.Struct("<4e")
TIMED_BOX = struct.Struct("<d4e")
HOLDERS = (*SIDES, None)

ObservationRow = tuple[float, bytes, bytes, bytes, bytes, bytes, bytes | None]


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


def decode_observation(row: ObservationRow) -> Observation:
    time_s, hands, candidates, features, scene, class_token, motion = row
    size = len(features) // max(1, len(candidates) // CANDIDATE.size)
    return Observation(
        time_s,
        tuple(Hand(SIDES[side], score, clipped(box), holds) for side, score, holds, *box in HAND.iter_unpack(hands)),
        tuple(
            Candidate(HOLDERS[hand], score, clipped(box), feature_from(features[index * size :][:size]))
            for index, (hand, score, *box) in enumerate(CANDIDATE.iter_unpack(candidates))
        ),
        feature_from(scene),
        feature_from(class_token),
        Motion(*MOTION.unpack(motion)) if motion else None,
    )


def encode_box(box: Box) -> bytes:
    return BOX.pack(*box)


def decode_box(data: bytes) -> Box:
    return clipped(BOX.unpack(data))


def encode_boxes(boxes: Iterable[TimedBox]) -> bytes:
    return b"".join(TIMED_BOX.pack(*box) for box in boxes)


def decode_boxes(data: bytes) -> tuple[TimedBox, ...]:
    return tuple(TIMED_BOX.iter_unpack(data))
