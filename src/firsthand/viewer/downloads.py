"""The route that sends an export as a download."""

import shutil
from pathlib import Path
from tempfile import mkdtemp

from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response

from firsthand.base.errors import SettingError
from firsthand.base.progress import Progress
from firsthand.base.receipts import discard_receipt
from firsthand.exporters.registry import FORMATS
from firsthand.viewer.routing import route
from firsthand.viewer.session import Session


def download(session: Session, format: str, recording: int | None = None, object: int | None = None) -> Response:
    """Send an export, several files as one ZIP. It is made in a private folder, and replaces nothing."""
    if format not in FORMATS:
        raise SettingError(f"there is no format {format!r}")
    folder = Path(mkdtemp())
    try:
        file = _export_as_one_file(session, folder, format, recording, object)
    except BaseException:
        shutil.rmtree(folder)
        raise
    # With a guessed type, a browser may change the suffix: Windows calls a CSV file an Excel workbook.
    return FileResponse(
        file,
        filename=file.name,
        media_type="application/octet-stream",
        background=BackgroundTask(shutil.rmtree, folder),
    )


def _export_as_one_file(session: Session, folder: Path, format: str, recording: int | None, object: int | None) -> Path:
    """Export into `folder`, and return the file that was written or a ZIP of all of them."""
    memory = session.memory
    name = f"{memory.path.stem}-{recording}" if recording else memory.path.stem
    has_file_per_recording = FORMATS[format].one_recording and not recording and len(memory.recordings()) > 1
    suffix = "" if has_file_per_recording else FORMATS[format].suffix
    export_folder = folder / name
    export_folder.mkdir()
    output = export_folder / f"{name}{suffix}"

    with session.task("Exporting") as advance:

        def show_progress(progress: Progress) -> None:
            advance(progress.done_s, progress.total_s)

        written = memory.export(output, format, recording=recording, object=object, progress=show_progress)
    for path in written:
        discard_receipt(path)

    if written == [output]:
        return output
    contents = output if output.is_dir() else export_folder
    return Path(shutil.make_archive(str(export_folder), "zip", contents))


ROUTES = [route("/api/export", download, "POST")]
