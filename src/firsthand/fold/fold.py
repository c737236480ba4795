"""Folding observations, online, into interactions and visits, and those into objects and places."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from firsthand.base.geometry import SIDES, Box
from firsthand.base.observation import Observation, as_stored, feature_bytes
from firsthand.base.records import Interaction, Visit
from firsthand.fold.coverage import BEFORE_GAP_S, LONGEST_GAP_S
from firsthand.fold.gallery import Gallery
from firsthand.fold.interactions import InteractionFinder
from firsthand.fold.objects import AssignedInteraction, ObjectAssigner
from firsthand.fold.settings import Settings
from firsthand.fold.sides import SteadySides
from firsthand.fold.timed_observation import TimedObservation
from firsthand.fold.tracklet import Track
from firsthand.fold.visits import LocationSegment, VisitFinder

LIKELY_OVER = 0.55  # of the doubt that ends an interaction

FoldedSpan = tuple[Interaction | Visit, dict[str, bytes]]  # with its features as stored


class OpenSpan(NamedTuple):
    """An interaction or a visit that the fold has not let go of, as it stands."""

    key: Hashable  # the same for as long as it goes on
    track: str  # left, right or place
    owner: int | None  # its likeliest object or place so far, or None for a new one
    start_s: float
    end_s: float
    is_over: bool
    box: Box | None = None

    @property
    def kind(self) -> str:
        return "place" if self.track == "place" else "object"


@dataclass
class Galleries:
    """What carries over from one recording to the next."""

    objects: Gallery = field(default_factory=Gallery)
    places: Gallery = field(default_factory=Gallery)


class Fold:
    """The fold of one recording. Give it observations in time order, then call `finish`.

    Its ids are its own: the store numbers what it files.
    """

    def __init__(self, recording: int, settings: Settings, knowledge: Galleries) -> None:
        self._recording, self._settings, self._knowledge = recording, settings, knowledge
        knowledge.objects.start_recording()
        self._sides = SteadySides(settings.hand_score)
        self._interactions = InteractionFinder(settings)
        self._objects = ObjectAssigner(knowledge.objects, settings)
        self._visits = VisitFinder(settings)
        self._interaction_ids, self._visit_ids = count(1), count(1)
        self._waiting: Observation | None = None  # its span ends where the next one starts

    def update(self, observations: Iterable[Observation]) -> list[FoldedSpan]:
        found = []
        for observation in observations:
            if self._waiting and observation.time_s - self._waiting.time_s > LONGEST_GAP_S:
                found += self.finish(self._waiting.time_s + BEFORE_GAP_S)
            found += self.finish(observation.time_s) if observation.is_gap else self._advance(observation.time_s)
            self._waiting = None if observation.is_gap else observation
        return found

    def finish(self, end_s: float) -> list[FoldedSpan]:
        found = self._advance(end_s)
        return found + self._assign(self._interactions.flush(), self._visits.flush(), math.inf)

    def unfinished(self) -> list[OpenSpan]:
        """Asking changes nothing."""
        tracks = [
            OpenSpan(
                one, one.hand, self._objects.likeliest(one), one.start_s, one.end_s, one.doubt > LIKELY_OVER, one.box
            )
            for one in self._interactions.running()
        ]
        holds = [OpenSpan(one, one.hand, one.object, one.start_s, one.end_s, True) for one in self._objects.waiting]
        stays = [
            OpenSpan(one.start_s, "place", self._known_place(one), one.start_s, one.end_s, is_over)
            for one, is_over in self._visits.held_back()
        ]
        return tracks + holds + stays

    def _known_place(self, stay: LocationSegment) -> int | None:
        place, similarity = self._knowledge.places.best(as_stored(stay.feature_sum))
        return place if similarity > self._settings.place_similarity else None

    def _advance(self, end_s: float) -> list[FoldedSpan]:
        observation, self._waiting = self._waiting, None
        if observation is None or end_s <= observation.time_s:
            return []
        moment = TimedObservation(observation, observation.time_s, min(end_s, observation.time_s + LONGEST_GAP_S))
        if self._settings.steady_sides:
            moment = self._sides.corrected(moment)
        return self._assign(self._interactions.update(moment), self._visits.update(moment), moment.end_s)

    def _assign(self, tracks: list[Track], stays: list[LocationSegment], now_s: float) -> list[FoldedSpan]:
        for track in tracks:
            self._objects.assign(track)
        holds = self._objects.release({side: self._interactions.open_since_s(side, now_s) for side in SIDES})
        return [*map(self._interaction, holds), *map(self._visit, stays)]

    def _interaction(self, hold: AssignedInteraction) -> FoldedSpan:
        span = next(self._interaction_ids), self._recording, hold.start_s, hold.end_s
        features = {"feature": feature_bytes(hold.feature_sum), "room": feature_bytes(hold.room_sum)}
        return Interaction(*span, hold.hand, hold.object, tuple(hold.boxes)), features

    def _visit(self, stay: LocationSegment) -> FoldedSpan:
        place = self._known_place(stay) or self._knowledge.places.next_id
        self._knowledge.places.add(place, as_stored(stay.feature_sum))
        visit = Visit(next(self._visit_ids), self._recording, stay.start_s, stay.end_s, place)
        return visit, {"feature": feature_bytes(stay.feature_sum)}
