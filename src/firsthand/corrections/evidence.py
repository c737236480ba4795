"""Boxes and a feature for a span that a user drew, from what was observed at the time."""

from collections.abc import Sequence

import numpy as np

from firsthand.corrections.anchors import Anchor, Row
from firsthand.geometry import iou
from firsthand.perception.observation import feature_bytes
from firsthand.perception.thumbnails import WEAKEST_PICTURED
from firsthand.store.codec import decode_boxes, encode_boxes
from firsthand.store.reader import Reader

SAME_BOX_IOU = 0.9


def evidence(reader: Reader, span: Anchor, replaced: Sequence[Row]) -> Row:
    """`replaced` are the rows that it takes the place of. Their boxes stand; new time takes what the hand held."""
    observations = reader.observations(span.recording, span.start_s, span.end_s)
    if span.track == "place":
        return {"feature": _summed([one.scene for one in observations])}
    known = {box[0]: box[1:] for row in replaced for box in decode_boxes(row["boxes"])}
    boxes, features = [], []
    for observation in observations:
        time_s, box = observation.time_s, known.get(observation.time_s)
        if box is None and not any(row["start_s"] <= time_s < row["end_s"] for row in replaced):
            held = [one for one in observation.candidates if one.hand == span.track and one.score >= WEAKEST_PICTURED]
            box = max(held, key=lambda one: one.score).box if held else None
        if box:
            boxes.append((time_s, *box))
            features += [one.feature for one in observation.candidates if iou(one.box, box) > SAME_BOX_IOU][:1]
    return {"hand": span.track, "boxes": encode_boxes(boxes), "feature": _summed(features)}


def _summed(features: list[np.ndarray]) -> bytes:
    return feature_bytes(np.sum(features, axis=0)) if features else b""
