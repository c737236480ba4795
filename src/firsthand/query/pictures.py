"""The best stored picture of an object or a place."""

from firsthand.geometry import iou
from firsthand.memory.records import Interaction
from firsthand.perception.observation import STRETCH_S, Thumbnail
from firsthand.perception.thumbnails import LONGER_WAIT_S
from firsthand.store.reader import Reader

SAME_THING_IOU = 0.5


def object_picture(reader: Reader, object: int) -> bytes | None:
    """The surest crop from the longest of its interactions that has one."""
    for interaction in sorted(reader.interactions(object=object), key=lambda one: one.start_s - one.end_s):
        if crops := _crops(reader, interaction):
            return max(crops, key=lambda crop: crop.score).jpeg
    return None


def place_picture(reader: Reader, place: int) -> bytes | None:
    """The frame nearest to the middle of its longest visit."""
    visit = max(reader.visits(place=place), key=lambda one: one.end_s - one.start_s, default=None)
    if visit is None:
        return None
    nearby = reader.thumbnails(visit.recording, visit.start_s - STRETCH_S, visit.end_s)
    middle_s = (visit.start_s + visit.end_s) / 2
    return min((one for one in nearby if one.hand is None), key=lambda one: abs(one.time_s - middle_s)).jpeg


def _crops(reader: Reader, interaction: Interaction) -> list[Thumbnail]:
    boxes = {box[0]: box[1:] for box in interaction.boxes}
    during = reader.thumbnails(interaction.recording, interaction.start_s, interaction.end_s)
    own = [
        one for one in during if one.hand and one.time_s in boxes and iou(one.box, boxes[one.time_s]) > SAME_THING_IOU
    ]
    if own:
        return own
    # A thing taken again within seconds looks unchanged, and was not pictured anew.
    before = reader.thumbnails(interaction.recording, interaction.start_s - LONGER_WAIT_S, interaction.start_s)
    return [one for one in before if one.hand == interaction.hand][-1:]
