"""The call that writes a memory in any format: it chooses the format, plans the files and saves them."""

import logging
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from firsthand.base.errors import OutputError, SettingError
from firsthand.base.outputs import Write, save_files
from firsthand.base.progress import Progress
from firsthand.exporters.destinations import companion_path
from firsthand.exporters.episodes.options import EpisodeOptions
from firsthand.exporters.job import ExportJob, read_job, text_file
from firsthand.exporters.registry import FORMATS, ExportFormat, format_with_suffix
from firsthand.exporters.stamping import stamp_spans
from firsthand.exporters.text import file_stems
from firsthand.query.search.matching import Search
from firsthand.query.selection import THING_FILTERS, Filters, select
from firsthand.store.reader import reading

OPTION_NAMES = {"start": "from", "end": "to"}  # where the command's word is not the filter's own
DATA_SET_SUFFIXES = (".parquet", ".mp4")


def export(
    memory_path: Path,
    output: Path,
    format: str | None = None,
    *,
    episodes: EpisodeOptions | None = None,
    anonymous: bool = False,
    overwrite: bool = False,
    progress: Callable[[Progress], None] | None = None,
    **filter_values: Any,
) -> list[Path]:
    """Write the memory, or what passes the `Filters` that are given by name. Return the files written."""
    filters = Filters(**filter_values)
    chosen = _choose_format(output, format, has_thing=bool(filters.given(THING_FILTERS)))
    _check_options(chosen, filters, episodes)
    if anonymous and chosen.writes_video:
        raise SettingError(f"the format {chosen.name} is video, so it cannot be anonymous")
    selection = select(Search(memory_path), filters, chosen.needs_boxes)
    if chosen.whole_recordings:
        selection.check_whole_recordings()
    if selection.undated:
        logging.getLogger("firsthand").warning(
            "Left out for want of a date: recording %s. `firsthand tag --started` gives a recording one.",
            ", ".join(map(str, selection.undated)),
        )
    job = read_job(memory_path, selection, progress or (lambda _: None), episodes)
    if chosen.is_stamped:
        with reading(memory_path) as reader:
            job = replace(job, stamps=stamp_spans(reader, job.timeline))
    writers = _plan_files(chosen, job.anonymous() if anonymous else job, output)
    with reading(memory_path) as reader:
        videos = [Path(file) for indexed in reader.recordings() for file in indexed.files]
    save_files(
        writers,
        overwrite=overwrite,
        inputs=videos,
        writes_video=chosen.writes_video,
        make_folders=output not in writers,
    )
    return list(writers)


def _choose_format(output: Path, name: str | None, has_thing: bool) -> ExportFormat:
    """Return the format of this name or suffix, or else that of the output's suffix."""
    word = (name or output.suffix).lower().removeprefix(".")
    if not word and has_thing:
        word = "clips"
    format = FORMATS.get(word) or format_with_suffix(f".{word}")
    if format is None:
        cause = f"cannot export as {word!r}" if word else "the name has no suffix, so give --format"
        raise SettingError(f"{output}: {cause}; the formats are {', '.join(FORMATS)}")
    if format.needs_object and not has_thing:
        raise SettingError(f"{format.name} are of one object; name it with --object, or describe it with --text")
    return format


def _check_options(format: ExportFormat, filters: Filters, episodes: EpisodeOptions | None) -> None:
    """Raise SettingError for a filter or an option that the format would have to ignore."""
    for name in filters.given(format.refused_filters):
        raise SettingError(f"--{OPTION_NAMES.get(name, name)} cannot be used here: {format.refusal}")
    if episodes is not None and not format.has_episodes:
        raise SettingError(f"the options for episodes belong to the format lerobot, and not to {format.name}")


def _plan_files(format: ExportFormat, job: ExportJob, output: Path) -> dict[Path, Write]:
    """Return each file to be saved, with the function that writes it."""
    recordings = job.timeline.recordings
    if not recordings and (format.one_recording or format.folder):
        raise OutputError(f"{job.memory_path}: the memory holds no recording")

    if format.folder:
        if _names_a_file(output):
            raise SettingError(f"{output}: the format {format.name} writes a folder, and this is the name of a file")
        files = {output / name: write for name, write in format.folder(job).items()}
        if format.has_episodes:
            _check_no_other_data_set(output, files)
        return files

    assert format.file, "a format writes a file or a folder"
    if format.one_recording and (len(recordings) > 1 or output.is_dir()):
        if _names_a_file(output):
            raise SettingError(
                f"{output}: the format {format.name} holds one recording, and the memory has {len(recordings)}; "
                f"choose one with --recording, or write a file for each with -o FOLDER --format {format.name}"
            )
        stems = file_stems(recordings)
        return {
            output / (stems[recording_job.recording.id] + format.suffix): format.file(recording_job)
            for recording_job in job.by_recording()
        }

    writers = {output: format.file(job)}
    companion = format.companion
    if companion and (output.is_file() or not output.exists()):  # a device or a pipe gets none
        path = companion_path(output, companion.suffix, format.name, companion.start)
        writers[path] = text_file(companion.make_text)(job)
    return writers


def _check_no_other_data_set(folder: Path, planned: Collection[Path]) -> None:
    """Raise OutputError if tables or videos would be left beside the new ones, since a reader takes all it finds."""
    subfolders = {path.relative_to(folder).parts[0] for path in planned}
    for subfolder in sorted(subfolders):
        for path in sorted((folder / subfolder).rglob("*")):
            if path.suffix in DATA_SET_SUFFIXES and path not in planned:
                raise OutputError(
                    f"{path}: this belongs to another data set, and would be left in; choose a new folder"
                )


def _names_a_file(output: Path) -> bool:
    return not output.is_dir() and (output.exists() or format_with_suffix(output.suffix) is not None)
