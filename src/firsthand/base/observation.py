"""What perception keeps of one sampled frame. The fold needs nothing else, and no torch."""

from dataclasses import dataclass

import numpy as np

from firsthand.base.geometry import Box, Side

SAMPLE_HZ = 4.0
# Perception forgets everything at each multiple of this, so any stretch can be redone alone.
CHUNK_S = 10.0
# The scores from which detections are believed by default. Observations keep weaker ones too.
SURE_HAND = 0.5
SURE_OBJECT = 0.7


@dataclass(frozen=True)
class Hand:
    side: Side
    score: float
    box: Box
    holding: float  # the probability that it holds anything


@dataclass(frozen=True, eq=False)
class Candidate:
    """A thing that a hand may hold or, with no hand, a lately held thing that the tracker still sees."""

    hand: Side | None
    score: float
    box: Box
    feature: np.ndarray  # unit length


@dataclass(frozen=True)
class Motion:
    """How the background moved since the previous sample."""

    speed: float  # picture widths a second
    dx: float  # in 0..1 of the picture
    dy: float


@dataclass(frozen=True, eq=False)
class Observation:
    time_s: float
    hands: tuple[Hand, ...]
    candidates: tuple[Candidate, ...]
    scene: np.ndarray  # unit length, for telling places apart
    class_token: np.ndarray  # unit length: the backbone's own summary of the frame
    motion: Motion | None  # None for the first sample of a stretch

    @classmethod
    def gap(cls, time_s: float, like: "Observation") -> "Observation":
        """The mark that the video breaks off here."""
        return cls(time_s, (), (), np.zeros_like(like.scene), np.zeros_like(like.class_token), None)

    @property
    def is_gap(self) -> bool:
        return not self.class_token.any()


@dataclass(frozen=True)
class Thumbnail:
    """A JPEG of what `hand` held or, with no hand, of the whole frame."""

    time_s: float
    hand: Side | None
    score: float
    box: Box
    jpeg: bytes


def unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(float(np.linalg.norm(vector)), 1e-12)


def feature_bytes(feature: np.ndarray) -> bytes:
    """One signed byte a dimension. Only the direction is kept."""
    return np.rint(feature * (127 / max(float(np.abs(feature).max()), 1e-12))).astype(np.int8).tobytes()


def feature_from(data: bytes) -> np.ndarray:
    return unit(np.frombuffer(data, np.int8).astype(np.float32))


def as_stored(feature: np.ndarray) -> np.ndarray:
    return feature_from(feature_bytes(feature))
