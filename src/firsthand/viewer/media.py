"""The routes for pictures and video. Each is asked for by id: no request names a file."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from starlette.responses import FileResponse, Response

from firsthand.base.errors import InputError, SettingError
from firsthand.base.records import Recording
from firsthand.query.names import find_recording
from firsthand.query.pictures import identity_picture, scene_picture, span_picture
from firsthand.store.kinds import OBJECTS, PLACES
from firsthand.store.live import read_live_frame
from firsthand.store.reader import reading
from firsthand.viewer.routing import route
from firsthand.viewer.session import Session

if TYPE_CHECKING:
    from firsthand.video.playback.recording import SeekableRecording

LONGEST_PIECE_S = 30.0
PIECE_LONGEST_SIDE = 960  # pixels
PICTURE_READERS = {
    "object": (identity_picture, OBJECTS),
    "interaction": (span_picture, OBJECTS),
    "place": (identity_picture, PLACES),
    "visit": (span_picture, PLACES),
}


def picture(session: Session, kind: str, id: int) -> Response:
    """Send the thumbnail of an object, an interaction, a place or a visit."""
    if kind not in PICTURE_READERS:
        return _jpeg_response(None)
    read_picture, stored_kind = PICTURE_READERS[kind]
    with reading(session.memory.path) as reader:
        return _jpeg_response(read_picture(reader, stored_kind, id))


def scene(session: Session, recording: int, time_s: float) -> Response:
    """Send the stored thumbnail of the whole frame for a time."""
    with reading(session.memory.path) as reader:
        return _jpeg_response(scene_picture(reader, recording, time_s))


def live_frame(session: Session, time_s: float) -> Response:
    """Send the latest frame of the live recording. `time_s` only gives each frame an address of its own."""
    with reading(session.memory.path) as reader:
        return _jpeg_response(read_live_frame(reader))


def playback(session: Session, recording: int, part: int) -> dict[str, object]:
    """Return whether a browser can play one file of a recording `as_it_is`, or else why the file is `missing`."""
    try:
        video = _open_video(_find_recording(session, recording, part))
        return {"as_it_is": video.browser_type(part) is not None}
    except InputError as error:
        return {"missing": str(error)}


def original_video(session: Session, recording: int, part: int) -> Response:
    """Send one file of a recording as it is."""
    chosen = _find_recording(session, recording, part)
    media_type = _open_video(chosen).browser_type(part)  # this also checks that it is the file that was indexed
    if not media_type:
        raise SettingError("a browser cannot play this file as it is")
    return FileResponse(chosen.parts[part].path, media_type=media_type)


def converted_piece(session: Session, recording: int, start_s: float, end_s: float) -> Response:
    """Send a few seconds of a recording, converted to what any browser plays."""
    if end_s - start_s > LONGEST_PIECE_S:
        raise SettingError(f"a piece of video can last at most {LONGEST_PIECE_S:g} s")
    video = _open_video(_find_recording(session, recording))
    with TemporaryDirectory() as folder:
        file = Path(folder, "piece.mp4")
        video.write_mp4(file, start_s, end_s, longest_side=PIECE_LONGEST_SIDE, quick=True)
        return Response(file.read_bytes(), media_type="video/mp4")


def _find_recording(session: Session, id: int, part: int = 0) -> Recording:
    """Return the recording, or raise SettingError if it does not exist or has no such part."""
    recording = find_recording(session.memory.recordings(), id)
    if part >= len(recording.parts):
        raise SettingError(f"recording {id} has no part {part}")
    return recording


def _open_video(recording: Recording) -> "SeekableRecording":
    from firsthand.query.footage import footage

    return footage(recording)


def _jpeg_response(jpeg: bytes | None) -> Response:
    return Response(jpeg, 200 if jpeg else 404, media_type="image/jpeg")


ROUTES = [
    route("/pictures/{kind}/{id}", picture),
    route("/api/live", live_frame),
    route("/api/recordings/{recording}/scene", scene),
    route("/api/recordings/{recording}/parts/{part}", playback),
    route("/video/{recording}/parts/{part}", original_video),
    route("/video/{recording}/piece", converted_piece),
]
