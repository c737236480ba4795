"""The call that writes a memory in any format."""

from collections.abc import Callable
from pathlib import Path

from firsthand.base.errors import OutputError, SettingError
from firsthand.base.outputs import Write, save_files
from firsthand.base.progress import Progress
from firsthand.exporters.destinations import companion_path
from firsthand.exporters.job import Job, as_text, read_job
from firsthand.exporters.registry import FORMATS, Format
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
    return next((one for one in FORMATS.values() if one.suffix and one.suffix == suffix.lower()), None)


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
