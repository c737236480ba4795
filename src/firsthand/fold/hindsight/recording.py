"""All the interactions and visits of a finished recording."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

from firsthand.base.geometry import SIDES
from firsthand.base.observation import Observation, feature_bytes
from firsthand.base.records import Interaction, Visit
from firsthand.fold.coverage import BEFORE_GAP_S, LONGEST_GAP_S
from firsthand.fold.fold import FoldedSpan, Galleries
from firsthand.fold.hindsight.grouping import assign_objects, assign_places
from firsthand.fold.hindsight.holds import DecodedHold, find_holds
from firsthand.fold.hindsight.lanes import hand_lanes
from firsthand.fold.hindsight.stays import DecodedStay, find_stays
from firsthand.fold.settings import Settings
from firsthand.fold.sides import SteadySides
from firsthand.fold.timed_observation import TimedObservation

# This much is decided at once, so that time and memory grow no faster than the recording.
SECTION_S = 1200.0


class AssignedHold(NamedTuple):
    run: int
    hold: DecodedHold
    object: int


class AssignedStay(NamedTuple):
    run: int
    stay: DecodedStay
    place: int


def settle(
    recording: int, observations: Iterable[Observation], duration_s: float, settings: Settings, galleries: Galleries
) -> list[FoldedSpan]:
    """Return the recording's interactions and visits, each in order of start, and add them to `galleries`."""
    galleries.objects.start_recording()
    holds: list[AssignedHold] = []
    stays: list[AssignedStay] = []
    for _, section in groupby(_samples(observations, duration_s, settings), _section_of):
        new_holds = []
        new_stays = []
        for run, numbered in groupby(section, itemgetter(0)):
            samples = [sample for _, sample in numbered]
            lanes = [lane for hand in SIDES for lane in hand_lanes(samples, hand, settings)]
            new_holds += [(run, hold) for lane in lanes for hold in find_holds(lane, settings)]
            new_stays += [(run, stay) for stay in find_stays(samples, settings)]
        new_holds.sort(key=lambda pair: pair[1].start_s)

        objects = assign_objects([hold for _, hold in new_holds], galleries.objects, settings)
        places = assign_places([stay for _, stay in new_stays], galleries.places, settings)
        holds += [AssignedHold(*pair, object) for pair, object in zip(new_holds, objects, strict=True)]
        stays += [AssignedStay(*pair, place) for pair, place in zip(new_stays, places, strict=True)]

    interactions = [_interaction(recording, assigned) for assigned in _rejoined_holds(holds, settings)]
    visits = [_visit(recording, assigned) for assigned in _rejoined_stays(stays, settings)]
    return interactions + visits


def _samples(
    observations: Iterable[Observation], duration_s: float, settings: Settings
) -> Iterator[tuple[int, TimedObservation]]:
    """Yield each sample with the number of its run. A run is the video from one gap to the next."""
    sides = SteadySides(settings.hand_score)
    run = 0
    for observation, following in pairwise(chain(observations, [None])):
        if observation is None or observation.is_gap:
            run += 1
            continue
        start_s = observation.time_s
        end_s = following.time_s if following else min(duration_s, start_s + LONGEST_GAP_S)
        breaks_off = end_s - start_s > LONGEST_GAP_S
        sample = TimedObservation(observation, start_s, start_s + BEFORE_GAP_S if breaks_off else end_s)
        if sample.seconds > 0:
            yield run, sides.corrected(sample) if settings.steady_sides else sample
        run += breaks_off


def _section_of(numbered: tuple[int, TimedObservation]) -> float:
    return numbered[1].start_s // SECTION_S


def _rejoined_holds(holds: Iterable[AssignedHold], settings: Settings) -> list[AssignedHold]:
    """Join the holds of one hand and one object that follow each other closely."""
    joined: list[AssignedHold] = []
    positions: dict[tuple[int, str, int], int] = {}  # of the latest in `joined`, by run, hand and object
    for assigned in holds:
        later = assigned.hold
        key = assigned.run, later.hand, assigned.object
        earlier = joined[positions[key]].hold if key in positions else None
        if earlier is None or not settings.rejoin_s or later.start_s - earlier.end_s >= settings.rejoin_s:
            positions[key] = len(joined)
            joined.append(assigned)
            continue
        both = replace(
            earlier,
            end_s=max(earlier.end_s, later.end_s),
            boxes=earlier.boxes | later.boxes,
            feature_sum=earlier.feature_sum + later.feature_sum,
            room_sum=earlier.room_sum + later.room_sum,
        )
        joined[positions[key]] = assigned._replace(hold=both)
    return joined


def _rejoined_stays(stays: Iterable[AssignedStay], settings: Settings) -> list[AssignedStay]:
    """Join two stays at one place if the wearer came straight back."""
    joined: list[AssignedStay] = []
    for assigned in stays:
        later = assigned.stay
        is_same_place = joined and (joined[-1].run, joined[-1].place) == (assigned.run, assigned.place)
        if is_same_place and later.start_s - joined[-1].stay.end_s < settings.return_s:
            earlier = joined.pop().stay
            both = DecodedStay(earlier.start_s, later.end_s, earlier.feature_sum + later.feature_sum)
            assigned = assigned._replace(stay=both)
        joined.append(assigned)
    return joined


def _interaction(recording: int, assigned: AssignedHold) -> FoldedSpan:
    hold = assigned.hold
    boxes = tuple((time_s, *box) for time_s, box in sorted(hold.boxes.items()))
    record = Interaction(0, recording, hold.start_s, hold.end_s, hold.hand, assigned.object, boxes)
    return record, {"feature": feature_bytes(hold.feature_sum), "room": feature_bytes(hold.room_sum)}


def _visit(recording: int, assigned: AssignedStay) -> FoldedSpan:
    stay = assigned.stay
    return Visit(0, recording, stay.start_s, stay.end_s, assigned.place), {"feature": feature_bytes(stay.feature_sum)}
