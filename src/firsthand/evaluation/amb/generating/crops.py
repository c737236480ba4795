"""Choosing the pictures that stand for each object and place, by section 8.2 of the paper."""

import math
from collections import defaultdict
from typing import NamedTuple

from firsthand.base.geometry import Box, area
from firsthand.base.spans import length_s
from firsthand.evaluation.amb.ground_truth import GroundTruth
from firsthand.evaluation.amb.questions.question import Crop, Named
from firsthand.evaluation.timeline import UNSURE
from firsthand.perception.thumbnails import WHOLE_FRAME
from firsthand.store.kinds import OBJECTS, PLACES, Kind
from firsthand.video.frame import TIME_TOLERANCE_S

MOST_CROPS = 3
APART_S = {OBJECTS: 0.5, PLACES: 1.0}
SMALLEST_SIDE = 0.005


class _CropCandidate(NamedTuple):
    hidden_share: float
    time_s: float
    box: Box


def choose_crops(truth: GroundTruth, rate: float) -> dict[Kind, dict[str, Named]]:
    """Return the crops of each object and place, by label. An object that no frame gives a box is left out."""
    candidates = {OBJECTS: _object_candidates(truth), PLACES: _place_candidates(truth)}
    chosen: dict[Kind, dict[str, Named]] = {OBJECTS: {}, PLACES: {}}
    for kind, by_label in candidates.items():
        for label in by_label:
            if label != UNSURE:
                chosen[kind][label] = Named(label, _least_hidden(by_label[label], APART_S[kind], rate))
    return chosen


def _object_candidates(truth: GroundTruth) -> dict[str, list[_CropCandidate]]:
    """Return each box of each object, which hands and other objects may hide."""
    candidates = defaultdict(list)
    for frame in truth.frames:
        for _, label, box in frame.held:
            x0, y0, x1, y1 = box
            if min(x1 - x0, y1 - y0) > SMALLEST_SIDE:
                other_objects = [other_box for _, other_label, other_box in frame.held if other_label != label]
                hidden_share = _hidden_share(box, [*frame.hands, *other_objects])
                candidates[label].append(_CropCandidate(hidden_share, frame.time_s, box))
    return candidates


def _place_candidates(truth: GroundTruth) -> dict[str, list[_CropCandidate]]:
    """Return whole frames from each place's visits, which held objects may hide."""
    candidates = defaultdict(list)
    visits = [span for span in truth.spans if span.kind is PLACES]
    for visit in visits:
        for frame in truth.frames:
            if visit.start_s <= frame.time_s < visit.end_s:
                hidden_share = _hidden_share(WHOLE_FRAME, [box for _, _, box in frame.held])
                candidates[visit.label].append(_CropCandidate(hidden_share, frame.time_s, WHOLE_FRAME))
        for share in (0.5, 0.2, 0.8):  # frames without boxes only make up the number
            time_s = visit.start_s + share * length_s(visit)
            candidates[visit.label].append(_CropCandidate(math.inf, time_s, WHOLE_FRAME))
    return candidates


def _least_hidden(candidates: list[_CropCandidate], apart_s: float, rate: float) -> tuple[Crop, ...]:
    chosen: list[Crop] = []
    for candidate in sorted(candidates, key=lambda candidate: candidate.hidden_share):
        frame = 1 + int((candidate.time_s + TIME_TOLERANCE_S) * rate)
        if len(chosen) < MOST_CROPS and all(abs(frame - crop.frame) >= apart_s * rate for crop in chosen):
            chosen.append(Crop(frame, candidate.box))
    return tuple(chosen)


def _hidden_share(box: Box, others: list[Box]) -> float:
    """Return the sum of the box's overlaps with the others, as a share of its area."""
    x0, y0, x1, y1 = box
    overlaps = [(max(x0, u0), max(y0, v0), min(x1, u1), min(y1, v1)) for u0, v0, u1, v1 in others]
    return sum(map(area, overlaps)) / area(box)
