"""The list of export formats.

To add one, write a module in `formats/` with a function from an `ExportJob` to the file's text (`webvtt.py` is
the shortest), list it below, and give it a row in docs/guides/exports.md. The command, its help, `Memory.export`
and the viewer all read this list, and `export.py` does the saving.
"""

from collections.abc import Callable
from dataclasses import dataclass

from firsthand.base.outputs import Write
from firsthand.exporters.formats.amego import amego_files
from firsthand.exporters.formats.annotated_video import annotated_video
from firsthand.exporters.formats.boris import as_boris
from firsthand.exporters.formats.clips import clip_files
from firsthand.exporters.formats.csv_table import as_csv
from firsthand.exporters.formats.elan import as_eaf
from firsthand.exporters.formats.json_document import as_json
from firsthand.exporters.formats.label_studio import CONFIG_START, as_config, as_tasks
from firsthand.exporters.formats.lerobot import lerobot_files
from firsthand.exporters.formats.mot import as_mot
from firsthand.exporters.formats.report.page import as_page
from firsthand.exporters.formats.report.table import TABLE_START, as_table
from firsthand.exporters.formats.webvtt import as_vtt
from firsthand.exporters.job import ExportJob, text_file
from firsthand.query.selection import THING_FILTERS


@dataclass(frozen=True)
class Companion:
    """A second text file that is written beside the output."""

    suffix: str
    start: str  # the text that it begins with, by which an earlier one is known
    make_text: Callable[[ExportJob], str]


@dataclass(frozen=True)
class ExportFormat:
    """A format either has a `suffix` and writes a `file`, or has none and writes a `folder` of named files."""

    name: str
    description: str
    suffix: str = ""  # where formats share one, it stands for the first of them
    file: Callable[[ExportJob], Write] | None = None
    folder: Callable[[ExportJob], dict[str, Write]] | None = None
    companion: Companion | None = None
    one_recording: bool = False  # a file holds one recording, so several give a folder
    needs_boxes: bool = False  # without this, the job's interactions have none
    needs_video: bool = False
    needs_object: bool = False
    refused_filters: tuple[str, ...] = ()  # those of `Filters` that it cannot honour
    refusal: str = ""  # and why
    whole_recordings: bool = False  # so days that cut through a recording are refused too
    is_stamped: bool = False  # so that it can be corrected and imported
    has_episodes: bool = False
    writes_video: bool = False


_FORMATS = (
    ExportFormat("csv", "A table of interactions and visits", ".csv", text_file(as_csv), is_stamped=True),
    ExportFormat("json", "Everything, with boxes", ".json", text_file(as_json), needs_boxes=True),
    ExportFormat(
        "report",
        "A page of figures and timelines, with its CSV",
        ".html",
        text_file(as_page),
        companion=Companion(".csv", TABLE_START, as_table),
        refused_filters=(*THING_FILTERS, "hand", "place", "action", "start", "end", "at"),
        refusal="a report is of all objects and of whole recordings, since its shares of time would mislead for a part",
        whole_recordings=True,
    ),
    ExportFormat(
        "elan", "ELAN tiers for each hand and the place", ".eaf", text_file(as_eaf), one_recording=True, is_stamped=True
    ),
    ExportFormat("boris", "A BORIS project", ".boris", text_file(as_boris), is_stamped=True),
    ExportFormat("webvtt", "WebVTT subtitles", ".vtt", text_file(as_vtt), one_recording=True),
    ExportFormat(
        "label-studio",
        "Label Studio tasks, with their labelling config",
        ".json",
        text_file(as_tasks),
        companion=Companion(".xml", CONFIG_START, as_config),
        needs_boxes=True,
        needs_video=True,
    ),
    ExportFormat(
        "mot",
        "MOTChallenge tracks of held objects",
        ".txt",
        text_file(as_mot),
        one_recording=True,
        needs_boxes=True,
        needs_video=True,
    ),
    ExportFormat(
        "amego",
        "AMEGO's own JSON files, in a folder",
        folder=amego_files,
        needs_boxes=True,
        needs_video=True,
    ),
    ExportFormat(
        "mp4",
        "The video with boxes and names",
        ".mp4",
        annotated_video,
        one_recording=True,
        needs_boxes=True,
        needs_video=True,
        refused_filters=("place", "action", "at"),
        refusal="an mp4 is one unbroken part of a recording; give --from and --to, or export clips",
        writes_video=True,
    ),
    ExportFormat(
        "clips",
        "A folder with a clip of each time that an object is handled",
        folder=clip_files,
        needs_video=True,
        needs_object=True,
        writes_video=True,
    ),
    ExportFormat(
        "lerobot",
        "Episodes for robot learning, as a LeRobot data set",
        folder=lerobot_files,
        needs_video=True,
        has_episodes=True,
        writes_video=True,
    ),
)
FORMATS = {format.name: format for format in _FORMATS}


def format_with_suffix(suffix: str) -> ExportFormat | None:
    """Return the first format whose files end in `suffix`, such as ".csv"."""
    return next((format for format in _FORMATS if format.suffix and format.suffix == suffix.lower()), None)
