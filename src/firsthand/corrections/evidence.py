"""Boxes and a feature for a span that a user drew, from what was observed at the time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from firsthand.base.geometry import Box, iou
from firsthand.base.observation import Observation, feature_bytes
from firsthand.perception.thumbnails import WEAKEST_PICTURED
from firsthand.store.codec import decode_boxes, encode_boxes
from firsthand.store.reader import Reader
from firsthand.store.stored_span import StoredSpan

SAME_BOX_IOU = 0.9


def with_evidence(reader: Reader, span: StoredSpan, replaced: Sequence[StoredSpan]) -> StoredSpan:
    """Return the span with its boxes and feature.

    The boxes of the spans that it replaces stand. For new time, it takes what the hand was seen to hold.
    """
    observations = reader.observations(span.recording, span.start_s, span.end_s)
    if span.track == "place":
        return replace(span, feature=_summed([observation.scene for observation in observations]))

    known_boxes = {box[0]: box[1:] for earlier in replaced for box in decode_boxes(earlier.boxes)}
    boxes = []
    features = []
    for observation in observations:
        time_s = observation.time_s
        box = known_boxes.get(time_s)
        is_new_time = not any(earlier.start_s <= time_s < earlier.end_s for earlier in replaced)
        if box is None and is_new_time:
            box = _held_box(observation, span.track)
        if box:
            boxes.append((time_s, *box))
            matching = [candidate for candidate in observation.candidates if iou(candidate.box, box) > SAME_BOX_IOU]
            features += [candidate.feature for candidate in matching[:1]]
    return replace(span, boxes=encode_boxes(boxes), feature=_summed(features))


def _held_box(observation: Observation, hand: str) -> Box | None:
    held = [candidate for candidate in observation.candidates if candidate.hand == hand]
    best = max(held, key=lambda candidate: candidate.score, default=None)
    return best.box if best and best.score >= WEAKEST_PICTURED else None


def _summed(features: list[np.ndarray]) -> bytes:
    return feature_bytes(np.sum(features, axis=0)) if features else b""
