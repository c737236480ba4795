"""The labels of some videos as sorted segments, from which any span is pooled without a row for each frame."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from firsthand.actions.aggregates.snippets import Windows
from firsthand.actions.data.dataset import MOST_FRAMES, Video
from firsthand.base.errors import InputError

REMEMBERED = 32  # segments in the history
LAST = 3  # ... of which this many are given in their order
PER_CODE, OVERALL = LAST + 5, 4
STRIDE = 4 * MOST_FRAMES  # puts all videos on one axis


class LabelTable:
    """`codes` is [classes, width]: a label's one-hot vector, or that of its verb beside that of its noun."""

    def __init__(self, videos: Sequence[Video], classes: Sequence[str], codes: Tensor) -> None:
        numbers = {name: number for number, name in enumerate(classes)}
        rows = []
        for number, video in enumerate(videos):
            for one in video.labelled:
                if one.label not in numbers:
                    raise InputError(f"{video.name}: the model does not know the label {one.label!r}")
                start, end = video.span(one)
                rows.append((number * STRIDE + start, number * STRIDE + end, numbers[str(one.label)]))
        self._starts, self._ends, self._labels = np.array([(-1, -1, 0), *rows]).T.copy()  # row 0 stands for none
        self._reached = np.maximum.accumulate(self._ends)
        self._codes = codes

    def pooled(self, video: np.ndarray, starts: np.ndarray, ends: np.ndarray, averages: bool) -> Tensor:
        """[windows, snippets, width]: whether each label occurs in a snippet, or else its share of the snippet."""
        starts, ends = starts + STRIDE * video[:, None], ends + STRIDE * video[:, None]
        rows = self._latest(np.searchsorted(self._reached, starts.min(1), "right"), ends.max(1))
        overlap = np.minimum(self._ends[rows][:, None], ends[..., None])
        overlap -= np.maximum(self._starts[rows][:, None], starts[..., None])
        frames = torch.from_numpy(overlap.clip(0).astype(np.float32)) @ self._codes[self._labels[rows]]
        return frames / torch.from_numpy((ends - starts).clip(1))[..., None] if averages else frames.clamp_(max=1)

    def history(self, cuts: Windows, fps: np.ndarray, typical_s: float) -> Tensor:
        """[cuts, width * PER_CODE + OVERALL]: what pooling loses of the order and lengths of the actions so far."""
        origin = STRIDE * cuts.video
        cut = origin + cuts.end
        rows = self._latest(np.searchsorted(self._starts, origin), cut, REMEMBERED, LAST)
        is_real = rows > 0
        lengths = is_real * (np.minimum(self._ends[rows], cut[:, None]) - self._starts[rows]) / fps[:, None] / typical_s
        log_lengths = is_real * np.log(lengths + 0.07)
        age = np.arange(rows.shape[1])
        weights = [is_real * (age == step) for step in range(LAST)]
        weights += [log_lengths * (age == 0), is_real * 0.8**age, is_real, lengths]
        sums = torch.from_numpy(np.stack(weights, 1).astype(np.float32)) @ self._codes[self._labels[rows]]
        count, time = sums[:, -2:-1], sums[:, -1:]
        per_code = torch.cat([sums[:, :-2], count.clamp(max=1), count.clamp(min=1).log(), (15 * time).log1p() / 3], 1)
        idle = is_real[:, 0] * (cut - self._ends[rows[:, 0]]).clip(0) / fps / typical_s
        overall = np.stack([log_lengths[:, 0], log_lengths[:, 1], np.log1p(is_real.sum(1)) - 1.5, np.log1p(idle)], 1)
        return torch.cat([per_code.flatten(1), torch.from_numpy(overall.astype(np.float32))], 1)

    def _latest(self, first: np.ndarray, before: np.ndarray, most: int | None = None, least: int = 1) -> np.ndarray:
        """The rows from `first` on that start before a frame, latest first, and padded with row 0."""
        after_last = np.searchsorted(self._starts, before)
        rows = after_last[:, None] - 1 - np.arange(np.clip((after_last - first).max(), least, most))
        return np.where(rows >= first[:, None], rows, 0)
