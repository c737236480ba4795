"""Algorithm 1, lines 22-31: which object a completed tracklet was with."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from firsthand.base.geometry import Side
from firsthand.base.observation import as_stored
from firsthand.base.records import TimedBox
from firsthand.fold.gallery import Gallery
from firsthand.fold.settings import Settings
from firsthand.fold.timed_observation import reaches
from firsthand.fold.tracklet import Tracklet

# How long two tracklets must be seen on one thing, or on two, before that is believed.
SHARED_S = 0.5
APART_S = 1.0
# Two things are different only if they were apart this many times as long as together.
APART_RATIO = 3
WEAKEST_TRACKER = 0.5


@dataclass(eq=False)
class AssignedInteraction:
    """An interaction that has its object, and as yet no id. The sums are those of its tracklets."""

    hand: Side
    object: int
    start_s: float
    end_s: float
    boxes: list[TimedBox]
    feature_sum: np.ndarray
    room_sum: np.ndarray

    def absorb(self, earlier: "AssignedInteraction") -> None:
        """Grow to cover another piece of the same hold. Where both have a box for one time, this one's stays."""
        self.start_s = min(earlier.start_s, self.start_s)
        self.end_s = max(earlier.end_s, self.end_s)
        box_at = {box[0]: box for box in earlier.boxes + self.boxes}
        self.boxes = sorted(box_at.values())
        self.feature_sum = self.feature_sum + earlier.feature_sum
        self.room_sum = self.room_sum + earlier.room_sum


class ObjectAssigner:
    """Assigns tracklets o_i to the objects of a gallery, the paper's instances in O.

    The interactions wait in `waiting` until `release` finds them final.
    """

    def __init__(self, objects: Gallery, settings: Settings) -> None:
        self._objects = objects
        self._settings = settings
        self.waiting: list[AssignedInteraction] = []

    def assign(self, tracklet: Tracklet) -> None:
        """Store a completed tracklet under a known object or a new one."""
        object_id = self.likeliest(tracklet)  # lines 23-26
        if object_id is None:
            object_id = self._objects.next_id  # line 28
        tracklet.assignment.object = object_id
        interaction = AssignedInteraction(
            hand=tracklet.hand,
            object=object_id,
            start_s=tracklet.start_s,
            end_s=tracklet.end_s,
            boxes=[box for box in tracklet.boxes if box[0] < tracklet.end_s],
            feature_sum=np.asarray(tracklet.feature_sum),
            room_sum=np.asarray(tracklet.room_sum),
        )

        # Not in the paper: the pieces of one hold become one interaction.
        if self._settings.rejoin_s:
            self._rejoin(interaction)

        self._objects.add(object_id, as_stored(interaction.feature_sum), as_stored(interaction.room_sum))  # line 30
        self.waiting.append(interaction)

    def likeliest(self, tracklet: Tracklet) -> int | None:
        """Return the known object that a tracklet matches as it stands, or None if it needs a new one."""
        settings = self._settings

        # Not in the paper: two rules that take objects out of the running.
        excluded = _objects_seen_apart(tracklet) if settings.seen_together_differ else set()
        fits = partial(fits_room, self._objects, settings, as_stored(np.asarray(tracklet.room_sum)))

        # Line 23, Eq. 1: f(o_i).
        feature = as_stored(np.asarray(tracklet.feature_sum))

        # Line 24, Eq. 2: the largest s(o_i, id_j).
        most_similar, similarity = self._objects.best(feature, excluded, fits)

        # Section 3.1: a tracker that overlaps o_i decides, if its confidence is above that similarity.
        if settings.use_tracker:
            tracked, confidence = _most_confident_tracker(tracklet, excluded)
            if tracked is not None and confidence > similarity:
                return tracked

        # Lines 25-26: theta.
        return most_similar if similarity > settings.object_similarity else None

    def release(self, earliest_starts_s: Mapping[Side, float]) -> list[AssignedInteraction]:
        """Remove and return the interactions that no tracklet can continue, given how early one can start."""
        rejoin_s = self._settings.rejoin_s
        final = []
        waiting = []
        for interaction in self.waiting:
            if not rejoin_s or earliest_starts_s[interaction.hand] - interaction.end_s >= rejoin_s:
                final.append(interaction)
            else:
                waiting.append(interaction)
        self.waiting = waiting
        return final

    def _rejoin(self, interaction: AssignedInteraction) -> None:
        """Merge into `interaction` the waiting ones of its hand and object that lie within `rejoin_s` of it."""
        pieces = [piece for piece in self.waiting if self._is_piece_of(interaction, piece)]
        for piece in pieces:
            self.waiting.remove(piece)
            self._objects.remove(piece.object, as_stored(piece.feature_sum), as_stored(piece.room_sum))
            interaction.absorb(piece)

    def _is_piece_of(self, interaction: AssignedInteraction, piece: AssignedInteraction) -> bool:
        gap_s = max(piece.start_s, interaction.start_s) - min(piece.end_s, interaction.end_s)
        return piece.hand == interaction.hand and piece.object == interaction.object and gap_s < self._settings.rejoin_s


def fits_room(
    objects: Gallery, settings: Settings, room: np.ndarray, ids: np.ndarray, similarities: np.ndarray
) -> np.ndarray:
    """Return a mask of the objects that may match in this room.

    Two kitchens have much the same knives, so an object of another recording needs a like room or a strong match.
    """
    is_strong = similarities > settings.elsewhere_similarity
    return is_strong | (objects.room_similarities(ids, room) >= settings.room_similarity)


def _most_confident_tracker(tracklet: Tracklet, excluded: set[int]) -> tuple[int | None, float]:
    """Return the object of the surest tracker that overlapped a tracklet, and its confidence. None if there is none."""
    confidences = dict(tracklet.tracked_from)
    for other, shared_s in tracklet.shared_s.items():
        if reaches(shared_s, SHARED_S):
            confidences[other] = shared_s / (shared_s + tracklet.apart_s[other])
    trackers = []
    for other, confidence in confidences.items():
        if other.object and other.object not in excluded and confidence > WEAKEST_TRACKER:
            trackers.append((confidence, other.object))
    if not trackers:
        return None, 0.0
    confidence, object_id = max(trackers)
    return object_id, confidence


def _objects_seen_apart(tracklet: Tracklet) -> set[int]:
    """Return the objects that were held at the same time as a tracklet, in another part of the picture."""
    objects = set()
    for other, apart_s in tracklet.apart_s.items():
        if other.object and reaches(apart_s, APART_S) and apart_s > APART_RATIO * tracklet.shared_s[other]:
            objects.add(other.object)
    return objects
