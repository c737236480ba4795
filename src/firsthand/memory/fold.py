"""Folding observations, online, into interactions and visits, and those into objects and places."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count

from firsthand.geometry import SIDES
from firsthand.memory.gallery import Gallery
from firsthand.memory.interactions import InteractionFinder
from firsthand.memory.moment import Moment
from firsthand.memory.objects import Hold, ObjectAssigner
from firsthand.memory.records import Interaction, Visit
from firsthand.memory.settings import Settings
from firsthand.memory.sides import SteadySides
from firsthand.memory.track import Track
from firsthand.memory.visits import Stay, VisitFinder
from firsthand.perception.observation import Observation, as_stored, feature_bytes

# Nothing is known across a longer gap between samples, so whatever is open ends there.
LONGEST_GAP_S = 5.0
BEFORE_GAP_S = 0.25

Finding = tuple[Interaction | Visit, bytes]  # with its feature as stored


@dataclass
class Knowledge:
    """What carries over from one recording to the next."""

    objects: Gallery = field(default_factory=Gallery)
    places: Gallery = field(default_factory=Gallery)


class Fold:
    """The fold of one recording. Give it observations in time order, then call `finish`.

    Its ids are its own: the store numbers what it files.
    """

    def __init__(self, recording: int, settings: Settings, knowledge: Knowledge) -> None:
        self._recording, self._settings, self._knowledge = recording, settings, knowledge
        self._sides = SteadySides(settings.hand_score)
        self._interactions = InteractionFinder(settings)
        self._objects = ObjectAssigner(knowledge.objects, settings)
        self._visits = VisitFinder(settings)
        self._interaction_ids, self._visit_ids = count(1), count(1)
        self._waiting: Observation | None = None  # its span ends where the next one starts

    def update(self, observations: Iterable[Observation]) -> list[Finding]:
        found = []
        for observation in observations:
            if self._waiting and observation.time_s - self._waiting.time_s > LONGEST_GAP_S:
                found += self.finish(self._waiting.time_s + BEFORE_GAP_S)
            found += self._advance(observation.time_s)
            self._waiting = observation
        return found

    def finish(self, end_s: float) -> list[Finding]:
        found = self._advance(end_s)
        return found + self._assign(self._interactions.flush(), self._visits.flush(), math.inf)

    def _advance(self, end_s: float) -> list[Finding]:
        observation, self._waiting = self._waiting, None
        if observation is None or end_s <= observation.time_s:
            return []
        moment = Moment(observation, observation.time_s, min(end_s, observation.time_s + LONGEST_GAP_S))
        if self._settings.steady_sides:
            moment = self._sides.corrected(moment)
        return self._assign(self._interactions.update(moment), self._visits.update(moment), moment.end_s)

    def _assign(self, tracks: list[Track], stays: list[Stay], now_s: float) -> list[Finding]:
        for track in tracks:
            self._objects.assign(track)
        holds = self._objects.release({side: self._interactions.open_since_s(side, now_s) for side in SIDES})
        return [*map(self._interaction, holds), *map(self._visit, stays)]

    def _interaction(self, hold: Hold) -> Finding:
        span = next(self._interaction_ids), self._recording, hold.start_s, hold.end_s
        return Interaction(*span, hold.hand, hold.object, tuple(hold.boxes)), feature_bytes(hold.feature_sum)

    def _visit(self, stay: Stay) -> Finding:
        known, feature = self._knowledge, as_stored(stay.feature_sum)
        place, similarity = known.places.best(feature)
        if place is None or similarity <= self._settings.place_similarity:
            place = known.places.next_id
        known.places.add(place, feature)
        visit = Visit(next(self._visit_ids), self._recording, stay.start_s, stay.end_s, place)
        return visit, feature_bytes(stay.feature_sum)
