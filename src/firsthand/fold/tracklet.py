"""The paper's HOI tracklet: one thing in one hand, from its first detection until well after it is put down."""

from collections import defaultdict, deque
from dataclasses import dataclass, field

import numpy as np

from firsthand.base.geometry import Box, Side, iou, shifted
from firsthand.base.observation import Candidate, unit
from firsthand.base.records import TimedBox
from firsthand.fold.timed_observation import TimedObservation

# The time constant of a tracklet's recent feature. It has to forget, since an object turns in the hand.
FEATURE_MEMORY_S = 1.5


@dataclass(eq=False)
class Assignment:
    """A tracklet's object, once it has one. Tracklets refer to each other by this, so that old ones can be freed."""

    object: int | None = None


@dataclass(eq=False)
class Tracklet:
    """The paper's o_i, with the state of its single-object tracker T_{o_i}.

    It is tentative, and only collects detections, until `confirm` makes it an interaction.
    """

    hand: Side
    box: Box  # where it was last detected or tracked
    recent_feature: np.ndarray  # unit length
    start_s: float
    end_s: float = 0.0
    seen_s: float = 0.0  # when it was last detected or tracked
    confidence: float = 0.0  # the tracker's, at that time
    doubt: float = 0.0  # the share of e_o that has passed without a detection
    confirmed: bool = False
    pending: deque[tuple[TimedObservation, Candidate]] = field(default_factory=deque)  # detections while tentative
    boxes: list[TimedBox] = field(default_factory=list)  # b_t
    feature_sum: np.ndarray | float = 0.0  # its direction is f(o_i) of Eq. 1
    room_sum: np.ndarray | float = 0.0  # the same for the whole frames
    assignment: Assignment = field(default_factory=Assignment)

    # What other tracklets say of its object: the confidence of each tracker that lay on its first box,
    # and how long each tracklet was detected on the same thing, or on another.
    tracked_from: dict[Assignment, float] = field(default_factory=dict)
    shared_s: defaultdict[Assignment, float] = field(default_factory=lambda: defaultdict(float))
    apart_s: defaultdict[Assignment, float] = field(default_factory=lambda: defaultdict(float))

    def overlap(self, box: Box, sample: TimedObservation) -> float:
        """Return the IoU with `box`, supposing that the thing moved with the head or with the room, whichever fits."""
        with_head = iou(self.box, box)
        motion = sample.observation.motion
        if motion is None:
            return with_head
        with_room = iou(shifted(self.box, motion.dx, motion.dy), box)
        return max(with_head, with_room)

    def move_to(self, candidate: Candidate, sample: TimedObservation) -> None:
        """Move the tracker to where the thing is seen. This does not say that the hand holds it."""
        self.box = candidate.box
        self.seen_s = sample.end_s
        self.confidence = candidate.score

    def add_detection(self, candidate: Candidate, sample: TimedObservation) -> None:
        """Continue the tracklet with a detection of the thing in its hand."""
        self.move_to(candidate, sample)
        self.confidence *= float(self.recent_feature @ candidate.feature)
        rate = min(sample.seconds / FEATURE_MEMORY_S, 1.0)
        self.recent_feature = unit(self.recent_feature + rate * (candidate.feature - self.recent_feature))
        self.end_s = sample.end_s
        self.doubt = 0.0
        if self.confirmed:
            self._accumulate(candidate, sample)
        else:
            self.pending.append((sample, candidate))

    def forget_pending_until(self, time_s: float) -> None:
        """Drop the pending detections whose samples end at `time_s` or before."""
        while self.pending and self.pending[0][0].end_s <= time_s:
            self.pending.popleft()

    def confirm(self) -> None:
        """Make a tentative tracklet an interaction, which starts at the oldest of its pending detections."""
        first_sample, _ = self.pending[0]
        self.start_s = first_sample.start_s
        self.confirmed = True
        for sample, candidate in self.pending:
            self._accumulate(candidate, sample)
        self.pending.clear()

    def _accumulate(self, candidate: Candidate, sample: TimedObservation) -> None:
        self.boxes.append((sample.start_s, *candidate.box))
        self.feature_sum = self.feature_sum + candidate.feature
        self.room_sum = self.room_sum + sample.observation.class_token
