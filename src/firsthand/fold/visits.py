"""Algorithm 2, lines 8-19: where visits start and end."""

from dataclasses import dataclass

import numpy as np

from firsthand.base.observation import Observation, unit
from firsthand.fold.settings import Settings
from firsthand.fold.timed_observation import TimedObservation, reaches


@dataclass
class LocationSegment:
    """The paper's l_j: a visit that has no place yet."""

    start_s: float
    end_s: float
    feature_sum: np.ndarray  # of its samples' scene features; its direction is g(l_j)

    def extend(self, later: "LocationSegment") -> None:
        self.end_s = later.end_s
        self.feature_sum = self.feature_sum + later.feature_sum

    def similarity(self, other: "LocationSegment") -> float:
        """Return the cosine between the two segments' features."""
        return float(unit(self.feature_sum) @ unit(other.feature_sum))


class VisitFinder:
    """Cuts a recording into location segments: spans in which the camera is still and a hand is in view."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._speed = 0.0  # the latest known
        self._starting: LocationSegment | None = None  # consecutive samples that do not yet last s_l
        self._active: LocationSegment | None = None
        self._held_back: LocationSegment | None = None  # completed, unless the wearer only glanced away

    def update(self, sample: TimedObservation) -> list[LocationSegment]:
        """Take in one sample, and return the segments that are now known to be complete."""
        settings = self._settings
        now = LocationSegment(sample.start_s, sample.end_s, sample.observation.scene)
        completed = []

        # Line 8, and the condition of lines 10 and 16: low optical flow and |B^h_t| > 0.
        is_working = self._is_working(sample.observation)

        # Lines 9-14: continue the active segment, or complete it once the condition has failed for e_l.
        is_continued = False
        if self._active:
            if is_working and self._is_same_view(self._active, now):
                self._active.extend(now)
                is_continued = True
            elif reaches(now.end_s - self._active.end_s, settings.visit_end_s):
                completed += self._complete_active()

        # Lines 15-19: start a segment once the condition has held for s_l.
        if is_continued or not is_working:
            self._starting = None
        elif self._starting and self._is_same_view(self._starting, now):
            self._starting.extend(now)
        else:
            self._starting = now
        starting = self._starting
        if starting and not self._active and reaches(starting.end_s - starting.start_s, settings.visit_start_s):
            self._active = starting
            self._starting = None

        return completed + self._release_held_back(now)

    def unfinished(self) -> list[tuple[LocationSegment, bool]]:
        """Return the segments that may yet grow, each with whether the wearer has left it."""
        return [(segment, segment is self._held_back) for segment in (self._held_back, self._active) if segment]

    def flush(self) -> list[LocationSegment]:
        """Complete and return every segment, as at the end of the video."""
        completed = self._complete_active()
        if self._held_back:
            completed.append(self._held_back)
        self._starting = None
        self._held_back = None
        return completed

    def _is_working(self, observation: Observation) -> bool:
        """Return whether the camera is still and a hand is in view, as far as the settings ask for each."""
        settings = self._settings
        if observation.motion:
            self._speed = observation.motion.speed
        is_still = self._speed < settings.still_speed
        if settings.need_still_camera and not is_still:
            return False
        return not settings.need_hands or any(hand.score >= settings.hand_score for hand in observation.hands)

    # Not in the paper: a change of view ends a segment, and a glance away does not.
    # With `leave_similarity` -1 all views are the same, and with `return_s` 0 a completed segment is released at once.

    def _is_same_view(self, segment: LocationSegment, now: LocationSegment) -> bool:
        return segment.similarity(now) >= self._settings.leave_similarity

    def _complete_active(self) -> list[LocationSegment]:
        """End the active segment and hold it back. Return the one held back before, unless this one continues it."""
        segment = self._active
        if segment is None:
            return []
        self._active = None
        earlier = self._held_back
        if earlier and earlier.similarity(segment) > self._settings.place_similarity:
            earlier.extend(segment)
            return []
        self._held_back = segment
        return [earlier] if earlier else []

    def _release_held_back(self, now: LocationSegment) -> list[LocationSegment]:
        """Return the segment that is held back, once no other can start soon enough to continue it."""
        segment = self._held_back
        if segment is None:
            return []
        following = self._active or self._starting or now
        if following.start_s - segment.end_s < self._settings.return_s:
            return []
        self._held_back = None
        return [segment]
