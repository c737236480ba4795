"""The stored pictures of a span, an object, a place or a moment, as JPEG. None of this needs the video."""

import math

from firsthand.base.geometry import iou
from firsthand.base.observation import CHUNK_S, Thumbnail, feature_from
from firsthand.base.records import Interaction
from firsthand.perception.thumbnails import LONGER_WAIT_S
from firsthand.store.bare_spans import longest_first
from firsthand.store.kinds import OBJECTS, Kind
from firsthand.store.reader import Reader
from firsthand.store.spans import span_by_id
from firsthand.store.stored_span import StoredSpan

SAME_THING_IOU = 0.5
CROPS_COMPARED = 12


def identity_picture(reader: Reader, kind: Kind, id: int) -> bytes | None:
    """Return the picture of an object or a place: that of its longest span with thumbnails, or else of its longest."""
    span_ids = longest_first(reader, kind, id)
    if not span_ids:
        return None
    with_thumbnails = (span_id for span_id in span_ids if views_of(reader, kind, span_id))
    return span_picture(reader, kind, next(with_thumbnails, span_ids[0]))


def span_picture(reader: Reader, kind: Kind, id: int) -> bytes | None:
    """Return an interaction's most typical crop. For a visit, or where there is no crop, return the middle frame."""
    span = span_by_id(reader, kind, id)
    if span is None:
        return None
    crops = views_of(reader, kind, id) if kind is OBJECTS else []
    if not crops:
        return scene_picture(reader, span.recording, (span.start_s + span.end_s) / 2)
    step = math.ceil(len(crops) / CROPS_COMPARED)
    return _most_typical(reader, span, crops[::step]).jpeg


def scene_picture(reader: Reader, recording: int, time_s: float) -> bytes | None:
    """Return the stored frame that is nearest to a time, or None if there is none within a chunk of it."""
    scenes = _scenes(reader, recording, time_s - CHUNK_S, time_s + CHUNK_S)
    if not scenes:
        return None
    return min(scenes, key=lambda scene: abs(scene.time_s - time_s)).jpeg


def views_of(reader: Reader, kind: Kind, id: int) -> list[Thumbnail]:
    """Return the crops of an interaction's object, or the frames of a visit, in time order."""
    if kind is OBJECTS:
        interactions = reader.interactions(id=id)
        return _crops(reader, interactions[0]) if interactions else []
    visits = reader.visits(id=id)
    return _scenes(reader, visits[0].recording, visits[0].start_s, visits[0].end_s) if visits else []


def _most_typical(reader: Reader, interaction: StoredSpan, crops: list[Thumbnail]) -> Thumbnail:
    """Return the crop whose feature is most like the whole interaction's.

    The detector's score would not do: its surest box is often a bigger thing nearby, the bowl and not the dough.
    """
    if not interaction.feature or len(crops) == 1:
        return crops[0]
    feature = feature_from(interaction.feature)

    def similarity(crop: Thumbnail) -> float:
        observation = next(reader.observations(interaction.recording, crop.time_s))
        cropped = max(observation.candidates, key=lambda candidate: iou(candidate.box, crop.box))
        return cropped.feature @ feature

    return max(crops, key=similarity)


def _scenes(reader: Reader, recording: int, start_s: float, end_s: float) -> list[Thumbnail]:
    return [thumbnail for thumbnail in reader.thumbnails(recording, start_s, end_s) if thumbnail.hand is None]


def _crops(reader: Reader, interaction: Interaction) -> list[Thumbnail]:
    box_at = {timed_box[0]: timed_box[1:] for timed_box in interaction.boxes}

    def shows_the_object(thumbnail: Thumbnail) -> bool:
        if not thumbnail.hand or thumbnail.time_s not in box_at:
            return False
        return iou(thumbnail.box, box_at[thumbnail.time_s]) > SAME_THING_IOU

    during = reader.thumbnails(interaction.recording, interaction.start_s, interaction.end_s)
    crops = list(filter(shows_the_object, during))
    if crops or not box_at:
        return crops
    # A thing taken again within seconds is unchanged, and was not pictured anew.
    before = reader.thumbnails(interaction.recording, interaction.start_s - LONGER_WAIT_S, interaction.start_s)
    same_hand = [thumbnail for thumbnail in before if thumbnail.hand == interaction.hand]
    return same_hand[-1:]
