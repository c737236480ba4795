"""One recording as an ELAN annotation file, EAF 3.0."""

from itertools import count
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

from firsthand.base.names import CHECKED, CHECKED_TIERS, OUT_OF_VIEW, OUT_OF_VIEW_TIERS
from firsthand.base.records import Recording
from firsthand.exporters.job import ExportJob
from firsthand.exporters.lanes import ACTION, LANES, LaneLabels, milliseconds, stack_in_rows
from firsthand.exporters.stamping import stamp_text
from firsthand.exporters.text import legible, xml_text
from firsthand.query.checked import checked_on

TIER_TYPE = "default-lt"
MIME_TYPES = {".mp4": "video/mp4", ".m4v": "video/mp4", ".mov": "video/quicktime", ".mpg": "video/mpeg"}
SCHEMA = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}


class _TierAnnotation(NamedTuple):
    start_ms: int
    end_ms: int
    label: str


def as_eaf(job: ExportJob) -> str:
    """Return the document, with a tier for each lane and a link to the video."""
    tiers = _tiers(job)
    annotations = [annotation for tier in tiers.values() for annotation in tier]
    now = job.written_at.isoformat(timespec="seconds")
    root = Element("ANNOTATION_DOCUMENT", SCHEMA, AUTHOR="firsthand", DATE=now, FORMAT="3.0", VERSION="3.0")
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    if not job.is_anonymous:
        _link_video(header, job.recording)
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(annotations))
    if stamps := stamp_text(job.stamps, job.timeline):
        SubElement(header, "PROPERTY", NAME="firsthand").text = stamps
    slots = _add_time_slots(root, annotations)

    numbers = count(1)
    for name, tier_annotations in tiers.items():
        tier = SubElement(root, "TIER", LINGUISTIC_TYPE_REF=TIER_TYPE, TIER_ID=name)
        for annotation in tier_annotations:
            number = next(numbers)
            references = {"TIME_SLOT_REF1": slots[number, False], "TIME_SLOT_REF2": slots[number, True]}
            element = SubElement(tier, "ANNOTATION")
            aligned = SubElement(element, "ALIGNABLE_ANNOTATION", references, ANNOTATION_ID=f"a{number}")
            SubElement(aligned, "ANNOTATION_VALUE").text = annotation.label
    SubElement(root, "LINGUISTIC_TYPE", GRAPHIC_REFERENCES="false", LINGUISTIC_TYPE_ID=TIER_TYPE, TIME_ALIGNABLE="true")
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + xml_text(root)


def _tiers(job: ExportJob) -> dict[str, list[_TierAnnotation]]:
    """Return the annotations by tier. A tier's may not overlap, so a lane in which some do gets further tiers."""
    lanes: dict[str, list[_TierAnnotation]] = {lane: [] for lane in (*LANES, ACTION)}
    for span in LaneLabels(job.timeline).spans(job.timeline):
        lanes.setdefault(span.lane, []).append(_TierAnnotation(*span.milliseconds, span.label))
    for absence in job.timeline.out_of_view:
        annotation = _TierAnnotation(*milliseconds(absence.start_s, absence.end_s), OUT_OF_VIEW)
        lanes.setdefault(OUT_OF_VIEW_TIERS[absence.hand], []).append(annotation)
    for track, tier in CHECKED_TIERS.items():
        for time in checked_on(job.timeline, track):
            lanes.setdefault(tier, []).append(_TierAnnotation(*milliseconds(*time), CHECKED))
    if len(job.recording.parts) > 1:
        lanes["file"] = []
        for part in job.recording.parts:
            start_ms, end_ms = milliseconds(part.offset_s, part.offset_s + part.duration_s)
            lanes["file"].append(_TierAnnotation(start_ms, end_ms, legible(Path(part.path).name)))

    tiers = {}
    for lane, annotations in lanes.items():
        rows = stack_in_rows(annotations, lambda annotation: (annotation.start_ms, annotation.end_ms))
        for number, row in enumerate(rows, 1):
            tiers[lane if number == 1 else f"{lane} {number}"] = row
    return tiers


def _add_time_slots(root: Element, annotations: list[_TierAnnotation]) -> dict[tuple[int, bool], str]:
    """Add the slots in order of time. Return their ids by the annotation's number and whether the slot is its end.

    Annotations share no slot, or dragging one would move the other.
    """
    edges = []
    for number, annotation in enumerate(annotations, 1):
        edges.append((annotation.start_ms, number, False))
        edges.append((annotation.end_ms, number, True))
    time_order = SubElement(root, "TIME_ORDER")
    slots = {}
    for slot, (time_ms, number, is_end) in enumerate(sorted(edges), 1):
        slots[number, is_end] = f"ts{slot}"
        SubElement(time_order, "TIME_SLOT", TIME_SLOT_ID=f"ts{slot}", TIME_VALUE=str(time_ms))
    return slots


def _link_video(header: Element, recording: Recording) -> None:
    """Link the recording's first file only, since ELAN plays linked files side by side and never in turn."""
    path = Path(recording.files[0]).absolute()
    if not path.is_dir():
        mime_type = MIME_TYPES.get(path.suffix.lower(), "video/*")
        url = "file:///" + legible(path.as_posix()).lstrip("/")  # as ELAN writes it: not percent-encoded
        SubElement(header, "MEDIA_DESCRIPTOR", MEDIA_URL=url, MIME_TYPE=mime_type)
