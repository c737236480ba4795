"""The one frame rate and picture size that a data set has, whatever its videos have."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from PIL import Image

from firsthand.base.records import Recording
from firsthand.base.spans import Interval, overlap_s
from firsthand.exporters.episodes.cutting import Episode
from firsthand.exporters.episodes.options import EpisodeOptions
from firsthand.query.footage import footage
from firsthand.video.frame import TIME_TOLERANCE_S, fitted
from firsthand.video.playback.encoding import encode_mp4
from firsthand.video.playback.recording import Size, size_within

MOST_DEFAULT_FPS = 30
KEY_FRAME_EVERY = 2  # as in LeRobot's own videos: training reads single frames in any order
COUNTED_EVERY = 8  # pixels across and down, of which one goes into the colour statistics
LEVELS = 256


@dataclass(frozen=True)
class EpisodeCamera:
    """A video of another shape than `size` lies in the middle of the picture, between black bars."""

    fps: int
    size: Size

    def placed_boxes(self, recording: Recording, times_s: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """Turn boxes [frames, things, 4] in 0..1 of the recording's picture into 0..1 of this one."""
        video = footage(recording)
        offsets_s = [part.offset_s for part in recording.parts]
        part_indexes = np.searchsorted(offsets_s, times_s + TIME_TOLERANCE_S, side="right") - 1
        placed = boxes.copy()
        for index in np.unique(part_indexes):
            inner = size_within(video.part(index).size, self.size)
            in_part = part_indexes == index
            pixels = boxes[in_part] * np.tile(inner, 2) + np.tile(self._corner(inner), 2)
            placed[in_part] = pixels / np.tile(self.size, 2)
        return placed

    def write_video(self, file: Path, recording: Recording, times_s: np.ndarray) -> np.ndarray:
        """Write the frames shown at these times as an MP4. Return the colours' histograms [256, 3]."""
        counts = np.zeros((LEVELS, 3), np.int64)

        def frames(pictures: Iterator[Image.Image]) -> Iterator[tuple[float, av.VideoFrame]]:
            for number, picture in enumerate(pictures):
                canvas = Image.new("RGB", self.size)
                canvas.paste(picture, self._corner(picture.size))
                pixels = np.asarray(canvas)
                for colour in range(3):
                    sampled = pixels[::COUNTED_EVERY, ::COUNTED_EVERY, colour]
                    counts[:, colour] += np.bincount(sampled.ravel(), minlength=LEVELS)
                yield number / self.fps, av.VideoFrame.from_ndarray(pixels, "rgb24")

        duration_s = len(times_s) / self.fps
        with closing(footage(recording).pictures_at(times_s.tolist(), self.size)) as pictures:
            encode_mp4(file, frames(pictures), None, self.size, duration_s, quick=False, key_every=KEY_FRAME_EVERY)
        return counts

    def _corner(self, inner: Size) -> tuple[int, int]:
        return (self.size[0] - inner[0]) // 2, (self.size[1] - inner[1]) // 2


def choose_camera(episodes: Sequence[Episode], options: EpisodeOptions) -> EpisodeCamera:
    """Open the episodes' videos, and return the slowest rate and the size that fills the most time."""
    seconds_by_size: defaultdict[Size, float] = defaultdict(float)
    rates = [float(MOST_DEFAULT_FPS)]
    for episode in episodes:
        video = footage(episode.recording)
        video.check(*episode.shown)
        for index, part in enumerate(episode.recording.parts):
            if shared_s := overlap_s(episode.shown, Interval(part.offset_s, part.offset_s + part.duration_s)):
                file = video.part(index)
                seconds_by_size[file.size] += shared_s
                rates.append(1 / file.step_s)

    width, height = fitted(*max(seconds_by_size, key=seconds_by_size.__getitem__), options.longest_side)
    even_size = max(2, width - width % 2), max(2, height - height % 2)
    return EpisodeCamera(int(options.fps or max(round(min(rates)), 1)), even_size)
