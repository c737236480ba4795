"""A video file or a frame folder, read from any moment, on the clock that indexing uses."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path

import av
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from PIL import Image

from firsthand.base.errors import InputError
from firsthand.video.decoding.browser import browser_type
from firsthand.video.decoding.clock import Clock
from firsthand.video.decoding.file import DURATION_TOLERANCE_S, VideoFile
from firsthand.video.decoding.frame_folder import FrameFolder
from firsthand.video.frame import TIME_TOLERANCE_S, Frame, Sampler
from firsthand.video.images import read_image

DecodedFrame = av.VideoFrame | Image.Image
TimedFrame = tuple[float, DecodedFrame]
PacketFilter = Callable[[Iterable[av.Packet]], Iterable[av.Packet]]
# The most frames by which H.264 and HEVC store a frame ahead of its showing.
REORDERED_FRAMES = 16
SOUND_LEAD_S = 0.5


class SeekableFile(VideoFile):
    """A video file that can be read from any moment. `found_s` is the length that indexing found."""

    def __init__(self, path: Path, fps: float | None, found_s: float, *, plain: bool = False) -> None:
        super().__init__(path, fps, plain=plain)
        with self._open() as (container, stream):
            jumps = self._may_jump and abs(self.duration_s - found_s) > DURATION_TOLERANCE_S
            self._can_seek = self._first_s is not None and not jumps
            self.has_sound = _sound_of(container) is not None
            mime_type = browser_type(path, container, stream, self._first_s, self._rotation)
            # Not every browser applies a display matrix that mirrors.
            self.browser_type = None if self._mirrors else mime_type

    def measured_s(self) -> float | None:
        """Return the length that decoding it all would find, or None where seeking might find another."""
        if not self._can_seek or self._may_jump or not self.duration_s:
            return None
        near_end_s = max(self.duration_s - 2 * DURATION_TOLERANCE_S, 0)
        last_frames = deque(self.shown_from(near_end_s), maxlen=1)
        if not last_frames or self.fault:
            return None
        time_s, frame = last_frames[0]
        assert isinstance(frame, av.VideoFrame)
        stated_step_s = float((frame.duration or 0) * (frame.time_base or 0))
        end_s = time_s + (stated_step_s or self.step_s)
        return end_s if self.duration_s - end_s <= DURATION_TOLERANCE_S else None

    def frames(self, sampler: Sampler, offset_s: float) -> Iterator[Frame]:
        """Yield the frames that `sampler` takes, after seeking to its start."""
        reformatter = VideoReformatter()
        start_s = max(sampler.start_s - offset_s - 3 * TIME_TOLERANCE_S, 0)
        thin = partial(self._thin, sampler=sampler, offset_s=offset_s)
        for time_s, frame in self.shown_from(start_s, thin):
            if sampler.takes(offset_s + time_s):
                yield Frame(offset_s + time_s, self.picture(frame, reformatter))

    def frame_times(self) -> list[float]:
        """Return the time of every frame, in order. Nothing is decoded."""
        with self._open() as (container, stream):
            timed = self._timed_packets(container, stream)
            shown_s = [time_s for time_s, packet in timed if time_s > -TIME_TOLERANCE_S and not packet.is_discard]
        return sorted(max(time_s, 0.0) for time_s in shown_s)

    def shown_from(self, start_s: float, thin: PacketFilter = iter) -> Generator[TimedFrame]:
        """Yield the frame that is shown at `start_s`, and all after it that `thin` does not skip."""
        with self._open() as (container, stream):
            stream.codec_context.thread_type = "AUTO"
            latest_s = start_s + TIME_TOLERANCE_S
            if self._can_seek:
                frames = self._read_by_seeking(container, stream, latest_s, thin)
            else:
                frames = self._read_by_scanning(container, stream, latest_s)
            current: list[TimedFrame] = []
            for time_s, frame in frames:
                if time_s > latest_s:
                    current.append((time_s, frame))
                    break
                current = [(time_s, frame)]
            yield from chain(current, frames)

    def sound_from(self, start_s: float) -> Generator[tuple[float, av.AudioFrame]]:
        """Yield blocks of sound with their times. They start a little early, since a decoder's first is not true."""
        with self._open() as (container, _):
            stream = _sound_of(container)
            if stream is None:
                return
            if self._can_seek and start_s > SOUND_LEAD_S:
                with suppress(av.FFmpegError):
                    container.seek(int(((self._first_s or 0) + start_s - SOUND_LEAD_S) * av.time_base))
            clock = Clock(self._first_s, 0.0)
            for block in self._decode(container.demux(stream)):
                time_s = clock.time_of(block)
                if time_s > start_s - SOUND_LEAD_S - block.samples / block.sample_rate:
                    yield time_s, block

    def _read_by_seeking(
        self, container: InputContainer, stream: av.VideoStream, start_s: float, thin: PacketFilter
    ) -> Iterator[TimedFrame]:
        """Yield the frames from a key frame at or before `start_s`.

        A seek may land late: past the last key frame, or on one that is shown after the frames that follow it.
        It is then tried again from further back.
        """
        lead_s = 0.0
        while lead_s < start_s - self.step_s and stream.time_base:
            stamp = int(((self._first_s or 0) + start_s - lead_s) / float(stream.time_base))
            with suppress(av.FFmpegError):
                container.seek(stamp, stream=stream)
                frames = self._timed_frames(self._skip_early_frames(container, stream, start_s, thin))
                first = next(frames, None)
                if first:
                    time_s, frame = first
                    if time_s <= start_s and frame.key_frame and frame.pts is not None:
                        yield from chain([first], frames)
                        return
            lead_s = 2 * lead_s + 1
        with self._open() as (container, stream):  # not every container can seek to its very start
            stream.codec_context.thread_type = "AUTO"
            yield from self._timed_frames(self._skip_early_frames(container, stream, start_s, thin))

    def _skip_early_frames(
        self, container: InputContainer, stream: av.VideoStream, start_s: float, thin: PacketFilter
    ) -> Iterator[av.Packet]:
        """Yield the packets. Frames that are over by `start_s` are decoded only if others refer to them."""
        clock = self._clock()
        packets = container.demux(stream)
        ahead: list[tuple[float, av.Packet]] = []
        for packet in packets:
            ahead.append((clock.time_of(packet), packet))
            if ahead[-1][0] > start_s or packet.pts is None:
                break
            if len(ahead) > REORDERED_FRAMES:
                time_s, early = ahead.pop(0)
                is_over = any(time_s < later_s for later_s, _ in ahead)
                stream.codec_context.skip_frame = "NONREF" if is_over else "DEFAULT"
                yield early
        stream.codec_context.skip_frame = "DEFAULT"
        yield from (packet for _, packet in ahead)
        yield from thin(packets)

    def _read_by_scanning(
        self, container: InputContainer, stream: av.VideoStream, start_s: float
    ) -> Iterator[TimedFrame]:
        """Yield the frames from a key frame before `start_s`, which is found by counting packets from the start."""
        timed = self._timed_packets(container, stream)
        kept: list[tuple[float, av.Packet]] = []  # since the last key frame
        late_s = 0 if self._has_times else REORDERED_FRAMES * self.step_s
        for time_s, packet in timed:
            if packet.is_keyframe and time_s + late_s <= start_s:
                kept.clear()
            kept.append((time_s, packet))
            if time_s > start_s:
                break
        times_s: list[float] = []

        def numbered() -> Iterator[av.Packet]:
            for time_s, packet in chain(kept, timed):
                packet.pts = packet.dts = len(times_s)
                times_s.append(time_s)
                yield packet
            end: av.Packet = av.Packet()
            end.stream = stream
            yield end

        frames = self._decode(numbered())
        if self._has_times:
            yield from ((times_s[frame.pts], frame) for frame in frames)
            return
        # Packets just after a key frame may be shown before it, and then are not decoded. They still count.
        head = list(islice(frames, REORDERED_FRAMES + 2))
        skipped = 0
        if kept and kept[0][0]:
            skipped = min((frame.pts for frame in head[1:]), default=1) - 1
        for number, frame in enumerate(chain(head, frames), skipped):
            yield times_s[0] + number * self.step_s, frame

    def _timed_frames(self, packets: Iterator[av.Packet]) -> Iterator[tuple[float, av.VideoFrame]]:
        clock = self._clock()
        return ((clock.time_of(frame), frame) for frame in self._decode(packets))

    def _timed_packets(self, container: InputContainer, stream: av.VideoStream) -> Iterator[tuple[float, av.Packet]]:
        clock = Clock(None, self.step_s) if self._by_dts else self._clock()
        with suppress(av.FFmpegError):  # as far as indexing could read
            yield from ((clock.time_of(packet), packet) for packet in container.demux(stream) if packet.size)


class SeekableFolder(FrameFolder):
    """A folder of frames that can be read from any moment, as a SeekableFile can."""

    has_sound = False
    is_flipped = False
    browser_type: str | None = None

    def frame_times(self) -> list[float]:
        return self._times_s

    def shown_from(self, start_s: float) -> Generator[TimedFrame]:
        first = max(bisect_right(self._times_s, start_s + TIME_TOLERANCE_S) - 1, 0)
        while first and not self._read(self._files[first]):
            first -= 1
        for time_s, file in zip(self._times_s[first:], self._files[first:], strict=True):
            with suppress(InputError):  # indexing left it out too
                yield time_s, read_image(file, full_size=True)

    def sound_from(self, start_s: float) -> Generator[tuple[float, av.AudioFrame]]:
        yield from ()


def _sound_of(container: InputContainer) -> av.AudioStream | None:
    """Return the first audio stream that can be decoded."""
    for stream in container.streams.audio:
        if stream.codec_context and stream.codec_context.sample_rate:
            return stream
    return None
