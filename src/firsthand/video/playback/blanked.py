"""A video in which some times are black and silent."""

from collections.abc import Generator, Sequence
from contextlib import closing
from typing import Any

import av
from PIL import Image

from firsthand.base.spans import Interval, lies_within, overlap_s
from firsthand.video.decoding.opening import Seekable
from firsthand.video.decoding.seeking import DecodedFrame
from firsthand.video.frame import TIME_TOLERANCE_S


class BlankedVideo:
    """A part without the frames and the sound of `blanks`, which are in the part's own times."""

    browser_type = None  # the file as it is would show them

    def __init__(self, part: Seekable, blanks: Sequence[Interval]) -> None:
        self._part = part
        self._blanks = blanks

    def __getattr__(self, name: str) -> Any:
        return getattr(self._part, name)

    def shown_from(self, start_s: float) -> Generator[tuple[float, DecodedFrame]]:
        with closing(self._part.shown_from(start_s)) as shown:
            for time_s, frame in shown:
                is_blank = lies_within(time_s + TIME_TOLERANCE_S, self._blanks)
                yield time_s, Image.new("RGB", self._part.size) if is_blank else frame

    def sound_from(self, start_s: float) -> Generator[tuple[float, av.AudioFrame]]:
        with closing(self._part.sound_from(start_s)) as blocks:
            for time_s, block in blocks:
                heard = Interval(time_s, time_s + block.samples / block.sample_rate)
                if any(overlap_s(heard, blank) for blank in self._blanks):
                    block = _silence_like(block)
                yield time_s, block


def _silence_like(block: av.AudioFrame) -> av.AudioFrame:
    silence = av.AudioFrame("fltp", block.layout.name, block.samples)
    silence.sample_rate = block.sample_rate
    for plane in silence.planes:
        plane.update(bytes(plane.buffer_size))
    return silence
