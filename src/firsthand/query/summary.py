"""Totals over a memory: time per hand, per object and per place."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from firsthand.geometry import SIDES, Side
from firsthand.memory.records import Interaction, Recording, Visit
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
    by_hand, by_object, by_place = defaultdict(list), defaultdict(list), defaultdict(list)
    for interaction in timeline.interactions:
        by_hand[interaction.hand].append(interaction)
        by_object[interaction.object].append(interaction)
    for visit in timeline.visits:
        by_place[visit.place].append(visit)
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


def covered_s(spans: Iterable[Interaction | Visit]) -> float:
    """The time that at least one of the spans covers. They must be in order of recording and start."""
    total_s, reached_s = 0.0, defaultdict[int, float](float)
    for span in spans:
        total_s += max(0.0, span.end_s - max(span.start_s, reached_s[span.recording]))
        reached_s[span.recording] = max(reached_s[span.recording], span.end_s)
    return total_s
