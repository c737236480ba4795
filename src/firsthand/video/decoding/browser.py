"""Which files a browser plays as they are."""

from pathlib import Path

import av
from av.container import InputContainer

# The codecs of picture and sound for each type.
PLAYED = {
    "video/mp4": ({"h264", "vp9", "av1"}, {"aac", "mp3", "opus", "flac"}),
    "video/webm": ({"vp8", "vp9", "av1"}, {"opus", "vorbis"}),
}
CLOCK_TOLERANCE_S = 0.025


def browser_type(
    path: Path, container: InputContainer, stream: av.VideoStream, first_s: float | None, rotation: int
) -> str | None:
    """Return the MIME type, if a player would show the same picture at the same time as the memory does."""
    with path.open("rb") as file:
        head = file.read(64)
    if head[4:8] == b"ftyp" and rotation % 90 == 0:
        mime_type = "video/mp4"
    elif "webm" in container.format.name and b"webm" in head and container.duration and not rotation:
        mime_type = "video/webm"
    else:
        return None
    video_codecs, audio_codecs = PLAYED[mime_type]
    codec = stream.codec_context
    plays_picture = codec.codec.canonical_name in video_codecs and codec.pix_fmt in ("yuv420p", "yuvj420p")
    plays_sound = all(
        audio.codec_context and audio.codec_context.codec.canonical_name in audio_codecs
        for audio in container.streams.audio[:1]
    )
    starts_at_zero = first_s is not None and abs(first_s) <= CLOCK_TOLERANCE_S
    return mime_type if plays_picture and plays_sound and starts_at_zero else None
