"""Pooling any span of frames from a few rows, of a table that lies on disk."""

import hashlib
import tempfile
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from firsthand.actions.data.dataset import Video
from firsthand.base.errors import InputError, OutputError

BRANCHING = 4
CHUNK_NUMBERS = 1 << 21
SAMPLED_FRAMES = 20_000
MOST_DEVIATIONS = 1000  # keeps a freak value within float16


class FeatureTable:
    """One modality of some videos, each standardised by its scale, in a temporary file of 2.7 bytes a number.

    Above the frames stand levels that each pool four rows of the one below, so that a span of n frames is the
    maximum, or the weighted mean, of about 3 log4(n) rows.
    """

    def __init__(self, videos: Sequence[Video], modality: str, scales: Sequence[np.ndarray], averages: bool) -> None:
        self.averages, self.width = averages, scales[0].shape[1]
        ends = np.cumsum([video.frames for video in videos])
        self.offsets = {video.name: int(end) - video.frames for video, end in zip(videos, ends, strict=True)}
        self._levels = [0, max(int(ends[-1]), 1)]  # the row at which each level starts
        while (rows := (self._levels[-1] - self._levels[-2]) // BRANCHING) > 0:
            self._levels.append(self._levels[-1] + rows)
        try:
            self._rows = self._written(videos, modality, scales)
        except OSError as error:
            need = f"{2e-9 * self._levels[-1] * self.width:.1f} GB"
            raise OutputError(f"{tempfile.gettempdir()}: {error.strerror}; point TMPDIR at {need} of room") from error

    def pooled(self, starts: np.ndarray, ends: np.ndarray) -> Tensor:
        """[..., width] for spans counted through all videos. An empty span gives the mean frame, which is zero."""
        span, row, size = self._covering(starts.ravel(), ends.ravel())
        rows, offsets = torch.from_numpy(row), torch.from_numpy(np.searchsorted(span, np.arange(starts.size)))
        if self.averages:
            weights = torch.from_numpy(size / (ends - starts).ravel()[span]).half()
            pooled = functional.embedding_bag(rows, self._rows, offsets, mode="sum", per_sample_weights=weights)
        else:
            pooled = functional.embedding_bag(rows, self._rows, offsets, mode="max")
        return pooled.float().view(*starts.shape, self.width)

    def digest(self) -> str:
        """Return a hash of every frame's features."""
        return hashlib.sha256(self._rows[: self._levels[1]].numpy().data).hexdigest()

    def _covering(self, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows that tile each span: the span's number, the row, and the frames that it stands for."""
        levels = np.array(self._levels[:-1])
        levels = levels[BRANCHING ** np.arange(len(levels)) <= (ends - starts).max(initial=1)]
        sizes = BRANCHING ** np.arange(len(levels))
        low = -(-starts[:, None] // sizes)
        high = np.maximum(ends[:, None] // sizes, low)
        # A level gives the rows at both ends that the level above does not cover.
        left = np.minimum(-(-low // BRANCHING) * BRANCHING, high)
        right = np.maximum(high // BRANCHING * BRANCHING, left)
        firsts, counts = np.stack([low + levels, right + levels], 2), np.stack([left - low, high - right], 2).ravel()
        piece = np.repeat(np.arange(len(counts)), counts)
        rows = firsts.ravel()[piece] + np.arange(len(piece)) - (np.cumsum(counts) - counts)[piece]
        return piece // (2 * len(levels)), rows, sizes[piece // 2 % len(levels)]

    def _written(self, videos: Sequence[Video], modality: str, scales: Sequence[np.ndarray]) -> Tensor:
        # Plain writes, because a full disk under a memory map kills the process.
        with tempfile.TemporaryFile() as file:
            file.truncate(2 * self.width * self._levels[-1])
            table = torch.from_numpy(np.memmap(file, np.float16, "r+", shape=(self._levels[-1], self.width)))
            file.seek(0)
            for video, scale in zip(videos, scales, strict=True):
                for rows in _chunks(video, modality, self.width):
                    standard = torch.from_numpy((rows - scale[0]) / scale[1])
                    file.write(standard.clamp_(-MOST_DEVIATIONS, MOST_DEVIATIONS).half().contiguous().numpy().data)
            for first, last in zip(self._levels, self._levels[1:-1], strict=False):
                file.flush()
                groups = table[first : last - (last - first) % BRANCHING].view(-1, BRANCHING, self.width)
                for chunk in groups.split(CHUNK_NUMBERS // self.width):
                    file.write((chunk.mean(1) if self.averages else chunk.amax(1)).numpy().data)
        return table


def feature_scale(videos: Sequence[Video], modality: str, width: int) -> np.ndarray:
    """[2, width]: the mean and the spread of each feature, from a sample of the frames."""
    step = 1 + sum(video.frames for video in videos) // SAMPLED_FRAMES
    sample = np.concatenate([rows for video in videos for rows in _chunks(video, modality, width, step)])
    spread = sample.std(0, dtype=np.float64)
    # A feature that hardly varies in the sample would otherwise be blown up where it does.
    spread = np.maximum(spread, spread.mean() / 4 or 1.0)
    return np.stack([sample.mean(0, dtype=np.float64), spread]).astype(np.float32)


def _chunks(video: Video, modality: str, width: int, step: int = 1) -> Iterator[np.ndarray]:
    if modality not in video.features:
        raise InputError(f"{video.name}: has no {modality!r} features")
    features = video.features[modality]
    if features.shape[1] != width:
        raise InputError(f"{video.name}: {modality!r} has {features.shape[1]} numbers a frame, not {width}")
    length = CHUNK_NUMBERS // width * step
    for start in range(0, video.frames, length):
        rows = np.asarray(features[start : min(start + length, video.frames) : step], np.float32)
        if not np.isfinite(rows).all():
            row, column = np.argwhere(~np.isfinite(rows))[0]
            place = getattr(features, "source", f"{video.name}, {modality!r}")
            raise InputError(f"{place}: frame {start + row * step}, feature {column} is {rows[row, column]}")
        yield rows
