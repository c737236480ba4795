"""A corrected export, or another coding of hands, places and actions, as bars on a memory's recordings."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

from firsthand.base.errors import InputError
from firsthand.base.names import CHECKED_TIERS, PREDICTED_ACTION, one_line
from firsthand.base.records import CODED_TRACKS, CheckedTime, CodedTrack
from firsthand.base.stamps import Stamp, find_stamps
from firsthand.base.tables.files import decode_text, read_bytes
from firsthand.base.tables.table import workbook_tables
from firsthand.base.tables.workbook import is_workbook
from firsthand.importers.labels.annotation import OTHER_OWN_TIERS, Annotation, located, own_tier
from firsthand.importers.labels.dispatch import read_annotations
from firsthand.importers.labels.placement import listed, place
from firsthand.importers.labels.timeline import CODED
from firsthand.importers.labels.videos import Videos

# An ELAN file or a BORIS project lists its lanes, so there an empty one has been emptied and not left out.
DECLARED_LANE = re.compile(r'(?:TIER_ID=|"name":\s*)"(left|right|place|action|predicted action)(?: hand)?"')
TRACK_OF_LANE: dict[str, CodedTrack] = {track: track for track in CODED_TRACKS}
TRACK_OF_LANE |= {PREDICTED_ACTION: "action"}
TRACK_OF_CHECKED_TIER = {tier: TRACK_OF_LANE[track] for track, tier in CHECKED_TIERS.items()}

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class CodedBar:
    """A hold, a visit or an action as a file has it, in seconds on a recording."""

    where: str
    recording: int
    track: CodedTrack
    start_s: float
    end_s: float
    label: str
    predicted: bool  # it is still on the lane of predictions
    may_be_joined: bool  # BORIS has one bar for spans of one label that meet


@dataclass(frozen=True)
class CodingFile:
    path: Path
    bars: list[CodedBar]
    checked_time: list[CheckedTime]
    stamps: set[Stamp]
    declared_lanes: set[str]


def read_coding(path: Path, videos: Videos) -> CodingFile:
    """Read the hands, places and actions of a file. Other tiers are left out, with a warning."""
    annotations = read_annotations(path, videos)
    known = [annotation for annotation in annotations if _lane(annotation) in TRACK_OF_LANE | TRACK_OF_CHECKED_TIER]
    if not known:
        raise InputError(f"{path}: it has nothing on a tier left hand, right hand, place or action")
    others = set(map(_lane, annotations)) - {*TRACK_OF_LANE, *OTHER_OWN_TIERS, CODED}
    if others:
        logger.warning("%s: left out %s, which is no hand, place or action", path, listed(sorted(others)))

    text = _all_text(path)
    stamps = find_stamps(text)
    bars = []
    checked_time = []
    for annotation, extent, start_s, end_s in place(path, known, videos):
        lane = _lane(annotation)
        if lane in TRACK_OF_CHECKED_TIER:
            checked_time.append(CheckedTime(extent.recording, start_s, end_s, TRACK_OF_CHECKED_TIER[lane]))
            continue
        with located(annotation.where):
            label = one_line(annotation.label, "label")
        predicted = lane == PREDICTED_ACTION or (annotation.may_be_predicted and not stamps)
        is_from_boris = bool(annotation.video.observation)
        track = TRACK_OF_LANE[lane]
        bars.append(
            CodedBar(annotation.where, extent.recording, track, start_s, end_s, label, predicted, is_from_boris)
        )
    return CodingFile(path, bars, checked_time, stamps, set(DECLARED_LANE.findall(text)))


def _lane(annotation: Annotation) -> str:
    if tier := annotation.track or annotation.tier:
        return own_tier(tier).removesuffix(" hand")
    subjects = set(map(own_tier, annotation.groups))
    if PREDICTED_ACTION in subjects:
        return PREDICTED_ACTION
    return annotation.label + " of a hand" if subjects & {"left hand", "right hand"} else "action"


def _all_text(path: Path) -> str:
    content = read_bytes(path)
    if is_workbook(content):
        return " ".join(cell for sheet in workbook_tables(path, content) for row in sheet.rows() for cell in row.cells)
    return decode_text(path, content)
