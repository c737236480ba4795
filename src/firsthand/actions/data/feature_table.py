"""Pooling any span of frames from a few rows of a table that lies on disk."""

import hashlib
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from firsthand.actions.data.dataset import Video
from firsthand.base.errors import InputError, OutputError

BRANCHING = 4
NUMBERS_AT_A_TIME = 1 << 21
MOST_DEVIATIONS = 1000  # keeps a freak value within float16


class FeatureTable:
    """One modality of some videos, standardised, in a temporary file of 2.7 bytes a number.

    Above the frames stand levels that each pool four rows of the level below, so that a span of n frames is the
    maximum, or with `averages` the weighted mean, of about 3 log4(n) rows. `scales` has each video's mean and spread,
    [2, width].
    """

    def __init__(self, videos: Sequence[Video], modality: str, scales: Sequence[np.ndarray], averages: bool) -> None:
        self.averages = averages
        self.width = scales[0].shape[1]
        self.offsets: dict[str, int] = {}  # the row of each video's first frame
        frame_count = 0
        for video in videos:
            self.offsets[video.name] = frame_count
            frame_count += int(video.frames)

        self._level_edges = [0]  # the row at which each level starts, and then the number of rows
        level_size = max(frame_count, 1)
        while level_size:
            self._level_edges.append(self._level_edges[-1] + level_size)
            level_size //= BRANCHING
        try:
            self._rows = self._write(videos, modality, scales)
        except OSError as error:
            need = f"{2e-9 * self._level_edges[-1] * self.width:.1f} GB"
            raise OutputError(f"{tempfile.gettempdir()}: {error.strerror}; point TMPDIR at {need} of room") from error

    def pool(self, starts: np.ndarray, ends: np.ndarray) -> Tensor:
        """Return [..., width] for spans of frames, counted through all videos. An empty span gives zeros."""
        span_numbers, row_numbers, row_frames = self._covering_rows(starts.ravel(), ends.ravel())
        rows = torch.from_numpy(row_numbers)
        first_rows = torch.from_numpy(np.searchsorted(span_numbers, np.arange(starts.size)))
        if self.averages:
            weights = torch.from_numpy(row_frames / (ends - starts).ravel()[span_numbers]).half()
            pooled = functional.embedding_bag(rows, self._rows, first_rows, mode="sum", per_sample_weights=weights)
        else:
            pooled = functional.embedding_bag(rows, self._rows, first_rows, mode="max")
        return pooled.float().view(*starts.shape, self.width)

    def digest(self) -> str:
        """Return a hash of every frame's features."""
        return hashlib.sha256(self._rows[: self._level_edges[1]].numpy().data).hexdigest()

    def _covering_rows(self, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the rows that tile the spans: for each, its span's number, its own, and the frames that it pools."""
        row_frames = BRANCHING ** np.arange(len(self._level_edges) - 1)
        row_frames = row_frames[row_frames <= (ends - starts).max(initial=1)]
        level_count = len(row_frames)
        level_starts = np.array(self._level_edges[:level_count])

        # Each is [spans, levels]. A level's rows from `low` to `high` lie wholly within the span.
        low = -(-starts[:, None] // row_frames)
        high = np.maximum(ends[:, None] // row_frames, low)
        # The level above covers those from `left` to `right`, which leaves a piece at either end.
        left = np.minimum(-(-low // BRANCHING) * BRANCHING, high)
        right = np.maximum(high // BRANCHING * BRANCHING, left)
        piece_starts = np.stack([low + level_starts, right + level_starts], 2).ravel()
        piece_sizes = np.stack([left - low, high - right], 2).ravel()

        piece = np.repeat(np.arange(len(piece_sizes)), piece_sizes)
        position_in_piece = np.arange(len(piece)) - (np.cumsum(piece_sizes) - piece_sizes)[piece]
        span, level = np.divmod(piece // 2, level_count)
        return span, piece_starts[piece] + position_in_piece, row_frames[level]

    def _write(self, videos: Sequence[Video], modality: str, scales: Sequence[np.ndarray]) -> Tensor:
        """Write the frames and then each level, and return the file mapped as [rows, width]."""
        row_count = self._level_edges[-1]
        # Plain writes, because a full disk under a memory map kills the process.
        with tempfile.TemporaryFile() as file:
            file.truncate(2 * self.width * row_count)
            table = torch.from_numpy(np.memmap(file, np.float16, "r+", shape=(row_count, self.width)))
            file.seek(0)
            for video, (mean, spread) in zip(videos, scales, strict=True):
                for frames in read_frames(video, modality, self.width):
                    standardised = torch.from_numpy((frames - mean) / spread).clamp_(-MOST_DEVIATIONS, MOST_DEVIATIONS)
                    file.write(standardised.half().contiguous().numpy().data)
            for start, end in pairwise(self._level_edges[:-1]):
                file.flush()
                whole_groups_end = end - (end - start) % BRANCHING
                all_groups = table[start:whole_groups_end].view(-1, BRANCHING, self.width)
                for groups in all_groups.split(NUMBERS_AT_A_TIME // self.width):
                    pooled = groups.mean(1) if self.averages else groups.amax(1)
                    file.write(pooled.numpy().data)
        return table


FeatureTables = Mapping[str, FeatureTable]  # by modality


def read_frames(video: Video, modality: str, width: int, stride: int = 1) -> Iterator[np.ndarray]:
    """Yield the features of every `stride`-th frame, in blocks of [frames, width]. Raise InputError for bad ones."""
    if modality not in video.features:
        raise InputError(f"{video.name}: has no {modality!r} features")
    features = video.features[modality]
    if features.shape[1] != width:
        raise InputError(f"{video.name}: {modality!r} has {features.shape[1]} numbers a frame, not {width}")
    block_frames = NUMBERS_AT_A_TIME // width * stride
    for start in range(0, video.frames, block_frames):
        end = min(start + block_frames, video.frames)
        rows = np.asarray(features[start:end:stride], np.float32)
        if not np.isfinite(rows).all():
            row, column = np.argwhere(~np.isfinite(rows))[0]
            source = getattr(features, "source", f"{video.name}, {modality!r}")
            raise InputError(f"{source}: frame {start + row * stride}, feature {column} is {rows[row, column]}")
        yield rows
