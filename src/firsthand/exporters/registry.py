"""The formats that a memory can be written in."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from firsthand.base.outputs import Write
from firsthand.exporters.formats.amego import amego_files
from firsthand.exporters.formats.annotated_video import annotated_video, clip_files
from firsthand.exporters.formats.boris import as_boris
from firsthand.exporters.formats.elan import as_eaf
from firsthand.exporters.formats.label_studio import CONFIG_START, as_config, as_tasks
from firsthand.exporters.formats.mot import as_mot
from firsthand.exporters.formats.report.page import as_page
from firsthand.exporters.formats.report.table import TABLE_START, as_table
from firsthand.exporters.formats.webvtt import as_vtt
from firsthand.exporters.job import Job, as_text
from firsthand.exporters.tables import as_csv
from firsthand.exporters.text import rounded
from firsthand.query.timeline import Timeline


class Companion(NamedTuple):
    """A second file beside the output. `start` is how an earlier one is known."""

    suffix: str
    start: str
    make: Callable[[Job], str]


@dataclass(frozen=True)
class Format:
    """It has a `suffix` and writes a `file`, or has none and writes a folder of `files`."""

    name: str
    suffix: str
    description: str
    file: Callable[[Job], Write] | None = None
    files: Callable[[Job], dict[str, Write]] | None = None
    companion: Companion | None = None
    one_recording: bool = False  # a file holds one, so several need a folder
    needs_video: bool = False
    needs_object: bool = False
    has_boxes: bool = False


def as_json(timeline: Timeline) -> str:
    tables = {name: [vars(row) for row in rows] for name, rows in vars(timeline).items()}
    tables["recordings"] = [one.plain() for one in timeline.recordings]
    return json.dumps(rounded(tables)) + "\n"


_BY_FRAME: dict[str, Any] = {"needs_video": True, "has_boxes": True}
_FORMATS = (
    Format("csv", ".csv", "A table of interactions and visits", as_text(lambda job: as_csv(job.timeline))),
    Format("json", ".json", "Everything, with boxes", as_text(lambda job: as_json(job.timeline)), has_boxes=True),
    Format("report", ".html", "A page of figures and timelines, with its CSV", as_text(as_page),
           companion=Companion(".csv", TABLE_START, as_table)),
    Format("elan", ".eaf", "ELAN tiers for each hand and the place", as_text(as_eaf), one_recording=True),
    Format("boris", ".boris", "A BORIS project", as_text(as_boris)),
    Format("webvtt", ".vtt", "WebVTT subtitles", as_text(as_vtt), one_recording=True),
    Format("label-studio", ".json", "Label Studio tasks, with their labelling config", as_text(as_tasks),
           companion=Companion(".xml", CONFIG_START, as_config), **_BY_FRAME),
    Format("mot", ".txt", "MOTChallenge tracks of held objects", as_text(as_mot), one_recording=True, **_BY_FRAME),
    Format("amego", "", "AMEGO's own JSON files, in a folder", files=amego_files, **_BY_FRAME),
    Format("mp4", ".mp4", "The video with boxes and names", annotated_video, one_recording=True, **_BY_FRAME),
    Format("clips", "", "A folder with a clip of each time that an object is handled", files=clip_files,
           needs_video=True, needs_object=True),
)  # fmt: skip
FORMATS = {one.name: one for one in _FORMATS}
