"""From windows of videos to the tensors that a network reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from firsthand.actions.card import Card
from firsthand.actions.data import Video
from firsthand.actions.feature_table import FeatureTable
from firsthand.actions.label_table import LabelTable
from firsthand.actions.snippets import Windows, past_snippets, sampled_frames, surrounding_snippets

FRAMES_READ = {"sample": 1, "gru": 8, "bilstm": 8}  # from each snippet, by the poolings that do not read them all
Tables = Mapping[str, FeatureTable]


@dataclass(frozen=True)
class Batch:
    snippets: Tensor  # [windows, snippets of all scales, features], or a few frames for each snippet
    history: Tensor | None = None

    def to(self, device: torch.device) -> "Batch":
        return Batch(self.snippets.to(device), None if self.history is None else self.history.to(device))


def feature_tables(videos: Sequence[Video], card: Card, statistics: Mapping[str, np.ndarray]) -> Tables:
    averages = card.settings.pooling == "mean"
    return {name: FeatureTable(videos, name, statistics[f"scale.{name}"], averages) for name in card.widths}


class Inputs:
    """The labels of `videos` are those that the network observes. `tables` may hold further videos."""

    def __init__(self, videos: Sequence[Video], card: Card, tables: Tables) -> None:
        self._card, self._settings, self._tables = card, card.settings, tables
        self._fps, self._frames = np.array([one.fps for one in videos]), np.array([one.frames for one in videos])
        self._offsets = {name: np.array([table.offsets[one.name] for one in videos]) for name, table in tables.items()}
        self._labels = LabelTable(videos, card.classes, card.codes) if card.settings.reads_labels else None

    def batch(self, windows: Windows, modalities: Sequence[str]) -> Batch:
        settings, fps = self._settings, self._fps[windows.video]
        if settings.anticipates:
            starts, ends = past_snippets(windows.end, fps, settings)
        else:
            starts, ends = surrounding_snippets(windows, fps, self._frames[windows.video], settings)
        if settings.pooling in FRAMES_READ:
            starts, ends = sampled_frames(starts, ends, FRAMES_READ[settings.pooling])
        pooled, history = [], None
        for name in modalities:
            offsets = self._offsets[name][windows.video, None]
            pooled.append(self._tables[name].pooled(starts + offsets, ends + offsets))
        if self._labels:
            pooled.append(self._labels.pooled(windows.video, starts, ends, settings.pooling == "mean"))
            history = self._labels.history(windows, fps, self._card.typical_s) if settings.history else None
        return Batch(torch.cat(pooled, 2), history)
