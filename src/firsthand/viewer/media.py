"""Pictures, video and exports. Each is asked for by id: no request names a file."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import TYPE_CHECKING

from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response

from firsthand.base.errors import InputError, SettingError
from firsthand.base.receipts import discard_receipt
from firsthand.base.records import Recording
from firsthand.exporters.registry import FORMATS
from firsthand.query.names import find_recording
from firsthand.query.pictures import identity_picture, scene_picture, span_picture
from firsthand.store.kinds import KINDS
from firsthand.store.reader import reading
from firsthand.viewer.calls import route
from firsthand.viewer.session import Session

if TYPE_CHECKING:
    from firsthand.video.playback.recording import SeekableRecording

LONGEST_PIECE_S = 30.0
PIECE_SIDE = 960
PICTURES = {
    name: (read, kind)
    for kind in KINDS.values()
    for name, read in ((kind.identity, identity_picture), (kind.span, span_picture))
}


def picture(session: Session, kind: str, id: int) -> Response:
    if kind not in PICTURES:
        return _jpeg(None)
    with reading(session.memory.path) as reader:
        read, which = PICTURES[kind]
        return _jpeg(read(reader, which, id))


def scene(session: Session, recording: int, time_s: float) -> Response:
    with reading(session.memory.path) as reader:
        return _jpeg(scene_picture(reader, recording, time_s))


def live_frame(session: Session, time_s: float) -> Response:
    """`time_s` only makes the address new."""
    with reading(session.memory.path) as reader:
        return _jpeg(next((jpeg for (jpeg,) in reader.execute("SELECT jpeg FROM live")), None))


def how_to_play(session: Session, recording: int, part: int) -> dict[str, object]:
    try:
        return {"as_it_is": _reel(session, recording, part)[1].browser_type(part) is not None}
    except InputError as error:
        return {"missing": str(error)}


def video(session: Session, recording: int, part: int) -> Response:
    chosen, reel = _reel(session, recording, part)
    if not (mime_type := reel.browser_type(part)):  # this also checks that it is the file that was indexed
        raise SettingError("a browser cannot play this file as it is")
    return FileResponse(chosen.parts[part].path, media_type=mime_type)


def piece(session: Session, recording: int, start_s: float, end_s: float) -> Response:
    """A few seconds, converted to what any browser plays."""
    if end_s - start_s > LONGEST_PIECE_S:
        raise SettingError(f"a piece of video can last at most {LONGEST_PIECE_S:g} s")
    with TemporaryDirectory() as folder:
        file = Path(folder, "piece.mp4")
        _reel(session, recording)[1].write_mp4(file, start_s, end_s, longest_side=PIECE_SIDE, quick=True)
        return Response(file.read_bytes(), media_type="video/mp4")


def export(session: Session, format: str, recording: int | None = None, object: int | None = None) -> Response:
    """Send an export as a download, several files as one ZIP. It is made in a private folder, and replaces nothing."""
    if format not in FORMATS:
        raise SettingError(f"there is no format {format!r}")
    folder, name = Path(mkdtemp()), session.memory.path.stem + (f"-{recording}" if recording else "")
    try:
        (inner := folder / name).mkdir()
        with session.task("Exporting") as advance:
            needs_folder = FORMATS[format].one_recording and not recording and session.memory.recordings()[1:]
            file = inner / f"{name}{'' if needs_folder else FORMATS[format].suffix}"
            written = session.memory.export(
                file, format, recording=recording, object=object, progress=lambda now: advance(now.done_s, now.total_s)
            )
        for path in written:
            discard_receipt(path)
        if written != [file]:
            file = Path(shutil.make_archive(str(inner), "zip", file if file.is_dir() else inner))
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


def _reel(session: Session, recording: int, part: int = 0) -> "tuple[Recording, SeekableRecording]":
    from firsthand.query.footage import footage

    chosen = find_recording(session.memory.recordings(), recording)
    if part >= len(chosen.parts):
        raise SettingError(f"recording {recording} has no part {part}")
    return chosen, footage(chosen)


def _jpeg(content: bytes | None) -> Response:
    return Response(content, 200 if content else 404, media_type="image/jpeg")


ROUTES = [
    route("/pictures/{kind}/{id}", picture),
    route("/api/live", live_frame),
    route("/api/recordings/{recording}/scene", scene),
    route("/api/recordings/{recording}/parts/{part}", how_to_play),
    route("/video/{recording}/parts/{part}", video),
    route("/video/{recording}/piece", piece),
    route("/api/export", export, "POST"),
]
