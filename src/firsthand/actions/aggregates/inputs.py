"""From windows of videos to the tensors that a network reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from firsthand.actions.aggregates.snippets import Windows, past_snippets, sampled_frames, surrounding_snippets
from firsthand.actions.data.dataset import Video
from firsthand.actions.data.feature_table import FeatureTable, feature_scale
from firsthand.actions.data.label_table import LabelTable
from firsthand.actions.model_card import ModelCard

FRAMES_READ = {"sample": 1, "gru": 8, "bilstm": 8}  # from each snippet, by the poolings that do not read them all
CENTRED_ACTIONS = 20  # a video as long as this many typical actions is centred in full
FeatureTables = Mapping[str, FeatureTable]


@dataclass(frozen=True)
class SnippetBatch:
    snippets: Tensor  # [windows, snippets of all scales, features], or a few frames for each snippet
    history: Tensor | None = None

    def to(self, device: torch.device) -> "SnippetBatch":
        return SnippetBatch(self.snippets.to(device), None if self.history is None else self.history.to(device))


def feature_tables(videos: Sequence[Video], card: ModelCard, statistics: Mapping[str, np.ndarray]) -> FeatureTables:
    averages = card.settings.pooling == "mean"
    tables = {}
    for name in card.widths:
        scales = [statistics[f"scale.{name}"]] * len(videos)
        if card.settings.centring:
            scales = [_centred(video, name, scales[0], card) for video in videos]
        tables[name] = FeatureTable(videos, name, scales, averages)
    return tables


def _centred(video: Video, modality: str, scale: np.ndarray, card: ModelCard) -> np.ndarray:
    """A long video's mean tells of its person and its room. A short one's tells of its actions, and mostly stays."""
    share = min(video.duration_s / card.typical_s / CENTRED_ACTIONS, 1) ** 2
    own = feature_scale([video], modality, scale.shape[1])
    return np.stack([scale[0] + share * (own[0] - scale[0]), scale[1]])


class SnippetPooler:
    """The labels of `videos` are those that the network observes. `tables` may hold further videos."""

    def __init__(self, videos: Sequence[Video], card: ModelCard, tables: FeatureTables) -> None:
        self._card, self._settings, self._tables = card, card.settings, tables
        self._fps, self._frames = np.array([one.fps for one in videos]), np.array([one.frames for one in videos])
        self._offsets = {name: np.array([table.offsets[one.name] for one in videos]) for name, table in tables.items()}
        self._labels = LabelTable(videos, card.classes, card.codes) if card.settings.reads_labels else None

    def batch(self, windows: Windows, modalities: Sequence[str]) -> SnippetBatch:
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
        return SnippetBatch(torch.cat(pooled, 2), history)
