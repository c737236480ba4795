"""One recording as an ELAN annotation file, EAF 3.0."""

from datetime import datetime
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from firsthand.base.records import Recording
from firsthand.exporters.job import Job
from firsthand.exporters.lanes import ACTION, LANES, Labels, milliseconds, stacked
from firsthand.exporters.text import legible, xml_text

Annotation = tuple[int, int, str]
TYPE = "default-lt"
MIME_TYPES = {".mp4": "video/mp4", ".m4v": "video/mp4", ".mov": "video/quicktime", ".mpg": "video/mpeg"}
SCHEMA = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}


def as_eaf(job: Job) -> str:
    tiers = _tiers(job)
    annotations = [one for tier in tiers.values() for one in tier]
    now = datetime.now().astimezone().isoformat(timespec="seconds")
    root = Element("ANNOTATION_DOCUMENT", SCHEMA, AUTHOR="firsthand", DATE=now, FORMAT="3.0", VERSION="3.0")
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    _link(header, job.recording)
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(annotations))

    # Annotations share no time slot, or dragging one would move the other.
    order, slots = SubElement(root, "TIME_ORDER"), {}
    ends = sorted((one[end], number, end) for number, one in enumerate(annotations, 1) for end in (0, 1))
    for slot, (time_ms, number, end) in enumerate(ends, 1):
        slots[number, end] = f"ts{slot}"
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{slot}", TIME_VALUE=str(time_ms))

    number = 0
    for name, own in tiers.items():
        tier = SubElement(root, "TIER", LINGUISTIC_TYPE_REF=TYPE, TIER_ID=name)
        for _, _, label in own:
            number += 1
            references = {"TIME_SLOT_REF1": slots[number, 0], "TIME_SLOT_REF2": slots[number, 1]}
            annotation = SubElement(tier, "ANNOTATION")
            aligned = SubElement(annotation, "ALIGNABLE_ANNOTATION", references, ANNOTATION_ID=f"a{number}")
            SubElement(aligned, "ANNOTATION_VALUE").text = label
    SubElement(root, "LINGUISTIC_TYPE", GRAPHIC_REFERENCES="false", LINGUISTIC_TYPE_ID=TYPE, TIME_ALIGNABLE="true")
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + xml_text(root)


def _tiers(job: Job) -> dict[str, list[Annotation]]:
    lanes: dict[str, list[Annotation]] = {lane: [] for lane in (*LANES, ACTION)}
    for mark in Labels(job.timeline).marks(job.timeline):
        lanes.setdefault(mark.lane, []).append((*mark.milliseconds, mark.label))
    if len(parts := job.recording.parts) > 1:
        lanes["file"] = [
            (*milliseconds(one.offset_s, one.offset_s + one.duration_s), legible(Path(one.path).name)) for one in parts
        ]
    return {
        lane if number == 1 else f"{lane} {number}": row
        for lane, annotations in lanes.items()
        for number, row in enumerate(stacked(annotations, lambda one: one[:2]), 1)
    }


def _link(header: Element, recording: Recording) -> None:
    """ELAN plays linked files side by side and never in turn, so only the first can be linked."""
    path = Path(recording.files[0]).absolute()
    if not path.is_dir():
        mime_type = MIME_TYPES.get(path.suffix.lower(), "video/*")
        url = "file:///" + legible(path.as_posix()).lstrip("/")  # as ELAN writes it: not percent-encoded
        SubElement(header, "MEDIA_DESCRIPTOR", MEDIA_URL=url, MIME_TYPE=mime_type)
