"""A video file, decoded as a stream by PyAV."""

import hashlib
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import VideoReformatter
from PIL import Image

from firsthand.base.errors import InputError
from firsthand.video.decoding.clock import Clock
from firsthand.video.decoding.hdr import HDR, to_sdr
from firsthand.video.decoding.thinning import can_thin, thin_packets
from firsthand.video.fingerprints import reading_suffix
from firsthand.video.frame import MOST_PIXELS, Frame, Sampler, fitted

# A header's duration is often off by a frame or two; more than this is missing video.
DURATION_TOLERANCE_S = 0.5
UNSET_CLOCK_YEAR = 1980
FINGERPRINT_BLOCKS = 16
FINGERPRINT_BLOCK_BYTES = 1 << 16
# FFmpeg also opens these as "video": text drawn as pictures, and lists that point at other files.
NOT_VIDEO_FORMATS = {"adf", "bin", "concat", "dash", "hls", "idf", "tty", "xbin"}
# Cameras write tags that are not UTF-8. PyAV 18 must be told to bear them, and 19 has no such argument.
LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}


class VideoFile:
    """One file, read from its start. With `plain`, a display matrix turns the picture but does not mirror it."""

    def __init__(self, path: Path, fps: float | None, *, plain: bool = False) -> None:
        self.path = path
        self.fault: str | None = None
        self._fps = fps
        if not path.stat().st_size:
            raise InputError(f"{path}: the file is empty")
        with self._open() as (container, stream):
            self.duration_s = _declared_duration_s(container, stream)
            self._has_times = av.format.Flags.no_timestamps not in av.format.Flags(container.format.flags)
            self._may_jump = av.format.Flags.ts_discont in av.format.Flags(container.format.flags)
            # AVI stamps frames in the order stored, which for these codecs is not the order shown.
            self._by_dts = container.format.name == "avi" and stream.codec_context.name in ("h264", "hevc")
            width = stream.codec_context.width
            height = stream.codec_context.height
            if width * height > MOST_PIXELS:
                raise InputError(f"{path}: its {width}x{height} pictures are over the limit of 8192x8192")
            first = next(self._decode(container.demux(stream)), None)
            if first is None:
                raise InputError(f"{path}: no frame of it can be decoded")
            self._aspect = float(stream.sample_aspect_ratio or 1)
            width = round(first.width * self._aspect)
            height = first.height
            self.size = (height, width) if first.rotation % 180 == 90 else (width, height)
            self.started_at = _started_at(container.metadata, self.duration_s)
            self._first_s = first.time if self._has_times and first.pts is not None else None
            self._rotation = first.rotation
            self._can_thin = can_thin(stream, first) and not self._by_dts
            self._mirrors = is_flipped(first)
            self.is_flipped = self._mirrors and not plain
            self.step_s = 1 / float(stream.guessed_rate or 25) if self._has_times else 1 / (fps or 1)
        if not self._has_times and fps is None:
            raise InputError(f"{path}: the stream has no timestamps; give its frame rate with --fps")

    def fingerprint(self) -> bytes:
        """Return a digest of the file's size and of blocks spread over it."""
        size = self.path.stat().st_size
        digest = hashlib.sha256(str(size).encode())
        with self.path.open("rb") as file:
            for block in range(FINGERPRINT_BLOCKS):
                file.seek(max(0, size - FINGERPRINT_BLOCK_BYTES) * block // (FINGERPRINT_BLOCKS - 1))
                digest.update(file.read(FINGERPRINT_BLOCK_BYTES))
        return digest.digest() + (reading_suffix(b"flipped") if self.is_flipped else b"")

    def frames(self, sampler: Sampler, offset_s: float) -> Iterator[Frame]:
        """Yield the frames that `sampler` takes. Afterwards `duration_s` is the length that was found."""
        clock = self._clock()
        reformatter = VideoReformatter()  # one for the file, so that its scaler is set up once
        with self._open() as (container, stream):
            stream.codec_context.thread_type = "AUTO"
            for frame in self._decode(self._thin(container.demux(stream), sampler, offset_s)):
                time_s = offset_s + clock.time_of(frame)
                if sampler.takes(time_s):
                    yield Frame(time_s, self.picture(frame, reformatter))
        found_s = clock.end_s
        if self._has_times and self.duration_s - found_s > DURATION_TOLERANCE_S:
            missing = f"{self.duration_s - found_s:.1f} s of {self.duration_s:.1f} s"
            self.fault = f"{self.path}: the file is cut short; the last {missing} are missing"
        self.duration_s = found_s

    def _thin(self, packets: Iterable[av.Packet], sampler: Sampler, offset_s: float) -> Iterable[av.Packet]:
        if not self._can_thin or self._first_s is None:
            return packets
        return thin_packets(packets, self._first_s, lambda time_s: sampler.slot_of(offset_s + time_s))

    def picture(self, frame: Any, reformatter: VideoReformatter) -> Image.Image:
        """Return one of the file's frames as a Frame holds it."""
        return upright_picture(frame, fitted(frame.width * self._aspect, frame.height), reformatter, self.is_flipped)

    def _clock(self) -> Clock:
        return Clock(self._first_s, self.step_s, self._has_times)

    def _decode(self, packets: Iterable[av.Packet]) -> Iterator[Any]:
        """Yield the packets' frames. Damage is noted in `fault`, and raises nothing."""
        damaged = f"{self.path}: the file is damaged; some frames were left out"
        try:
            for packet in packets:
                # Half a frame ends a cut file. Its error would take along the frames in the decoder's other threads.
                if packet.is_corrupt and not self._may_jump:
                    self.fault = damaged
                    continue
                try:
                    for frame in packet.decode():
                        if self._by_dts and isinstance(frame, av.VideoFrame):
                            frame.pts = frame.dts
                        yield frame
                except av.InvalidDataError:
                    self.fault = damaged
        except av.FFmpegError as error:
            self.fault = f"{self.path}: reading stopped early: {error.strerror}"

    @contextmanager
    def _open(self) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        """Open the file and its first video stream, or raise InputError with the reason."""
        try:
            container = _open_container(self.path)
        except (FileNotFoundError, PermissionError) as error:
            raise InputError(f"{self.path}: {error.strerror}") from error
        except av.FFmpegError as error:
            raise InputError(f"{self.path}: {self._why_unreadable()}") from error
        with container:
            name = container.format.name
            if name == "image2" or name.endswith("_pipe"):
                raise InputError(f"{self.path}: an image, not a video; try `firsthand detect`")
            covers = av.stream.Disposition.attached_pic
            streams = [stream for stream in container.streams.video if not stream.disposition & covers]
            if name in NOT_VIDEO_FORMATS or not streams:
                raise InputError(f"{self.path}: the file holds no video")
            if streams[0].codec_context is None:
                raise InputError(f"{self.path}: its video codec is not supported")
            yield container, streams[0]

    def _why_unreadable(self) -> str:
        with self.path.open("rb") as file:
            is_mp4 = file.read(8)[4:] == b"ftyp"
        return "the recording was not finalised, so it has no index" if is_mp4 else "not a video file"


def comment_of(path: Path) -> str | None:
    """Return the comment in a video's header, or None if it has none or cannot be read."""
    try:
        with _open_container(path) as container:
            return container.metadata.get("comment")
    except (OSError, av.FFmpegError):
        return None


def _open_container(path: Path) -> InputContainer:
    # With an absolute path and this one protocol, no name or playlist can open a connection.
    return av.open(str(path.absolute()), container_options={"protocol_whitelist": "file"}, **LENIENT_TAGS)


def _declared_duration_s(container: InputContainer, stream: av.VideoStream) -> float:
    """Return the length that the header states for the video stream, or 0 if it states none."""
    if container.format.name == "avi" and stream.frames and stream.time_base:
        return float(stream.frames * stream.time_base)  # FFmpeg scales the duration down to the file's size
    if stream.duration and stream.time_base and container.format.name != "asf":  # there it is the file's
        return float(stream.duration * stream.time_base)
    # Matroska gives the end of each stream in a tag. The container's own length may be the sound's.
    start_s = float((stream.start_time or 0) * (stream.time_base or 0))
    match stream.metadata.get("DURATION", "").split(":"):
        case [hours, minutes, seconds] if (hours + minutes + seconds.replace(".", "", 1)).isdecimal():
            return int(hours) * 3600 + int(minutes) * 60 + float(seconds) - start_s
    return (container.duration or 0) / av.time_base - start_s if len(container.streams) == 1 else 0.0


def _started_at(tags: dict[str, str], duration_s: float) -> datetime | None:
    """Return when the recording began by the camera's clock, if the tags say and the clock was set."""
    try:
        stated = datetime.fromisoformat(tags.get("com.apple.quicktime.creationdate") or tags.get("creation_time", ""))
    except ValueError:
        return None
    if stated.year <= UNSET_CLOCK_YEAR:
        return None
    return stated - timedelta(seconds=duration_s) if "com.android.version" in tags else stated  # it stamps the end


def is_flipped(frame: av.VideoFrame) -> bool:
    """Return whether the frame's display matrix mirrors it.

    Such a matrix is a flip from top to bottom, followed by the turn that `frame.rotation` gives.
    """
    # `frame.side_data` would make a reference cycle, which keeps the picture until the garbage collector runs.
    matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    if matrix is None:
        return False
    x_to_x, x_to_y, _, y_to_x, y_to_y = struct.unpack_from("5i", bytes(matrix))
    return x_to_x * y_to_y < x_to_y * y_to_x


def upright_picture(
    frame: av.VideoFrame, stored_size: tuple[int, int], reformatter: VideoReformatter, flipped: bool | None = None
) -> Image.Image:
    """Return the frame scaled to `stored_size`, and then mirrored and turned as a player shows it.

    `flipped` is read from the frame unless it is given.
    """
    is_hdr = frame.color_trc in HDR
    scaled = reformatter.reformat(
        frame, *stored_size, "rgb48le" if is_hdr else "rgb24", interpolation="AREA", threads=1
    )
    pixels = scaled.to_ndarray()
    if is_hdr:
        pixels = to_sdr(pixels, frame.color_trc)
    picture = Image.fromarray(pixels)
    if flipped is None:
        flipped = is_flipped(frame)
    if flipped:
        picture = picture.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    return picture.rotate(frame.rotation, expand=True) if frame.rotation else picture
