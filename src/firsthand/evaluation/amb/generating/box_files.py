"""Files of labelled boxes: JSON lines, each a frame with a `source`, a `time_s` and `hands`."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from firsthand.base.errors import InputError
from firsthand.base.geometry import side_named
from firsthand.base.tables.files import read_bytes
from firsthand.evaluation.amb.ground_truth import BoxedFrame
from firsthand.evaluation.amb.json_files import MALFORMED, cause_of
from firsthand.query.names import plain_path
from firsthand.query.search.subjects import checked_box


def read_boxed_frames(file: Path) -> Iterator[tuple[str, BoxedFrame]]:
    """Yield each frame after the name of its video. A line without a time is of a photo, and is passed over."""
    try:
        lines = read_bytes(file).splitlines()
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            fields = json.loads(line)
            if fields["time_s"] is not None:
                yield plain_path(fields["source"]), _parse_frame(fields)
        except MALFORMED as error:
            raise InputError(f"{file}, line {number}: {cause_of(error)}") from error


def _parse_frame(fields: dict[str, Any]) -> BoxedFrame:
    time_s = float(fields["time_s"])
    if not 0 <= time_s < math.inf:
        raise ValueError(f"its time_s is {time_s}")
    held = []
    for hand in fields["hands"]:
        for held_object in hand.get("held") or ():
            side = side_named(hand["side"])
            name = " ".join(str(held_object.get("name")).casefold().split())
            held.append((side, name, checked_box(held_object["box"])))
    hand_boxes = [checked_box(hand["box"]) for hand in fields["hands"] if "box" in hand]
    return BoxedFrame(time_s, held, hand_boxes)
