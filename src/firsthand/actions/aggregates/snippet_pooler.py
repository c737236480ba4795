"""From windows of videos to the pooled snippets that a network reads."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from firsthand.actions.aggregates.snippets import (
    SAMPLED_FRAMES_BY_POOLING,
    past_snippets,
    sampled_frames,
    surrounding_snippets,
)
from firsthand.actions.data.dataset import Video
from firsthand.actions.data.feature_table import FeatureTables
from firsthand.actions.data.label_table import LabelTable
from firsthand.actions.data.windows import Windows
from firsthand.actions.model_card import ModelCard


@dataclass(frozen=True)
class SnippetBatch:
    """A network's input for some windows."""

    snippets: Tensor  # [windows, snippets of all scales, features], or a few frames for each snippet
    history: Tensor | None = None  # see `LabelTable.history`

    def to(self, device: torch.device) -> "SnippetBatch":
        history = None if self.history is None else self.history.to(device)
        return SnippetBatch(self.snippets.to(device), history)


class SnippetPooler:
    """Pools features and labels over the snippets of any windows of `videos`.

    The labels of `videos` are those that the network observes. `tables` may hold further videos.
    """

    def __init__(self, videos: Sequence[Video], card: ModelCard, tables: FeatureTables) -> None:
        self._card = card
        self._tables = tables
        self._fps = np.array([video.fps for video in videos])
        self._frames = np.array([video.frames for video in videos])
        self._offsets = {}
        for modality, table in tables.items():
            self._offsets[modality] = np.array([table.offsets[video.name] for video in videos])
        self._labels = LabelTable(videos, card.classes, card.label_codes) if card.settings.reads_labels else None

    def batch(self, windows: Windows, modalities: Sequence[str]) -> SnippetBatch:
        """Return the windows' snippets. The features of `modalities` stand side by side, and then the labels."""
        settings = self._card.settings
        starts, ends = self._snippet_spans(windows)
        pooled = []
        for modality in modalities:
            offsets = self._offsets[modality][windows.video, None]
            pooled.append(self._tables[modality].pool(starts + offsets, ends + offsets))

        history = None
        if self._labels:
            pooled.append(self._labels.pool(windows.video, starts, ends, averages=settings.pooling == "mean"))
            if settings.history:
                history = self._labels.history(windows, self._fps[windows.video], self._card.typical_s)
        return SnippetBatch(torch.cat(pooled, 2), history)

    def _snippet_spans(self, windows: Windows) -> tuple[np.ndarray, np.ndarray]:
        settings = self._card.settings
        fps = self._fps[windows.video]
        if settings.anticipates:
            starts, ends = past_snippets(windows.end, fps, settings)
        else:
            starts, ends = surrounding_snippets(windows, fps, self._frames[windows.video], settings)
        if settings.pooling in SAMPLED_FRAMES_BY_POOLING:
            return sampled_frames(starts, ends, SAMPLED_FRAMES_BY_POOLING[settings.pooling])
        return starts, ends
