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
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}")


def read_epic_detections(path: Path, duration_s: float) -> GivenDetections:
    """Raises ValueError for a file of another kind, or of another video."""
    try:
        from google.protobuf.message import DecodeError
    except ImportError:
        raise ValueError("EPIC-KITCHENS files need the `epic` extra: pip install 'firsthand[epic]'") from None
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
    objects = [box for one in frame.objects if one.score >= OBJECT_SCORE and area(box := _box(one)) > 0]
    hands = []
    for hand in frame.hands:
        box, holding = _box(hand), hand.state in HOLDING_STATES
        aim = centre(box)[0] + hand.offset.x, centre(box)[1] + hand.offset.y
        held = min(objects, key=lambda one: math.dist(centre(one), aim)) if holding and objects else None
        if area(box) > 0 and 0 <= hand.score <= 1:
            hands.append(GivenHand(SIDES[hand.side == 1], hand.score, box, holding, ((1.0, held),) if held else ()))
    return hands


def _box(detection: Any) -> Box:
    return clipped((detection.box.left, detection.box.top, detection.box.right, detection.box.bottom))


@cache
def _frame_type() -> Any:
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    schema = descriptor_pb2.FileDescriptorProto(name="epic.proto", syntax="proto3")
    for name, fields in MESSAGES.items():
        message = schema.message_type.add(name=name)
        for number, (field_name, kind) in enumerate(fields.items(), start=1):
            field = message.field.add(name=field_name, number=number)
            field.label = field.LABEL_REPEATED if kind.startswith("[") else field.LABEL_OPTIONAL
            if kind.strip("[]") in MESSAGES:
                field.type, field.type_name = field.TYPE_MESSAGE, kind.strip("[]")
            else:
                field.type = getattr(field, f"TYPE_{kind.upper()}")
    return message_factory.GetMessages([schema], descriptor_pool.DescriptorPool())["Frame"]
