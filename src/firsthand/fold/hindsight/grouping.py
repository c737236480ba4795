"""Giving holds their objects, and stays their places: first among themselves, then among those already known."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from firsthand.base.geometry import iou
from firsthand.base.observation import as_stored, unit
from firsthand.base.spans import overlap_s
from firsthand.fold.gallery import Gallery
from firsthand.fold.hindsight.holds import DecodedHold, shortness
from firsthand.fold.hindsight.stays import DecodedStay
from firsthand.fold.objects import fits_room
from firsthand.fold.settings import Settings

# A short hold has a noisy feature, so it needs less likeness to be the same thing as another.
SHORT_HOLD_ALLOWANCE = 0.15
# Two holds are of different things if their boxes lie apart for this long, and mostly.
APART_S = 1.0
APART_IOU = 0.2
SHARED_IOU = 0.5
APART_OVER_SHARED = 3
# Stays are cut where the spot changes, so they can be grouped more freely than the online rules' visits.
# A known place gets no such allowance, since it may be in another home, whose sink looks much the same.
WHOLE_STAY_ALLOWANCE = 0.14


def assign_objects(holds: Sequence[DecodedHold], objects: Gallery, settings: Settings) -> list[int]:
    """Return the object of each hold, and add the holds to the gallery."""
    if not holds:
        return []
    features = np.array([as_stored(hold.feature_sum) for hold in holds], float)
    rooms = np.array([as_stored(hold.room_sum) for hold in holds])
    allowances = SHORT_HOLD_ALLOWANCE * np.array([shortness(hold.detected_s) for hold in holds])
    differ = _seen_apart(holds) if settings.seen_together_differ else np.zeros((len(holds),) * 2, bool)
    similarities = _cosines(features) + allowances[:, None] + allowances
    groups = average_linkage(np.where(differ, -np.inf, similarities), settings.object_similarity)

    def best_known(group: list[int], excluded: set[int]) -> tuple[int | None, float]:
        fits = partial(fits_room, objects, settings, unit(rooms[group].sum(0)))
        known, similarity = objects.best(features[group].mean(0), excluded, fits)
        return known, similarity + float(allowances[group].mean())

    # The surest matches go first, since a match rules that object out for the groups that were seen beside it.
    chosen = np.zeros(len(holds), int)
    matches = [(group, *best_known(group, set())) for group in groups]
    for group, known, similarity in sorted(matches, key=lambda match: -match[2]):
        beside = set(chosen[differ[group].any(0)].tolist())
        if known in beside:
            known, similarity = best_known(group, beside)
        if known and similarity > settings.object_similarity:
            chosen[group] = known

    for group in groups:
        instance = int(chosen[group[0]]) or objects.next_id
        chosen[group] = instance
        objects.add(instance, features[group].sum(0), rooms[group].sum(0), len(group))
    return chosen.tolist()


def assign_places(stays: Sequence[DecodedStay], places: Gallery, settings: Settings) -> list[int]:
    """Return the place of each stay, and add the stays to the gallery."""
    if not stays:
        return []
    features = np.array([as_stored(stay.feature_sum) for stay in stays], float)
    groups = average_linkage(_cosines(features), settings.place_similarity - WHOLE_STAY_ALLOWANCE)
    matches = [places.best(features[group].mean(0)) for group in groups]

    chosen = np.zeros(len(stays), int)
    for group, (known, similarity) in zip(groups, matches, strict=True):
        instance = known if known and similarity > settings.place_similarity else places.next_id
        chosen[group] = instance
        places.add(instance, features[group].sum(0), count=len(group))
    return chosen.tolist()


def average_linkage(similarities: np.ndarray, threshold: float) -> list[list[int]]:
    """Join the two groups whose members are most alike on average, for as long as that is above `threshold`.

    `similarities` is [items, items], with minus infinity for two that must stay apart. Groups are in order of their
    first member. SciPy does the same, but importing it takes as long as indexing several seconds of video.
    """
    means = similarities.copy()
    np.fill_diagonal(means, -np.inf)
    groups = {item: [item] for item in range(len(means))}
    while True:
        kept, joining = sorted(divmod(int(means.argmax()), len(means)))
        if not means[kept, joining] > threshold:
            return [sorted(group) for group in groups.values()]
        sizes = len(groups[kept]), len(groups[joining])
        means[kept] = means[:, kept] = (sizes[0] * means[kept] + sizes[1] * means[joining]) / sum(sizes)
        means[joining] = means[:, joining] = -np.inf
        groups[kept] += groups.pop(joining)


def _cosines(features: np.ndarray) -> np.ndarray:
    """Return [items, items]. Unlike a matrix product, the result does not depend on how BLAS splits its sums."""
    return np.einsum("ik,jk->ij", features, features)


def _seen_apart(holds: Sequence[DecodedHold]) -> np.ndarray:
    """Return [holds, holds]: whether two were seen on different things at one time. The holds are in order of start."""
    differ = np.zeros((len(holds), len(holds)), bool)
    for first, hold in enumerate(holds):
        for second in range(first + 1, len(holds)):
            other = holds[second]
            if other.start_s >= hold.end_s:
                break
            common_times_s = hold.boxes.keys() & other.boxes.keys()
            overlaps = np.array([iou(hold.boxes[time_s], other.boxes[time_s]) for time_s in common_times_s])
            apart = np.count_nonzero(overlaps < APART_IOU)
            shared = np.count_nonzero(overlaps >= SHARED_IOU)
            apart_s = overlap_s(hold, other) * apart / max(len(overlaps), 1)
            differ[first, second] = apart_s >= APART_S and apart > APART_OVER_SHARED * shared
    return differ | differ.T
