"""Algorithm 2: where visits start and end."""

from dataclasses import dataclass

import numpy as np

from firsthand.base.observation import unit
from firsthand.fold.settings import Settings
from firsthand.fold.timed_observation import TimedObservation, reaches


@dataclass
class LocationSegment:
    start_s: float
    end_s: float
    feature_sum: np.ndarray

    def extend(self, later: "LocationSegment") -> None:
        self.end_s = later.end_s
        self.feature_sum = self.feature_sum + later.feature_sum

    def likeness(self, other: "LocationSegment") -> float:
        return float(unit(self.feature_sum) @ unit(other.feature_sum))


class VisitFinder:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._speed = 0.0
        self._starting: LocationSegment | None = None
        self._active: LocationSegment | None = None
        self._left: LocationSegment | None = None  # held back, in case the wearer only looked away

    def update(self, moment: TimedObservation) -> list[LocationSegment]:
        """Take in one moment, and return the visits that are now known to be over."""
        settings, over = self._settings, []
        now = LocationSegment(moment.start_s, moment.end_s, moment.observation.scene)
        if not self._is_working(moment):
            self._starting = None
        elif self._active and self._active.likeness(now) >= settings.leave_similarity:
            self._active.extend(now)
            self._starting = None
        elif self._starting and self._starting.likeness(now) >= settings.leave_similarity:
            self._starting.extend(now)
        else:
            self._starting = now
        if self._active and reaches(now.end_s - self._active.end_s, settings.visit_end_s):
            over += self._leave()
        starting = self._starting
        if starting and not self._active and reaches(starting.end_s - starting.start_s, settings.visit_start_s):
            self._active, self._starting = starting, None
        if self._left and (self._active or self._starting or now).start_s - self._left.end_s >= settings.return_s:
            over, self._left = [*over, self._left], None
        return over

    def held_back(self) -> list[tuple[LocationSegment, bool]]:
        """The visits that may yet grow, and whether the wearer has left them."""
        return [(stay, stay is self._left) for stay in (self._left, self._active) if stay]

    def flush(self) -> list[LocationSegment]:
        over = self._leave() + ([self._left] if self._left else [])
        self._starting = self._left = None
        return over

    def _is_working(self, moment: TimedObservation) -> bool:
        observation, settings = moment.observation, self._settings
        self._speed = observation.motion.speed if observation.motion else self._speed
        still = self._speed < settings.still_speed or not settings.need_still_camera
        hands = any(hand.score >= settings.hand_score for hand in observation.hands) or not settings.need_hands
        return still and hands

    def _leave(self) -> list[LocationSegment]:
        earlier, stay, self._active = self._left, self._active, None
        if stay is None:
            return []
        if earlier and earlier.likeness(stay) > self._settings.place_similarity:
            earlier.extend(stay)
            return []
        self._left = stay
        return [earlier] if earlier else []
