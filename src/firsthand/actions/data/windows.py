"""Where the benchmarks cut and what they ask."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from firsthand.actions.aggregates.snippets import Windows, windows_of
from firsthand.actions.data.dataset import Segment, Video

OBSERVED_PERCENT = (20, 30)
PREDICTED_PERCENT = (10, 20, 30, 50)
STEPS_PER_WINDOW = 2
BACKGROUND = "background"


def next_cuts(videos: Sequence[Video], gap_s: float) -> tuple[Windows, list[Segment]]:
    """A cut before each segment. One that opens its video is no target, unless a challenge lists it by id."""
    rows, segments = [], []
    for number, video in enumerate(videos):
        for one in video.segments:
            if one.start_s > 0 or one.id:
                cut = min(video.frames_before(one.start_s - gap_s), video.span(one)[0])
                rows.append((number, cut, cut))
                segments.append(one)
    return windows_of(rows), segments


def segment_windows(videos: Sequence[Video]) -> tuple[Windows, list[Segment]]:
    rows = [(number, *video.span(one)) for number, video in enumerate(videos) for one in video.segments]
    return windows_of(rows), [one for video in videos for one in video.segments]


def window_step(video: Video, window_s: float) -> int:
    return max(round(window_s * video.fps / STEPS_PER_WINDOW), 1)


def step_spans(video: Video, window_s: float) -> tuple[np.ndarray, np.ndarray]:
    """The first frame and the end of each step."""
    step = window_step(video, window_s)
    firsts = np.arange(0, video.frames, step)
    return firsts, np.minimum(firsts + step, video.frames)


def sliding_windows(videos: Sequence[Video], window_s: float) -> Windows:
    """A window around each step of `window_step` frames."""
    rows = []
    for number, video in enumerate(videos):
        length = max(round(window_s * video.fps), 1)
        starts = (np.add(*step_spans(video, window_s)) - length) // 2
        rows.append(np.stack([np.full(len(starts), number), starts, starts + length]))
    return Windows(*np.hstack(rows))


def background_classes(classes: Sequence[str]) -> list[int]:
    """Those whose stretches are not counted as segments."""
    return [number for number, name in enumerate(classes) if name == BACKGROUND]


def dense_cell(frames: int, observed_percent: int, predicted_percent: int) -> tuple[int, int]:
    """The frames that are scored, rounded as the usual script rounds them."""
    observed, predicted = observed_percent / 100, predicted_percent / 100
    return int(observed * frames), int((observed + predicted) * frames)


def last_labels(videos: Sequence[Video], cuts: Windows, classes: Sequence[str]) -> np.ndarray:
    """The class of the last segment to start before each cut, or len(classes) where there is none."""
    numbers = {name: number for number, name in enumerate(classes)}
    starts = [[video.span(one)[0] for one in video.labelled] for video in videos]
    labels = [[len(classes), *(numbers[str(one.label)] for one in video.labelled)] for video in videos]
    return np.array(
        [labels[video][bisect_left(starts[video], cut)] for video, cut in zip(cuts.video, cuts.end, strict=True)]
    )
