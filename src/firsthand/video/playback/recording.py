"""A recording's video, to be looked at and cut at any moment."""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, cast

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image, ImageOps

from firsthand.base.errors import InputError, SettingError
from firsthand.base.spans import Interval, lies_within
from firsthand.video.decoding.file import upright_picture
from firsthand.video.decoding.hdr import HDR
from firsthand.video.decoding.opening import Seekable
from firsthand.video.decoding.seeking import DecodedFrame
from firsthand.video.frame import TIME_TOLERANCE_S, Orientation, fitted
from firsthand.video.playback.blanked import BlankedVideo
from firsthand.video.playback.encoding import encode_mp4
from firsthand.video.playback.sound import continuous_stereo

Draw = Callable[[float, Image.Image], Image.Image]
Size = tuple[int, int]
QUICK_STEP_S = 1 / 40  # so 50 and 60 frames a second are halved, and 30 are kept
SAME_SHAPE = 0.02


class ReorientedVideo:
    """A part as its user said that the camera was mounted. In all else it is the part itself."""

    browser_type = None

    def __init__(self, part: Seekable, orientation: Orientation) -> None:
        self._part = part
        self._orientation = orientation
        self.size = orientation.of_size(part.size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._part, name)

    def shown_from(self, start_s: float) -> Generator[tuple[float, DecodedFrame]]:
        reformatter = VideoReformatter()
        with closing(self._part.shown_from(start_s)) as shown:
            for time_s, frame in shown:
                yield time_s, self._orientation.of_picture(_picture(self._part, frame, self._part.size, reformatter))


@dataclass(frozen=True)
class TimelineFile:
    """Where a file lies on the timeline, and how to open it."""

    offset_s: float
    duration_s: float
    open: Callable[[], Seekable]


@dataclass(frozen=True)
class _FileSpan:
    """A span of one file, in that file's own times."""

    part: Seekable
    offset_s: float
    start_s: float
    end_s: float


class SeekableRecording:
    """A recording's video, in the recording's times. Each call reads for itself, so threads can share it."""

    def __init__(self, files: Sequence[TimelineFile], forgotten: Sequence[Interval] = ()) -> None:
        """The `forgotten` times are black and silent in all that is read."""
        self._files = [replace(file, open=partial(_open_without, file, forgotten)) for file in files]
        self._forgotten = forgotten

    def browser_type(self, part_index: int) -> str | None:
        """Return a part's MIME type, if browsers play it as it is and with the memory's times."""
        return self.part(part_index).browser_type

    def part(self, part_index: int) -> Seekable:
        """Open one part. Its times count from its own first frame."""
        return self._files[part_index].open()

    def check(self, start_s: float, end_s: float) -> None:
        """Raise what cutting this span would, before any long work."""
        self._cuts(start_s, end_s)

    def picture_at(self, time_s: float) -> Image.Image:
        """Return the frame shown at that time, upright and at full size. Past the end it is the last frame."""
        if not 0 <= time_s < math.inf:
            raise SettingError(f"there is no picture at {time_s} s")
        if lies_within(time_s, self._forgotten):
            raise InputError(f"there is no picture at {time_s:g} s: that time was forgotten")
        begun = [file for file in self._files if file.offset_s <= time_s + TIME_TOLERANCE_S]
        file = begun[-1]
        part = file.open()
        time_in_file_s = min(time_s - file.offset_s, file.duration_s or math.inf)
        with closing(part.shown_from(time_in_file_s)) as shown:
            for _, frame in shown:
                return _picture(part, frame, part.size, VideoReformatter())
        raise InputError(f"{part.path}: no frame can be decoded at {time_s:.1f} s")

    def pictures_at(self, times_s: Sequence[float], size: Size) -> Generator[Image.Image]:
        """Yield the frame shown at each of some rising times, upright and as large as fits in `size`."""
        cuts = self._cuts(times_s[0], times_s[-1] + 4 * TIME_TOLERANCE_S)
        shown = ((cut.offset_s + time_s, cut.part, frame) for cut in cuts for time_s, frame in _shown(cut, 0.0))
        reformatter = VideoReformatter()
        with closing(shown):
            _, part, frame = next(shown)
            upcoming = next(shown, None)
            for time_s in times_s:
                while upcoming and upcoming[0] <= time_s + TIME_TOLERANCE_S:
                    _, part, frame = upcoming
                    upcoming = next(shown, None)
                yield _picture(part, frame, size_within(part.size, size), reformatter)

    def write_mp4(
        self,
        file: Path,
        start_s: float,
        end_s: float,
        *,
        longest_side: int | None = None,
        draw: Draw | None = None,
        quick: bool = False,
    ) -> None:
        """Write a clip as H.264 with times from 0, and AAC where there is sound. A late end is cut back.

        The picture has the shape of the part that fills most of the span, and other shapes get black bars.
        `draw` gets each frame, before any bars, with its time in the recording. It may draw in place.
        `quick` gives up some quality, and frames beyond 40 a second, for speed.
        """
        cuts = self._cuts(start_s, end_s)
        width, height = max(cuts, key=lambda cut: cut.end_s - cut.start_s).part.size
        width, height = fitted(width, height, longest_side or math.inf)
        size = max(2, width - width % 2), max(2, height - height % 2)
        duration_s = sum(cut.end_s - cut.start_s for cut in cuts)
        step_s = QUICK_STEP_S if quick else TIME_TOLERANCE_S
        with closing(_frames(cuts, size, step_s, draw)) as frames, closing(_sound(cuts)) as sound:
            has_sound = any(cut.part.has_sound for cut in cuts)
            encode_mp4(file, frames, sound if has_sound else None, size, duration_s, quick)

    def _cuts(self, start_s: float, end_s: float) -> list[_FileSpan]:
        """Return the part of the span that lies in each file. Raise SettingError if there is none."""
        cuts = []
        for file in self._files:
            first_s = max(start_s - file.offset_s, 0.0)
            last_s = min(end_s - file.offset_s, file.duration_s or math.inf)
            if last_s - first_s > TIME_TOLERANCE_S:
                cuts.append(_FileSpan(file.open(), file.offset_s, first_s, last_s))
        if not cuts:
            raise SettingError(f"the recording has no video from {start_s:g} s to {end_s:g} s")
        return cuts


def _open_without(file: TimelineFile, forgotten: Sequence[Interval]) -> Seekable:
    part = file.open()
    in_file_times = [Interval(time.start_s - file.offset_s, time.end_s - file.offset_s) for time in forgotten]
    blanks = [blank for blank in in_file_times if blank.end_s > 0]
    is_touched = any(blank.start_s < (file.duration_s or math.inf) for blank in blanks)
    return cast(Seekable, BlankedVideo(part, blanks)) if is_touched else part


def _frames(
    cuts: list[_FileSpan], size: Size, step_s: float, draw: Draw | None
) -> Generator[tuple[float, av.VideoFrame]]:
    """Yield the clip's frames with times from 0. One that the encoder can take as it is, is not converted."""
    origin_s = cuts[0].offset_s + cuts[0].start_s
    reformatter = VideoReformatter()
    for cut in cuts:
        inner = size_within(cut.part.size, size)
        must_redraw = draw or inner != size or cut.part.is_flipped
        for time_s, frame in _shown(cut, step_s):
            if must_redraw or isinstance(frame, Image.Image) or frame.rotation or frame.color_trc in HDR:
                picture = _picture(cut.part, frame, inner, reformatter)
                if draw:
                    picture = draw(cut.offset_s + time_s, picture)
                if inner != size:
                    picture = ImageOps.pad(picture, size)
                frame = av.VideoFrame.from_ndarray(np.asarray(picture), "rgb24")
            yield cut.offset_s + time_s - origin_s, frame


def _shown(cut: _FileSpan, step_s: float) -> Iterator[tuple[float, DecodedFrame]]:
    """Yield a span's frames. The first stands at its start, and the rest lie at least `step_s` apart."""
    with closing(cut.part.shown_from(cut.start_s)) as shown:
        first = next(shown, None)
        if first is None:
            raise InputError(f"{cut.part.path}: no frame can be decoded at {cut.start_s:.1f} s")
        yield cut.start_s, first[1]
        due_s = cut.start_s + TIME_TOLERANCE_S
        for time_s, frame in shown:
            if time_s >= cut.end_s - TIME_TOLERANCE_S:
                return
            if time_s >= due_s:
                due_s = time_s + step_s
                yield time_s, frame


def _sound(cuts: list[_FileSpan]) -> Generator[np.ndarray]:
    for cut in cuts:
        with closing(cut.part.sound_from(cut.start_s)) as blocks:
            yield from continuous_stereo(blocks, cut.start_s, cut.end_s)


def _picture(part: Seekable, frame: DecodedFrame, size: Size, reformatter: VideoReformatter) -> Image.Image:
    """Return a decoded frame upright, at `size`."""
    if isinstance(frame, av.VideoFrame):
        stored_size = (size[1], size[0]) if frame.rotation % 180 == 90 else size
        frame = upright_picture(frame, stored_size, reformatter, part.is_flipped)
    return frame if frame.size == size else frame.resize(size, Image.Resampling.BILINEAR)


def size_within(shape: Size, size: Size) -> Size:
    """Return the largest size of this shape that fits in `size`."""
    across = size[0] / shape[0]
    down = size[1] / shape[1]
    if math.isclose(across, down, rel_tol=SAME_SHAPE):
        return size
    scale = min(across, down)
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))
