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
from firsthand.video.frame import TIME_TOLERANCE_S, Frame, Sampler
from firsthand.video.images import FrameFolder, read_image

Decoded = av.VideoFrame | Image.Image
Shown = tuple[float, Decoded]
Thinner = Callable[[Iterable[av.Packet]], Iterable[av.Packet]]
# The most frames by which H.264 and HEVC store a frame ahead of its showing.
REORDERED_FRAMES = 16
SOUND_LEAD_S = 0.5


class SeekableFile(VideoFile):
    """`found_s` is the length that indexing found."""

    def __init__(self, path: Path, fps: float | None, found_s: float, *, plain: bool = False) -> None:
        super().__init__(path, fps, plain=plain)
        with self._opened() as (container, stream):
            jumps = self._may_jump and abs(self.duration_s - found_s) > DURATION_TOLERANCE_S
            self._can_seek = self._first_s is not None and not jumps
            self.has_sound = _sound_of(container) is not None
            mime_type = browser_type(path, container, stream, self._first_s, self._rotation)
            # Not every browser applies a display matrix that mirrors.
            self.browser_type = None if self._mirrors else mime_type

    def measured_s(self) -> float | None:
        """The length that decoding it all would find. None where seeking cannot be trusted to find the same."""
        if not self._can_seek or self._may_jump or not self.duration_s:
            return None
        for time_s, frame in deque(self.shown_from(max(self.duration_s - 2 * DURATION_TOLERANCE_S, 0)), 1):
            assert isinstance(frame, av.VideoFrame)
            end_s = time_s + (float((frame.duration or 0) * (frame.time_base or 0)) or self.step_s)
            if self.duration_s - end_s <= DURATION_TOLERANCE_S and not self.fault:
                return end_s
        return None

    def frames(self, sampler: Sampler, offset_s: float) -> Iterator[Frame]:
        reformatter, start_s = VideoReformatter(), max(sampler.start_s - offset_s - 3 * TIME_TOLERANCE_S, 0)
        for time_s, frame in self.shown_from(start_s, partial(self._thinned, sampler=sampler, offset_s=offset_s)):
            if sampler.takes(offset_s + time_s):
                yield Frame(offset_s + time_s, self.picture(frame, reformatter))

    def frame_times(self) -> list[float]:
        """Of every frame, in order. Nothing is decoded."""
        with self._opened() as (container, stream):
            timed = self._timed_packets(container, stream)
            return sorted(
                max(time_s, 0.0) for time_s, one in timed if time_s > -TIME_TOLERANCE_S and not one.is_discard
            )

    def shown_from(self, start_s: float, thin: Thinner = iter) -> Generator[Shown]:
        """The frame that is shown at `start_s`, and all after it that `thin` does not spare."""
        with self._opened() as (container, stream):
            stream.codec_context.thread_type = "AUTO"
            read = partial(self._sought, thin=thin) if self._can_seek else self._scanned
            frames = read(container, stream, start_s + TIME_TOLERANCE_S)
            current: list[Shown] = []
            for one in frames:
                if one[0] > start_s + TIME_TOLERANCE_S:
                    current.append(one)
                    break
                current = [one]
            yield from chain(current, frames)

    def sound_from(self, start_s: float) -> Generator[tuple[float, av.AudioFrame]]:
        """It starts a little early, since a decoder's first block is not true."""
        with self._opened() as (container, _):
            if (stream := _sound_of(container)) is None:
                return
            if self._can_seek and start_s > SOUND_LEAD_S:
                with suppress(av.FFmpegError):
                    container.seek(int(((self._first_s or 0) + start_s - SOUND_LEAD_S) * av.time_base))
            clock = Clock(self._first_s, 0.0)
            for block in self._decoded(container.demux(stream)):
                if (time_s := clock.time_of(block)) > start_s - SOUND_LEAD_S - block.samples / block.sample_rate:
                    yield time_s, block

    def _sought(
        self, container: InputContainer, stream: av.VideoStream, start_s: float, thin: Thinner
    ) -> Iterator[Shown]:
        """A seek may land late: past the last key frame, or on one that is shown after the frames that follow it."""
        lead_s = 0.0
        while lead_s < start_s - self.step_s and stream.time_base:
            stamp = int(((self._first_s or 0) + start_s - lead_s) / float(stream.time_base))
            with suppress(av.FFmpegError):
                container.seek(stamp, stream=stream)
                frames = self._timed_frames(self._hurried(container, stream, start_s, thin))
                first = next(frames, None)
                if first and first[0] <= start_s and first[1].key_frame and first[1].pts is not None:
                    yield from chain([first], frames)
                    return
            lead_s = 2 * lead_s + 1
        with self._opened() as (container, stream):  # not every container can seek to its very start
            stream.codec_context.thread_type = "AUTO"
            yield from self._timed_frames(self._hurried(container, stream, start_s, thin))

    def _hurried(
        self, container: InputContainer, stream: av.VideoStream, start_s: float, thin: Thinner
    ) -> Iterator[av.Packet]:
        """Frames that are over by `start_s` are decoded only if others refer to them."""
        clock, packets = self._clock(), container.demux(stream)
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

    def _scanned(self, container: InputContainer, stream: av.VideoStream, start_s: float) -> Iterator[Shown]:
        """Without timestamps to seek by, packets are counted from the start, and decoded from a key frame."""
        timed, kept = self._timed_packets(container, stream), list[tuple[float, av.Packet]]()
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

        frames = self._decoded(numbered())
        if self._has_times:
            yield from ((times_s[frame.pts], frame) for frame in frames)
            return
        # Packets just after a key frame may be shown before it, and then are not decoded. They still count.
        head = list(islice(frames, REORDERED_FRAMES + 2))
        skipped = min((frame.pts for frame in head[1:]), default=1) - 1 if kept and kept[0][0] else 0
        for number, frame in enumerate(chain(head, frames), skipped):
            yield times_s[0] + number * self.step_s, frame

    def _timed_frames(self, packets: Iterator[av.Packet]) -> Iterator[tuple[float, av.VideoFrame]]:
        clock = self._clock()
        return ((clock.time_of(frame), frame) for frame in self._decoded(packets))

    def _timed_packets(self, container: InputContainer, stream: av.VideoStream) -> Iterator[tuple[float, av.Packet]]:
        clock = Clock(None, self.step_s) if self._by_dts else self._clock()
        with suppress(av.FFmpegError):  # as far as indexing could read
            yield from ((clock.time_of(packet), packet) for packet in container.demux(stream) if packet.size)


class SeekableFolder(FrameFolder):
    has_sound = False
    is_flipped = False
    browser_type: str | None = None

    def frame_times(self) -> list[float]:
        return self._times_s

    def shown_from(self, start_s: float) -> Generator[Shown]:
        first = max(bisect_right(self._times_s, start_s + TIME_TOLERANCE_S) - 1, 0)
        while first and not self._read(self._files[first]):
            first -= 1
        for time_s, file in zip(self._times_s[first:], self._files[first:], strict=True):
            with suppress(InputError):  # indexing left it out too
                yield time_s, read_image(file, full_size=True)

    def sound_from(self, start_s: float) -> Generator[tuple[float, av.AudioFrame]]:
        yield from ()


def _sound_of(container: InputContainer) -> av.AudioStream | None:
    return next((one for one in container.streams.audio if one.codec_context and one.codec_context.sample_rate), None)
