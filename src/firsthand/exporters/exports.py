"""The formats that a memory can be written in, and the one call that writes them."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from firsthand.base.errors import OutputError, SettingError
from firsthand.base.outputs import Write, save_files
from firsthand.base.progress import Progress
from firsthand.exporters.amego import amego_files
from firsthand.exporters.boris import as_boris
from firsthand.exporters.destinations import companion_path
from firsthand.exporters.elan import as_eaf
from firsthand.exporters.job import Job, as_text, read_job
from firsthand.exporters.label_studio import CONFIG_START, as_config, as_tasks
from firsthand.exporters.mot import as_mot
from firsthand.exporters.report.page import as_page
from firsthand.exporters.report.table import TABLE_START, as_table
from firsthand.exporters.tables import as_csv
from firsthand.exporters.text import file_stems, rounded
from firsthand.exporters.videos import annotated_video, clip_files
from firsthand.exporters.webvtt import as_vtt
from firsthand.query.names import Reference
from firsthand.query.timeline import Timeline
from firsthand.store.reader import reading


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


def export(
    memory_path: Path,
    output: Path,
    format: str | None = None,
    *,
    recording: Reference | None = None,
    object: Reference | None = None,
    overwrite: bool = False,
    progress: Callable[[Progress], None] | None = None,
) -> list[Path]:
    """Write the memory, or only one recording or one object's interactions. Returns the files written."""
    chosen = _chosen(output, format, object is not None)
    job = read_job(memory_path, recording, object, chosen.has_boxes, progress or (lambda _: None))
    writers = _planned(chosen, job, output)
    with reading(memory_path) as reader:
        videos = [Path(file) for indexed in reader.recordings() for file in indexed.files]
    save_files(
        writers,
        overwrite=overwrite,
        inputs=videos,
        writes_video=chosen.name in ("mp4", "clips"),
        make_folders=output not in writers,
    )
    return list(writers)


def _chosen(output: Path, format: str | None, has_object: bool) -> Format:
    word = (format or output.suffix).lower().removeprefix(".") or ("clips" if has_object else "")
    if not (chosen := FORMATS.get(word) or _by_suffix(f".{word}")):
        cause = f"cannot export as {word!r}" if word else "the name has no suffix, so give --format"
        raise SettingError(f"{output}: {cause}; the formats are {', '.join(FORMATS)}")
    if chosen.needs_object and not has_object:
        raise SettingError(f"{chosen.name} are of one object; name it with --object")
    if chosen.name == "report" and has_object:
        raise SettingError("a report is of all objects, since its shares of time would mislead for one")
    return chosen


def _by_suffix(suffix: str) -> Format | None:
    return next((one for one in _FORMATS if one.suffix and one.suffix == suffix.lower()), None)


def _planned(chosen: Format, job: Job, output: Path) -> dict[Path, Write]:
    recordings = job.timeline.recordings
    if not recordings and (chosen.one_recording or chosen.files):
        raise OutputError(f"{job.memory_path}: the memory holds no recording")
    if chosen.file and not (chosen.one_recording and (recordings[1:] or output.is_dir())):
        writers = {output: chosen.file(job)}
        if (companion := chosen.companion) and (output.is_file() or not output.exists()):
            path = companion_path(output, companion.suffix, chosen.name, companion.start)
            writers[path] = as_text(companion.make)(job)
        return writers
    if not output.is_dir() and (output.exists() or _by_suffix(output.suffix)):
        raise SettingError(
            f"{output}: the format {chosen.name} holds one recording, and the memory has {len(recordings)}; "
            f"choose one with --recording, or write a file for each with -o FOLDER --format {chosen.name}"
            if chosen.file
            else f"{output}: the format {chosen.name} writes a folder, and this is the name of a file"
        )
    files, stems = chosen.files(job) if chosen.files else {}, file_stems(recordings)
    if chosen.file:
        files = {stems[one.recording.id] + chosen.suffix: chosen.file(one) for one in job.each_recording()}
    return {output / name: write for name, write in files.items()}
