"""The labels of some videos as sorted segments, from which any span is pooled without a row for each frame."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from firsthand.actions.data.dataset import MOST_FRAMES, Video, number_names
from firsthand.actions.data.windows import Windows
from firsthand.base.errors import InputError

HISTORY_SEGMENTS = 32
ORDERED_SEGMENTS = 3  # the latest of those, which are given in their order
HISTORY_ROWS = ORDERED_SEGMENTS + 5
HISTORY_SCALARS = 4
VIDEO_STRIDE = 4 * MOST_FRAMES  # puts all videos on one axis


def history_width(code_width: int) -> int:
    return code_width * HISTORY_ROWS + HISTORY_SCALARS


class LabelTable:
    """Gives observed labels as a network's input.

    `codes` is [classes, width]: a label's one-hot vector, or that of its verb beside that of its noun.
    """

    def __init__(self, videos: Sequence[Video], classes: Sequence[str], codes: Tensor) -> None:
        number_of_class = number_names(classes)
        rows = [(-1, -1, 0)]  # row 0 stands for no segment
        for video_number, video in enumerate(videos):
            origin = video_number * VIDEO_STRIDE
            for segment in video.labelled:
                if segment.label not in number_of_class:
                    raise InputError(f"{video.name}: the model does not know the label {segment.label!r}")
                start, end = video.span(segment)
                rows.append((origin + start, origin + end, number_of_class[str(segment.label)]))
        self._starts, self._ends, self._labels = np.array(rows).T.copy()
        self._furthest_ends = np.maximum.accumulate(self._ends)
        self._codes = codes

    def pool(self, video: np.ndarray, starts: np.ndarray, ends: np.ndarray, averages: bool) -> Tensor:
        """Return [windows, snippets, width]: whether each label occurs in a snippet, or its share of the snippet."""
        starts = starts + VIDEO_STRIDE * video[:, None]
        ends = ends + VIDEO_STRIDE * video[:, None]
        first_rows = np.searchsorted(self._furthest_ends, starts.min(1), "right")
        rows = self._latest_rows(first_rows, ends.max(1))
        overlap = np.minimum(self._ends[rows][:, None], ends[..., None])
        overlap -= np.maximum(self._starts[rows][:, None], starts[..., None])
        frames = self._weighted_codes(overlap.clip(0), rows)
        if averages:
            return frames / torch.from_numpy((ends - starts).clip(1))[..., None]
        return frames.clamp_(max=1)

    def history(self, cuts: Windows, fps: np.ndarray, typical_s: float) -> Tensor:
        """Return [cuts, history_width]: what pooling loses of the order and the lengths of the actions so far.

        The rows, each as wide as a code, are the last three labels, the last one's length, and how lately, whether,
        how often and how long each was done. The scalars are the last two lengths, the number of actions, and the time
        since the last one ended.
        """
        origin = VIDEO_STRIDE * cuts.video
        cut = origin + cuts.end
        rows = self._latest_rows(np.searchsorted(self._starts, origin), cut, HISTORY_SEGMENTS, ORDERED_SEGMENTS)
        is_real = rows > 0
        frames = is_real * (np.minimum(self._ends[rows], cut[:, None]) - self._starts[rows])
        lengths = frames / fps[:, None] / typical_s
        log_lengths = is_real * np.log(lengths + 0.07)

        age = np.arange(rows.shape[1])
        weights = [is_real * (age == position) for position in range(ORDERED_SEGMENTS)]
        weights += [log_lengths * (age == 0), is_real * 0.8**age, is_real, lengths]
        sums = self._weighted_codes(np.stack(weights, 1), rows)
        count = sums[:, -2:-1]
        time = sums[:, -1:]
        per_code = torch.cat([sums[:, :-2], count.clamp(max=1), count.clamp(min=1).log(), (15 * time).log1p() / 3], 1)

        idle = is_real[:, 0] * (cut - self._ends[rows[:, 0]]).clip(0) / fps / typical_s
        scalars = np.stack([log_lengths[:, 0], log_lengths[:, 1], np.log1p(is_real.sum(1)) - 1.5, np.log1p(idle)], 1)
        return torch.cat([per_code.flatten(1), torch.from_numpy(scalars.astype(np.float32))], 1)

    def _weighted_codes(self, weights: np.ndarray, rows: np.ndarray) -> Tensor:
        """Return [windows, sums, width] for weights [windows, sums, segments] of the rows [windows, segments]."""
        return torch.from_numpy(weights.astype(np.float32)) @ self._codes[self._labels[rows]]

    def _latest_rows(
        self, first: np.ndarray, before: np.ndarray, most: int | None = None, least: int = 1
    ) -> np.ndarray:
        """Return the rows from `first` on that start before a frame, latest first, and padded with row 0."""
        after_last = np.searchsorted(self._starts, before)
        count = np.clip((after_last - first).max(), least, most)
        rows = after_last[:, None] - 1 - np.arange(count)
        return np.where(rows >= first[:, None], rows, 0)
