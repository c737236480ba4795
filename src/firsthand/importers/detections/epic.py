"""EPIC-KITCHENS hand-object files: a pickled list of protobuf messages, one for each frame."""

import math
import pickle
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

from firsthand.base.geometry import SIDES, Box, area, centre, clipped
from firsthand.importers.detections.given import GivenDetections, GivenHand

# Each message's fields, numbered from 1. A name in brackets repeats.
MESSAGES = {
    "Box": {"left": "float", "top": "float", "right": "float", "bottom": "float"},
    "Offset": {"x": "float", "y": "float"},
    "Hand": {"box": "Box", "score": "float", "state": "int32", "offset": "Offset", "side": "int32"},
    "Object": {"box": "Box", "score": "float"},
    "Frame": {"video": "string", "number": "int32", "hands": "[Hand]", "objects": "[Object]"},
}
HOLDING_STATES = (3, 4)  # a portable or a stationary object, as against nothing, oneself or another person
OBJECT_SCORE = 0.5  # as the files' makers advise
FRAME_RATES = (10, 12, 15, 20, 24, 25, 30, 48, 50, 60, 90, 120)


class _DataOnly(pickle.Unpickler):
    """An unpickler that refuses every class and function, so that a file can run no code."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}")


def read_epic_detections(path: Path, duration_s: float) -> GivenDetections:
    """Read the detections of a video of `duration_s`. Raise ValueError for another kind of file or video."""
    try:
        from google.protobuf.message import DecodeError
    except ImportError:
        raise ValueError('EPIC-KITCHENS files need the `epic` extra: pip install "firsthand[epic]"') from None
    try:
        with path.open("rb") as file:
            messages = _DataOnly(file).load()
        numbered = {_frame_type().FromString(message).number: message for message in messages}
    except (pickle.UnpicklingError, EOFError, MemoryError, OverflowError, DecodeError) as error:
        raise ValueError(f"not a pickled list of detections: {error}") from error
    numbers = sorted(numbered)
    # The frames were extracted at a rate that the file does not state and that need not be the video's.
    count = numbers[-1] if numbers else 0
    if not count or not any(abs(count - rate * duration_s) <= 0.01 * count + 2 for rate in FRAME_RATES):
        raise ValueError(f"its {count} frames do not fit a video of {duration_s:.1f} s")
    times_s = [(number - 1) * duration_s / count for number in numbers]
    return GivenDetections(times_s, lambda index: _hands(_frame_type().FromString(numbered[numbers[index]])))


def _hands(frame: Any) -> list[GivenHand]:
    """Return a frame's hands. Each holds the object nearest to where its offset points."""
    boxes = [_box(detection) for detection in frame.objects if detection.score >= OBJECT_SCORE]
    object_boxes = [box for box in boxes if area(box) > 0]
    hands = []
    for hand in frame.hands:
        box = _box(hand)
        if not (area(box) > 0 and 0 <= hand.score <= 1):
            continue
        is_holding = hand.state in HOLDING_STATES
        held = []
        if is_holding and object_boxes:
            centre_x, centre_y = centre(box)
            aim = (centre_x + hand.offset.x, centre_y + hand.offset.y)
            nearest = min(object_boxes, key=lambda object_box: math.dist(centre(object_box), aim))
            held.append((1.0, nearest))
        hands.append(GivenHand(SIDES[hand.side == 1], hand.score, box, is_holding, tuple(held)))
    return hands


def _box(detection: Any) -> Box:
    return clipped((detection.box.left, detection.box.top, detection.box.right, detection.box.bottom))


@cache
def _frame_type() -> Any:
    """Build the protobuf class of a frame from MESSAGES."""
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    schema = descriptor_pb2.FileDescriptorProto(name="epic.proto", syntax="proto3")
    for name, fields in MESSAGES.items():
        message = schema.message_type.add(name=name)
        for number, (field_name, kind) in enumerate(fields.items(), start=1):
            field = message.field.add(name=field_name, number=number)
            field.label = field.LABEL_REPEATED if kind.startswith("[") else field.LABEL_OPTIONAL
            if kind.strip("[]") in MESSAGES:
                field.type = field.TYPE_MESSAGE
                field.type_name = kind.strip("[]")
            else:
                field.type = getattr(field, f"TYPE_{kind.upper()}")
    return message_factory.GetMessages([schema], descriptor_pool.DescriptorPool())["Frame"]
