"""Algorithm 1, second half: which object an interaction was with."""

import numpy as np

from firsthand.memory.gallery import Gallery
from firsthand.memory.moment import reaches
from firsthand.memory.settings import Settings
from firsthand.memory.track import Track

# How long two tracks must be seen on one thing, or on two, before that is believed.
SHARED_S = 0.5
APART_S = 1.0


def choose_object(track: Track, feature: np.ndarray, objects: Gallery, settings: Settings) -> int:
    """The most similar object, unless a tracker is surer of another, or else a new one."""
    different = _seen_apart(track) if settings.seen_together_differ else set()
    best, similarity = objects.best(feature, different)
    if settings.use_tracker:
        tracked = [(confidence, one) for one, confidence in _trackers(track) if one not in different]
        if tracked and max(tracked)[0] > similarity:
            return max(tracked)[1]
    return best if best is not None and similarity > settings.object_similarity else objects.next_id


def _trackers(track: Track) -> list[tuple[int, float]]:
    """The objects whose trackers overlapped this track, each with its confidence."""
    confidences = dict(track.tracked_from)
    for identity, shared_s in track.shared_s.items():
        if reaches(shared_s, SHARED_S):
            confidences[identity] = shared_s / (shared_s + track.apart_s[identity])
    return [(one.object, value) for one, value in confidences.items() if one.object and value > 0.5]


def _seen_apart(track: Track) -> set[int]:
    return {
        identity.object
        for identity, apart_s in track.apart_s.items()
        if identity.object and reaches(apart_s, APART_S) and apart_s > 3 * track.shared_s[identity]
    }
