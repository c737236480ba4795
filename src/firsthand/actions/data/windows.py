"""The parts of videos that each task asks a network about."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from firsthand.actions.data.dataset import Segment, Video
from firsthand.actions.settings import ActionSettings

STEPS_PER_WINDOW = 2


@dataclass(frozen=True)
class Windows:
    """Spans of frames in a list of videos. An anticipation's window is empty, and lies at its cut."""

    video: np.ndarray  # the position of each window's video in the list
    start: np.ndarray
    end: np.ndarray

    @classmethod
    def from_rows(cls, rows: list[tuple[int, int, int]]) -> "Windows":
        return cls(*np.array(rows, int).reshape(-1, 3).T)

    @classmethod
    def at_cuts(cls, video: np.ndarray, cuts: np.ndarray) -> "Windows":
        return cls(video, cuts, cuts)

    def __len__(self) -> int:
        return len(self.video)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Windows":
        return Windows(self.video[chosen], self.start[chosen], self.end[chosen])


def segment_windows(videos: Sequence[Video], settings: ActionSettings) -> tuple[Windows, list[Segment]]:
    """Return a window for each segment that is to be anticipated or recognised, and those segments.

    Anticipation cuts `gap_s` before the segment. It skips one that opens its video, unless a challenge lists it by id.
    """
    rows = []
    segments = []
    for number, video in enumerate(videos):
        for segment in video.segments:
            start, end = video.span(segment)
            if settings.anticipates:
                if segment.start_s == 0 and not segment.id:
                    continue
                start = end = min(video.frames_before(segment.start_s - settings.gap_s), start)
            rows.append((number, start, end))
            segments.append(segment)
    return Windows.from_rows(rows), segments


def frames_per_step(video: Video, window_s: float) -> int:
    """Return how far the sliding window of segmentation moves at a time."""
    return max(round(window_s * video.fps / STEPS_PER_WINDOW), 1)


def step_spans(video: Video, window_s: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the first frame and the end of each step."""
    step = frames_per_step(video, window_s)
    starts = np.arange(0, video.frames, step)
    return starts, np.minimum(starts + step, video.frames)


def sliding_windows(videos: Sequence[Video], window_s: float) -> Windows:
    """Return a window centred on each step of each video."""
    columns = []
    for number, video in enumerate(videos):
        length = max(round(window_s * video.fps), 1)
        step_starts, step_ends = step_spans(video, window_s)
        starts = (step_starts + step_ends - length) // 2
        columns.append(np.stack([np.full(len(starts), number), starts, starts + length]))
    return Windows(*np.hstack(columns))
