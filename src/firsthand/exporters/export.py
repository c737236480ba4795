"""The call that writes a memory in any format: it chooses the format, plans the files and saves them."""

from collections.abc import Callable
from pathlib import Path

from firsthand.base.errors import OutputError, SettingError
from firsthand.base.outputs import Write, save_files
from firsthand.base.progress import Progress
from firsthand.exporters.destinations import companion_path
from firsthand.exporters.job import ExportJob, read_job, text_file
from firsthand.exporters.registry import FORMATS, ExportFormat, format_with_suffix
from firsthand.exporters.text import file_stems
from firsthand.query.names import Reference
from firsthand.store.reader import reading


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
    """Write the memory, or only one recording or one object's interactions. Return the files written."""
    chosen = _choose_format(output, format, has_object=object is not None)
    job = read_job(memory_path, recording, object, chosen.needs_boxes, progress or (lambda _: None))
    writers = _plan_files(chosen, job, output)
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


def _choose_format(output: Path, name: str | None, has_object: bool) -> ExportFormat:
    """Return the format of this name or suffix, or else that of the output's suffix."""
    word = (name or output.suffix).lower().removeprefix(".")
    if not word and has_object:
        word = "clips"
    format = FORMATS.get(word) or format_with_suffix(f".{word}")
    if format is None:
        cause = f"cannot export as {word!r}" if word else "the name has no suffix, so give --format"
        raise SettingError(f"{output}: {cause}; the formats are {', '.join(FORMATS)}")
    if format.needs_object and not has_object:
        raise SettingError(f"{format.name} are of one object; name it with --object")
    if format.object_refusal and has_object:
        raise SettingError(format.object_refusal)
    return format


def _plan_files(format: ExportFormat, job: ExportJob, output: Path) -> dict[Path, Write]:
    """Return each file to be saved, with the function that writes it."""
    recordings = job.timeline.recordings
    if not recordings and (format.one_recording or format.folder):
        raise OutputError(f"{job.memory_path}: the memory holds no recording")

    if format.folder:
        if _names_a_file(output):
            raise SettingError(f"{output}: the format {format.name} writes a folder, and this is the name of a file")
        return {output / name: write for name, write in format.folder(job).items()}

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


def _names_a_file(output: Path) -> bool:
    return not output.is_dir() and (output.exists() or format_with_suffix(output.suffix) is not None)
