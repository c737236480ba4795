"""Algorithm 1, second half: which object an interaction was with."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from firsthand.base.geometry import Side
from firsthand.base.observation import as_stored
from firsthand.base.records import TimedBox
from firsthand.fold.gallery import Gallery
from firsthand.fold.settings import Settings
from firsthand.fold.timed_observation import reaches
from firsthand.fold.tracklet import Track

# How long two tracks must be seen on one thing, or on two, before that is believed.
SHARED_S = 0.5
APART_S = 1.0


@dataclass(eq=False)
class AssignedInteraction:
    """An interaction that has its object, and as yet no id."""

    hand: Side
    object: int
    start_s: float
    end_s: float
    boxes: list[TimedBox]
    feature_sum: np.ndarray
    room_sum: np.ndarray


class ObjectAssigner:
    """Gives each ended track its object, and rejoins the pieces of one hold."""

    def __init__(self, objects: Gallery, settings: Settings) -> None:
        self._objects, self._settings = objects, settings
        self.waiting: list[AssignedInteraction] = []

    def assign(self, track: Track) -> None:
        feature_sum, gap_s = np.asarray(track.feature_sum), self._settings.rejoin_s
        chosen = track.identity.object = _choose_object(track, as_stored(feature_sum), self._objects, self._settings)
        boxes = [box for box in track.boxes if box[0] < track.end_s]
        hold = AssignedInteraction(
            track.hand, chosen, track.start_s, track.end_s, boxes, feature_sum, np.asarray(track.room_sum)
        )
        for piece in [one for one in self.waiting if gap_s and (one.hand, one.object) == (hold.hand, chosen)]:
            if max(piece.start_s, track.start_s) - min(piece.end_s, track.end_s) < gap_s:
                self.waiting.remove(piece)
                self._objects.remove(chosen, as_stored(piece.feature_sum), as_stored(piece.room_sum))
                hold.start_s, hold.end_s = min(piece.start_s, hold.start_s), max(piece.end_s, hold.end_s)
                hold.boxes = sorted({box[0]: box for box in piece.boxes + hold.boxes}.values())
                hold.feature_sum, hold.room_sum = hold.feature_sum + piece.feature_sum, hold.room_sum + piece.room_sum
        self._objects.add(chosen, as_stored(hold.feature_sum), as_stored(hold.room_sum))
        self.waiting.append(hold)

    def likeliest(self, track: Track) -> int | None:
        """What a track that goes on would be given if it ended now. None for a new object."""
        chosen = _choose_object(track, as_stored(np.asarray(track.feature_sum)), self._objects, self._settings)
        return chosen if chosen < self._objects.next_id else None

    def release(self, open_since_s: Mapping[Side, float]) -> list[AssignedInteraction]:
        """The holds that no later track can continue, given when each hand's oldest open track began."""
        gap_s = self._settings.rejoin_s
        final = [one for one in self.waiting if not gap_s or open_since_s[one.hand] - one.end_s >= gap_s]
        self.waiting = [one for one in self.waiting if one not in final]
        return final


def _choose_object(track: Track, feature: np.ndarray, objects: Gallery, settings: Settings) -> int:
    """The most similar object, unless a tracker is surer of another, or else a new one."""
    different = _seen_apart(track) if settings.seen_together_differ else set()
    room = as_stored(np.asarray(track.room_sum))

    def fits(ids: np.ndarray, similarities: np.ndarray) -> np.ndarray:
        """Two kitchens have much the same knives. Between recordings, the room must agree or the likeness be strong."""
        doubtful = (settings.object_similarity < similarities) & (similarities <= settings.elsewhere_similarity)
        return ~doubtful | (objects.room_likeness(ids, room) >= settings.room_similarity)

    best, similarity = objects.best(feature, different, fits)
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
