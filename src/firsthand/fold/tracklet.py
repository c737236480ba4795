"""One thing in one hand, followed from its first detection until well after it is put down."""

from collections import defaultdict, deque
from dataclasses import dataclass, field

import numpy as np

from firsthand.base.geometry import Box, Side, iou, shifted
from firsthand.base.observation import Candidate, unit
from firsthand.base.records import TimedBox
from firsthand.fold.timed_observation import TimedObservation

# How fast the recent look forgets: an object turns in the hand.
LOOK_MEMORY_S = 1.5


@dataclass(eq=False)
class Identity:
    """A track's object, once it has one. Tracks refer to each other by this, so old tracks can be freed."""

    object: int | None = None


@dataclass(eq=False)
class Track:
    hand: Side
    box: Box
    look: np.ndarray  # its recent feature
    start_s: float
    end_s: float = 0.0
    seen_s: float = 0.0  # when it was last detected or sighted ...
    confidence: float = 0.0  # ... and how surely
    doubt: float = 0.0  # evidence that the hold is over; it ends at 1
    detections: deque[tuple[TimedObservation, Candidate]] = field(default_factory=deque)  # until it is confirmed
    confirmed: bool = False
    feature_sum: np.ndarray | float = 0.0
    room_sum: np.ndarray | float = 0.0  # of the whole frames
    boxes: list[TimedBox] = field(default_factory=list)
    identity: Identity = field(default_factory=Identity)
    tracked_from: dict[Identity, float] = field(default_factory=dict)  # trackers on its start, by confidence
    shared_s: defaultdict[Identity, float] = field(default_factory=lambda: defaultdict(float))
    apart_s: defaultdict[Identity, float] = field(default_factory=lambda: defaultdict(float))

    def overlap(self, box: Box, moment: TimedObservation) -> float:
        """A held thing may move with the head or with the room."""
        motion = moment.observation.motion
        moved = shifted(self.box, motion.dx, motion.dy) if motion else self.box
        return max(iou(self.box, box), iou(moved, box))

    def sight(self, candidate: Candidate, moment: TimedObservation) -> None:
        self.box, self.seen_s, self.confidence = candidate.box, moment.end_s, candidate.score

    def detect(self, candidate: Candidate, moment: TimedObservation) -> None:
        self.sight(candidate, moment)
        self.confidence *= float(self.look @ candidate.feature)
        self.look = unit(self.look + min(moment.seconds / LOOK_MEMORY_S, 1.0) * (candidate.feature - self.look))
        self.end_s, self.doubt = moment.end_s, 0.0
        self.detections.append((moment, candidate))
        if self.confirmed:
            self.confirm()

    def confirm(self) -> None:
        """Take the waiting detections into the interaction's boxes and feature (Eq. 1)."""
        if not self.confirmed:
            self.start_s, self.confirmed = self.detections[0][0].start_s, True
        while self.detections:
            moment, candidate = self.detections.popleft()
            self.boxes.append((moment.start_s, *candidate.box))
            self.feature_sum = self.feature_sum + candidate.feature
            self.room_sum = self.room_sum + moment.observation.class_token
