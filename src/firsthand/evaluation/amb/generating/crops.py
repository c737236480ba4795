"""Choosing the pictures that stand for each object and place, by section 8.2 of the paper."""

import math
from collections import defaultdict

from firsthand.base.geometry import Box, area
from firsthand.evaluation.amb.ground_truth import Truth
from firsthand.evaluation.amb.questions.question import Crop, Named
from firsthand.evaluation.timeline import UNSURE
from firsthand.perception.thumbnails import WHOLE_FRAME
from firsthand.store.kinds import OBJECTS, PLACES, Kind
from firsthand.video.frame import TIME_TOLERANCE_S

MOST_CROPS = 3
APART_S = {OBJECTS: 0.5, PLACES: 1.0}
SMALLEST_SIDE = 0.005

Candidate = tuple[float, float, Box]  # how much of it is hidden, and its time


def choose_crops(truth: Truth, rate: float) -> dict[Kind, dict[str, Named]]:
    """An object that no frame gives a box is left out."""
    found: dict[Kind, defaultdict[str, list[Candidate]]] = {OBJECTS: defaultdict(list), PLACES: defaultdict(list)}
    for time_s, held, hands in truth.views:
        for _, label, box in held:
            if min(box[2] - box[0], box[3] - box[1]) > SMALLEST_SIDE:
                others = [*hands, *(other for _, name, other in held if name != label)]
                found[OBJECTS][label].append((_hidden(box, others), time_s, box))
    for _, start_s, end_s, label in (span for span in truth.spans if span.kind is PLACES):
        views = (view for view in truth.views if start_s <= view.time_s < end_s)
        own = [(_hidden(WHOLE_FRAME, [box for *_, box in view.held]), view.time_s) for view in views]
        # Frames without boxes only make up the number.
        own += [(math.inf, start_s + share * (end_s - start_s)) for share in (0.5, 0.2, 0.8)]
        found[PLACES][label] += [(*one, WHOLE_FRAME) for one in own]
    return {
        kind: {label: Named(label, _best(own, APART_S[kind], rate)) for label, own in of.items() if label != UNSURE}
        for kind, of in found.items()
    }


def _best(candidates: list[Candidate], apart_s: float, rate: float) -> tuple[Crop, ...]:
    chosen: list[Crop] = []
    for _, time_s, box in sorted(candidates, key=lambda one: one[0]):
        frame = 1 + int((time_s + TIME_TOLERANCE_S) * rate)
        if len(chosen) < MOST_CROPS and all(abs(frame - one.frame) >= apart_s * rate for one in chosen):
            chosen.append(Crop(frame, box))
    return tuple(chosen)


def _hidden(box: Box, others: list[Box]) -> float:
    x0, y0, x1, y1 = box
    return sum(area((max(x0, a), max(y0, b), min(x1, c), min(y1, d))) for a, b, c, d in others) / area(box)
