"""Frames and sound as an MP4 that plays everywhere."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import chain, pairwise
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from av.video.frame import PictureType
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from firsthand.base.errors import OutputError
from firsthand.video.playback.sound import RATE_HZ

TICKS_A_SECOND = 90_000
QUICK = {"preset": "ultrafast", "crf": "25"}
CAREFUL = {"preset": "veryfast", "crf": "20", "bf": "0"}  # with B-frames, uneven frames give the file a wrong length
SIGNATURE = "written by firsthand"
# The numbers by which a stream names its colour matrix.
BT709 = 1
BT601 = 6


def encode_mp4(
    file: Path,
    frames: Iterator[tuple[float, av.VideoFrame]],
    sound: Iterator[np.ndarray] | None,
    size: tuple[int, int],
    duration_s: float,
    quick: bool,
    key_every: int | None = None,
) -> None:
    """Write frames and [2, samples] blocks of sound to `file`, as H.264 and AAC.

    `frames` has rising times from 0, and each is scaled to `size`, whose sides must be even.
    `key_every` is the most frames from one key frame to the next.

    A fault of the disk is left an OSError, for the caller knows which file the user asked for.
    """
    options = QUICK if quick else CAREFUL
    if key_every:
        options = options | {"g": str(key_every)}
    first_s, first_frame = next(frames)
    try:
        with av.open(str(file.absolute()), "w", "mp4", container_options={"movflags": "faststart"}) as container:
            container.metadata["comment"] = SIGNATURE
            video = _VideoTrack(container, size, first_frame, options)
            audio = _AudioTrack(container, sound, quick) if sound else None
            # The entry at the end only says how long the last frame lasts.
            timed_frames = chain([(first_s, first_frame)], frames, [(duration_s, first_frame)])
            for (time_s, frame), (next_s, _) in pairwise(timed_frames):
                video.add(frame, time_s, next_s)
                if audio:
                    audio.add_until(next_s)
            video.finish()
            if audio:
                audio.finish()
    except OSError:
        raise
    except av.FFmpegError as error:
        raise OutputError(f"the video cannot be encoded: {error.strerror}") from error


class _VideoTrack:
    """The H.264 stream of a file that is being written. Each frame has a duration of its own."""

    def __init__(
        self, container: OutputContainer, size: tuple[int, int], first: av.VideoFrame, options: dict[str, str]
    ) -> None:
        self._container = container
        self._stream = container.add_stream("h264", options=options)
        self._durations: dict[int | None, int] = {}
        codec = self._stream.codec_context
        codec.width, codec.height = size
        codec.pix_fmt = "yuv420p"
        codec.time_base = Fraction(1, TICKS_A_SECOND)
        codec.thread_type = "AUTO"
        # Keeping the source's matrix spares a conversion of every frame.
        codec.colorspace = BT709 if first.colorspace == BT709 else BT601
        codec.color_range = ColorRange.MPEG
        self._reformat = partial(
            VideoReformatter().reformat,
            width=size[0],
            height=size[1],
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709 if first.colorspace == BT709 else Colorspace.ITU601,
            dst_color_range=ColorRange.MPEG,
            interpolation="AREA",
            threads=1,
        )

    def add(self, frame: av.VideoFrame, start_s: float, end_s: float) -> None:
        frame = self._reformat(frame)
        frame.pts = round(start_s * TICKS_A_SECOND)
        frame.time_base = Fraction(1, TICKS_A_SECOND)
        frame.pict_type = PictureType.NONE  # or the encoder would copy the source's choice of key frames
        self._durations[frame.pts] = max(1, round((end_s - start_s) * TICKS_A_SECOND))
        self._mux(self._stream.encode(frame))

    def finish(self) -> None:
        self._mux(self._stream.encode())

    def _mux(self, packets: list[av.Packet]) -> None:
        for packet in packets:
            packet.duration = self._durations.pop(packet.pts)
            self._container.mux(packet)


class _AudioTrack:
    """The AAC stream of a file that is being written. It takes from `blocks` as the video advances."""

    def __init__(self, container: OutputContainer, blocks: Iterator[np.ndarray], quick: bool) -> None:
        self._container = container
        self._blocks = blocks
        self._samples = 0
        self._stream = container.add_stream("aac", RATE_HZ, {"aac_coder": "fast"} if quick else {}, layout="stereo")

    def add_until(self, time_s: float) -> None:
        while self._samples < time_s * RATE_HZ:
            samples = next(self._blocks, None)
            if samples is None:
                return
            block = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", "stereo")
            block.sample_rate = RATE_HZ
            block.pts = self._samples
            block.time_base = Fraction(1, RATE_HZ)
            self._samples += block.samples
            self._container.mux(self._stream.encode(block))

    def finish(self) -> None:
        self._container.mux(self._stream.encode())
