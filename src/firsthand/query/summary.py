"""Totals over a memory: time per hand, per object and per place."""

from dataclasses import dataclass

from firsthand.base.geometry import SIDES, Side
from firsthand.base.records import NameGuess, Recording
from firsthand.base.spans import covered_s, grouped
from firsthand.query.timeline import Timeline


@dataclass(frozen=True)
class HandUse:
    """How often, and for how long, one hand held anything."""

    hand: Side
    interactions: int
    held_s: float


@dataclass(frozen=True)
class ObjectUse:
    """How often, for how long and where one object was held. Time in both hands counts once."""

    id: int
    name: str | None
    interactions: int
    held_s: float
    hands: tuple[Side, ...]
    places: tuple[int, ...]  # in the order in which it was first used at each
    guesses: tuple[NameGuess, ...] = ()


@dataclass(frozen=True)
class PlaceUse:
    """How often, and for how long, one place was visited."""

    id: int
    name: str | None
    visits: int
    stayed_s: float
    guesses: tuple[NameGuess, ...] = ()


@dataclass(frozen=True)
class Summary:
    """The totals of a memory. Objects and places are listed with the most used first."""

    duration_s: float
    recordings: list[Recording]
    hands: list[HandUse]
    objects: list[ObjectUse]
    places: list[PlaceUse]


def summarise(timeline: Timeline) -> Summary:
    return Summary(
        duration_s=sum(recording.duration_s for recording in timeline.recordings),
        recordings=timeline.recordings,
        hands=_hand_uses(timeline),
        objects=_object_uses(timeline),
        places=_place_uses(timeline),
    )


def _hand_uses(timeline: Timeline) -> list[HandUse]:
    by_hand = grouped(timeline.interactions, lambda hold: hold.hand)
    return [HandUse(side, len(by_hand[side]), covered_s(by_hand[side])) for side in SIDES]


def _object_uses(timeline: Timeline) -> list[ObjectUse]:
    by_object = grouped(timeline.interactions, lambda hold: hold.object)
    places_of = timeline.places_by_interaction()
    uses = []
    for object in timeline.objects:
        holds = by_object[object.id]
        sides = {hold.hand for hold in holds}
        hands = tuple(side for side in SIDES if side in sides)
        places = dict.fromkeys(place for hold in holds for place in places_of[hold.id])
        uses.append(
            ObjectUse(object.id, object.name, len(holds), covered_s(holds), hands, tuple(places), object.guesses)
        )
    return sorted(uses, key=lambda use: -use.held_s)


def _place_uses(timeline: Timeline) -> list[PlaceUse]:
    by_place = grouped(timeline.visits, lambda visit: visit.place)
    uses = []
    for place in timeline.places:
        visits = by_place[place.id]
        uses.append(PlaceUse(place.id, place.name, len(visits), covered_s(visits), place.guesses))
    return sorted(uses, key=lambda use: -use.stayed_s)
