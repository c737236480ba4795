"""The stored pictures of a span, an object, a place or a moment."""

from firsthand.base.geometry import iou
from firsthand.base.observation import CHUNK_S, Thumbnail, feature_from
from firsthand.base.records import Interaction
from firsthand.perception.thumbnails import LONGER_WAIT_S
from firsthand.store.kinds import OBJECTS, Kind
from firsthand.store.reader import Reader

SAME_THING_IOU = 0.5
CROPS_COMPARED = 12


def identity_picture(reader: Reader, kind: Kind, id: int) -> bytes | None:
    """The picture of the longest of its spans that has one of its own."""
    query = f"SELECT id FROM {kind.spans} WHERE {kind.identity} = ? ORDER BY start_s - end_s, id"
    spans = [span for (span,) in reader.execute(query, (str(id),))]
    pictured = next((span for span in spans if views_of(reader, kind, span)), spans[0] if spans else None)
    return span_picture(reader, kind, pictured) if pictured else None


def span_picture(reader: Reader, kind: Kind, id: int) -> bytes | None:
    """An interaction's most typical crop. For a visit, or where no object was found, the frame in the middle."""
    if kind is OBJECTS and (crops := views_of(reader, kind, id)):
        return _most_typical(reader, id, crops[:: -(-len(crops) // CROPS_COMPARED)]).jpeg
    middle = reader.execute(f"SELECT recording, (start_s + end_s) / 2 FROM {kind.spans} WHERE id = ?", (id,)).fetchone()
    return scene_picture(reader, *middle) if middle else None


def scene_picture(reader: Reader, recording: int, time_s: float) -> bytes | None:
    nearby = _scenes(reader, recording, time_s - CHUNK_S, time_s + CHUNK_S)
    return min(nearby, key=lambda one: abs(one.time_s - time_s)).jpeg if nearby else None


def views_of(reader: Reader, kind: Kind, id: int) -> list[Thumbnail]:
    """The crops of an interaction's object, or the frames of a visit, in time order."""
    if kind is OBJECTS:
        return [crop for one in reader.interactions(id=id) for crop in _crops(reader, one)]
    return [scene for one in reader.visits(id=id) for scene in _scenes(reader, one.recording, one.start_s, one.end_s)]


def _most_typical(reader: Reader, interaction: int, crops: list[Thumbnail]) -> Thumbnail:
    """The surest box is often a bigger thing nearby: the bowl, and not the dough."""
    query = "SELECT recording, feature FROM interactions WHERE id = ?"
    recording, feature = reader.execute(query, (interaction,)).fetchone()

    def likeness(crop: Thumbnail) -> float:
        candidates = next(reader.observations(recording, crop.time_s)).candidates
        return max(candidates, key=lambda one: iou(one.box, crop.box)).feature @ feature_from(feature)

    return max(crops, key=likeness) if feature and crops[1:] else crops[0]


def _scenes(reader: Reader, recording: int, start_s: float, end_s: float) -> list[Thumbnail]:
    return [one for one in reader.thumbnails(recording, start_s, end_s) if one.hand is None]


def _crops(reader: Reader, interaction: Interaction) -> list[Thumbnail]:
    boxes = {box[0]: box[1:] for box in interaction.boxes}
    during = reader.thumbnails(interaction.recording, interaction.start_s, interaction.end_s)
    own = [
        one for one in during if one.hand and one.time_s in boxes and iou(one.box, boxes[one.time_s]) > SAME_THING_IOU
    ]
    if own or not boxes:
        return own
    # A thing taken again within seconds looks unchanged, and was not pictured anew.
    before = reader.thumbnails(interaction.recording, interaction.start_s - LONGER_WAIT_S, interaction.start_s)
    return [one for one in before if one.hand == interaction.hand][-1:]
