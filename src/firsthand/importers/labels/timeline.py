"""A true timeline: which object each hand held and where, as a person coded it."""

from dataclasses import dataclass
from pathlib import Path

from firsthand.base.errors import InputError
from firsthand.base.names import name_key
from firsthand.importers.labels.annotation import Annotation, own_tier
from firsthand.importers.labels.dispatch import read_annotations
from firsthand.importers.labels.placement import place
from firsthand.importers.labels.videos import Extent, Videos

TRACKS = ("left", "right", "place")
CODED = "coded"  # a row on this track says which time was looked at


@dataclass(frozen=True)
class CodedSpan:
    """A hold or a visit, in seconds on a recording. `extent` is the file or the recording that its row names."""

    extent: Extent
    track: str
    start_s: float
    end_s: float
    label: str


def read_coded_spans(path: Path, videos: Videos, skip_absent: bool = True) -> list[CodedSpan]:
    """Read a table with a column `track`, or a corrected export of firsthand's. Labels come in lower case."""
    annotations = read_annotations(path, videos)
    if not annotations:
        raise InputError(f"{path}: the table has no rows")
    tracked = [annotation for annotation in annotations if _track(annotation) in (*TRACKS, CODED)]
    for annotation in annotations:
        is_other_tier = not annotation.track and (annotation.tier or any(annotation.groups))
        if _track(annotation) not in (*TRACKS, CODED) and not is_other_tier and (tracked or annotation.track):
            raise InputError(f"{annotation.where}: the track is {annotation.track!r}, not one of {', '.join(TRACKS)}")
    if not tracked:
        raise InputError(f"{path}: it has no column track, and no tier left hand, right hand or place")

    spans = []
    for annotation, extent, start_s, end_s in place(path, tracked, videos, skip_absent):
        track = _track(annotation)
        label = name_key(annotation.label)
        if end_s <= start_s:
            raise InputError(f"{annotation.where}: its end is not after its start")
        if not label and track != CODED:
            raise InputError(f"{annotation.where}: the label is empty")
        spans.append(CodedSpan(extent, track, start_s, end_s, label))
    return spans


def _track(annotation: Annotation) -> str:
    return own_tier(annotation.track or annotation.tier).removesuffix(" hand")
