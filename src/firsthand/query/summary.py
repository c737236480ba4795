"""Totals over a memory: time per hand, per object and per place."""

from dataclasses import dataclass

from firsthand.base.geometry import SIDES, Side
from firsthand.base.records import Recording
from firsthand.base.spans import covered_s, grouped
from firsthand.query.timeline import Timeline


@dataclass(frozen=True)
class HandUse:
    hand: Side
    interactions: int
    held_s: float


@dataclass(frozen=True)
class ObjectUse:
    id: int
    name: str | None
    interactions: int
    held_s: float
    hands: tuple[Side, ...]
    places: tuple[int, ...]  # in the order in which it was first used at each


@dataclass(frozen=True)
class PlaceUse:
    id: int
    name: str | None
    visits: int
    stayed_s: float


@dataclass(frozen=True)
class Summary:
    """Objects and places are listed with the most used first."""

    duration_s: float
    recordings: list[Recording]
    hands: list[HandUse]
    objects: list[ObjectUse]
    places: list[PlaceUse]


def summarise(timeline: Timeline) -> Summary:
    recordings, places_of = timeline.recordings, timeline.places_by_interaction()
    by_hand = grouped(timeline.interactions, lambda one: one.hand)
    by_object = grouped(timeline.interactions, lambda one: one.object)
    by_place = grouped(timeline.visits, lambda one: one.place)
    objects = []
    for one in timeline.objects:
        uses = by_object[one.id]
        hands = tuple(side for side in SIDES if any(use.hand == side for use in uses))
        where = tuple(dict.fromkeys(place for use in uses for place in places_of[use.id]))
        objects.append(ObjectUse(one.id, one.name, len(uses), covered_s(uses), hands, where))
    places = [PlaceUse(one.id, one.name, len(by_place[one.id]), covered_s(by_place[one.id])) for one in timeline.places]
    return Summary(
        sum(recording.duration_s for recording in recordings),
        recordings,
        [HandUse(side, len(by_hand[side]), covered_s(by_hand[side])) for side in SIDES],
        sorted(objects, key=lambda one: -one.held_s),
        sorted(places, key=lambda one: -one.stayed_s),
    )


def by_recording(timeline: Timeline) -> list[Timeline]:
    """One timeline for each recording. All of them list every object and place."""
    interactions = grouped(timeline.interactions, lambda one: one.recording)
    visits = grouped(timeline.visits, lambda one: one.recording)
    actions = grouped(timeline.actions, lambda one: one.recording)
    return [
        Timeline([one], interactions[one.id], visits[one.id], timeline.objects, timeline.places, actions[one.id])
        for one in timeline.recordings
    ]
