"""What perception keeps of one sampled frame. The fold needs nothing else, and no torch."""

from dataclasses import dataclass

import numpy as np

from firsthand.base.geometry import Box, Side

SAMPLE_HZ = 4.0
# Perception forgets everything at each multiple of this, so any chunk can be redone alone.
CHUNK_S = 10.0
# The scores from which detections are believed by default. Observations keep weaker ones too.
SURE_HAND = 0.5
SURE_OBJECT = 0.7


@dataclass(frozen=True)
class Hand:
    """One of the wearer's hands in one sample."""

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
    """All that is kept of one sample: the hands, what they may hold, the scene and the camera's motion."""

    time_s: float
    hands: tuple[Hand, ...]
    candidates: tuple[Candidate, ...]
    scene: np.ndarray  # unit length, for telling places apart
    class_token: np.ndarray  # unit length: the backbone's own summary of the frame
    motion: Motion | None  # None for the first sample of a chunk

    @classmethod
    def gap(cls, time_s: float, like: "Observation") -> "Observation":
        """Return the observation that says that the video breaks off at `time_s`, with features as long as `like`'s."""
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
    """Return a vector scaled to length 1. A zero vector stays zero."""
    return vector / max(float(np.linalg.norm(vector)), 1e-12)


def feature_bytes(feature: np.ndarray) -> bytes:
    """Encode the direction of a feature as one signed byte a dimension."""
    largest = max(float(np.abs(feature).max()), 1e-12)
    return np.rint(feature * (127 / largest)).astype(np.int8).tobytes()


def feature_from(data: bytes) -> np.ndarray:
    """Decode `feature_bytes` to a float32 vector of unit length."""
    return unit(np.frombuffer(data, np.int8).astype(np.float32))


def as_stored(feature: np.ndarray) -> np.ndarray:
    """Return a feature as it will be read back from a memory, so that stored and fresh ones decide alike."""
    return feature_from(feature_bytes(feature))
