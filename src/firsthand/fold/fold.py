"""The loop over samples that runs AMEGO's Algorithms 1 and 2 side by side."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from firsthand.base.geometry import SIDES, Box
from firsthand.base.observation import Observation, feature_bytes
from firsthand.base.records import Interaction, Visit
from firsthand.fold.coverage import BEFORE_GAP_S, LONGEST_GAP_S
from firsthand.fold.gallery import Gallery
from firsthand.fold.interactions import InteractionFinder
from firsthand.fold.objects import AssignedInteraction, ObjectAssigner
from firsthand.fold.places import PlaceAssigner
from firsthand.fold.settings import Settings
from firsthand.fold.sides import SteadySides
from firsthand.fold.timed_observation import TimedObservation
from firsthand.fold.tracklet import Tracklet
from firsthand.fold.visits import LocationSegment, VisitFinder

# An active tracklet is reported as over from this share of the doubt that completes it.
LIKELY_OVER = 0.55

# A finished record, and its features as they are stored, by column name.
FoldedSpan = tuple[Interaction | Visit, dict[str, bytes]]


class OpenSpan(NamedTuple):
    """The present state of an interaction or a visit that the fold has not yet returned."""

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
    """The known objects and places, which carry over from one recording to the next."""

    objects: Gallery = field(default_factory=Gallery)
    places: Gallery = field(default_factory=Gallery)


class Fold:
    """Turns the observations of one recording into interactions and visits, and adds them to `galleries`.

    Call `update` with the observations in time order, then `finish`. Interactions and visits are each numbered from 1;
    the store gives them their lasting ids.
    """

    def __init__(self, recording: int, settings: Settings, galleries: Galleries) -> None:
        galleries.objects.start_recording()
        self._recording = recording
        self._settings = settings
        self._sides = SteadySides(settings.hand_score)
        self._interactions = InteractionFinder(settings)
        self._objects = ObjectAssigner(galleries.objects, settings)
        self._visits = VisitFinder(settings)
        self._places = PlaceAssigner(galleries.places, settings)
        self._interaction_ids = count(1)
        self._visit_ids = count(1)
        self._waiting: Observation | None = None  # the latest one, whose span ends where the next one starts

    def update(self, observations: Iterable[Observation]) -> list[FoldedSpan]:
        """Take in more observations, and return the spans that are now final. No span crosses a gap in the video."""
        spans = []
        for observation in observations:
            if self._waiting and observation.time_s - self._waiting.time_s > LONGEST_GAP_S:
                spans += self.finish(self._waiting.time_s + BEFORE_GAP_S)
            if observation.is_gap:
                spans += self.finish(observation.time_s)
            else:
                spans += self._step_until(observation.time_s)
                self._waiting = observation
        return spans

    def finish(self, end_s: float) -> list[FoldedSpan]:
        """End the video at `end_s`, and return every span that was still open."""
        spans = self._step_until(end_s)
        spans += self._assign_objects(self._interactions.flush(), now_s=math.inf)
        spans += self._assign_places(self._visits.flush())
        return spans

    def unfinished(self) -> list[OpenSpan]:
        """Return the spans that are not final yet, without changing any of them."""
        spans = []
        for tracklet in self._interactions.active():
            owner = self._objects.likeliest(tracklet)
            is_over = tracklet.doubt > LIKELY_OVER
            span = OpenSpan(tracklet, tracklet.hand, owner, tracklet.start_s, tracklet.end_s, is_over, tracklet.box)
            spans.append(span)
        for ended in self._objects.waiting:
            spans.append(OpenSpan(ended, ended.hand, ended.object, ended.start_s, ended.end_s, is_over=True))
        for segment, is_over in self._visits.unfinished():
            owner = self._places.likeliest(segment)
            spans.append(OpenSpan(segment.start_s, "place", owner, segment.start_s, segment.end_s, is_over))
        return spans

    def _step_until(self, end_s: float) -> list[FoldedSpan]:
        """Run the step for the waiting observation, now that its span is known to end at `end_s`."""
        observation = self._waiting
        self._waiting = None
        if observation is None or end_s <= observation.time_s:
            return []
        end_s = min(end_s, observation.time_s + LONGEST_GAP_S)
        return self._step(TimedObservation(observation, observation.time_s, end_s))

    def _step(self, sample: TimedObservation) -> list[FoldedSpan]:
        """Run the body of "for each frame V_t" of both algorithms.

        Perception has done their first steps: the observation holds the detections B^o_t and B^h_t, and the flow.
        """
        # Not in the paper: a lone hand keeps its side through a doubtful sample.
        if self._settings.steady_sides:
            sample = self._sides.corrected(sample)

        # Algorithm 1
        completed_tracklets = self._interactions.update(sample)  # lines 10-21
        interactions = self._assign_objects(completed_tracklets, sample.end_s)  # lines 22-31

        # Algorithm 2
        completed_segments = self._visits.update(sample)  # lines 8-19
        visits = self._assign_places(completed_segments)  # lines 20-29

        return interactions + visits

    def _assign_objects(self, completed: list[Tracklet], now_s: float) -> list[FoldedSpan]:
        """Give each completed tracklet its object, and return the interactions that are final at `now_s`."""
        for tracklet in completed:
            self._objects.assign(tracklet)
        if not self._objects.waiting:
            return []
        # Not in the paper: an interaction waits for as long as a later tracklet of its hand might continue it.
        earliest_starts_s = {side: self._interactions.earliest_start_s(side, now_s) for side in SIDES}
        return [self._record(interaction) for interaction in self._objects.release(earliest_starts_s)]

    def _record(self, final: AssignedInteraction) -> FoldedSpan:
        interaction_id = next(self._interaction_ids)
        boxes = tuple(final.boxes)
        record = Interaction(
            interaction_id, self._recording, final.start_s, final.end_s, final.hand, final.object, boxes
        )
        return record, {"feature": feature_bytes(final.feature_sum), "room": feature_bytes(final.room_sum)}

    def _assign_places(self, completed: list[LocationSegment]) -> list[FoldedSpan]:
        """Give each completed segment its place, and return them as visits."""
        spans: list[FoldedSpan] = []
        for segment in completed:
            place = self._places.assign(segment)
            visit = Visit(next(self._visit_ids), self._recording, segment.start_s, segment.end_s, place)
            spans.append((visit, {"feature": feature_bytes(segment.feature_sum)}))
        return spans
