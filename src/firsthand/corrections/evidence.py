"""Boxes and a feature for a span that a user drew, from what was observed at the time."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from firsthand.base.geometry import Box, iou
from firsthand.base.observation import Candidate, Observation, feature_bytes
from firsthand.perception.thumbnails import WEAKEST_PICTURED
from firsthand.store.changes import SpanRemoved
from firsthand.store.codec import decode_boxes, encode_boxes
from firsthand.store.correction_log import read_corrections, save_correction
from firsthand.store.kinds import KINDS
from firsthand.store.reader import Reader
from firsthand.store.spans import delete_span, insert_span, spans_of_recording
from firsthand.store.stored_span import StoredSpan
from firsthand.store.writer import Writer

SAME_BOX_IOU = 0.9
SAME_THING_IOU = 0.3  # between the boxes of two detectors, at nearly one time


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


def renew_features(writer: Writer) -> None:
    """Describe every span from the present observations, those that only an undo would bring back included."""
    for recording in writer.recordings():
        for kind in KINDS.values():
            for span in spans_of_recording(writer, kind, recording.id):
                delete_span(writer, kind, span.id)
                insert_span(writer, with_new_features(writer, span))
    for correction in read_corrections(writer):
        changes = [
            SpanRemoved(with_new_features(writer, change.span)) if isinstance(change, SpanRemoved) else change
            for change in correction.changes
        ]
        save_correction(writer, correction._replace(changes=changes))


def with_new_features(reader: Reader, span: StoredSpan) -> StoredSpan:
    """Return the span with the features of what is now seen in its boxes, which stay as they are."""
    boxes = decode_boxes(span.boxes)
    if not boxes:
        return with_evidence(reader, replace(span, room=b""), [])
    features = []
    rooms = []
    for observation in reader.observations(span.recording, span.start_s, span.end_s):
        latest = max(bisect_right(boxes, observation.time_s, key=lambda box: box[0]) - 1, 0)
        if candidate := _candidate_in(observation, boxes[latest][1:]):
            features.append(candidate.feature)
            rooms.append(observation.class_token)
    return replace(span, feature=_summed(features), room=_summed(rooms))


def _candidate_in(observation: Observation, box: Box) -> Candidate | None:
    best = max(observation.candidates, key=lambda candidate: iou(candidate.box, box), default=None)
    return best if best and iou(best.box, box) >= SAME_THING_IOU else None


def _held_box(observation: Observation, hand: str) -> Box | None:
    held = [candidate for candidate in observation.candidates if candidate.hand == hand]
    best = max(held, key=lambda candidate: candidate.score, default=None)
    return best.box if best and best.score >= WEAKEST_PICTURED else None


def _summed(features: list[np.ndarray]) -> bytes:
    return feature_bytes(np.sum(features, axis=0)) if features else b""
