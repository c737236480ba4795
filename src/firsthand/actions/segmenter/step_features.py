"""A video as a short row of numbers for each step of its sliding window: its features along their main axes."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from firsthand.actions.aggregates.inputs import FeatureTables
from firsthand.actions.data.dataset import Video
from firsthand.actions.data.feature_table import CHUNK_NUMBERS, FeatureTable
from firsthand.actions.data.windows import step_spans
from firsthand.actions.model_card import ModelCard

AXES = 48  # of each modality
SAMPLED_STEPS = 4096
STEADY_STEPS = 10  # a change is judged against the others within about this many steps


def track_statistics(videos: Sequence[Video], card: ModelCard, tables: FeatureTables) -> dict[str, np.ndarray]:
    """`axes.MODALITY` [width, axes], which give each modality the same power, and the `spreads` along them all."""
    statistics, spreads = {}, []
    for name, table in tables.items():
        spans = np.hstack([_spans(video, card, table) for video in videos])
        most = min(SAMPLED_STEPS, 8 * CHUNK_NUMBERS // table.width)
        sample = table.pooled(*spans[:, :: 1 + spans.shape[1] // most])
        _, lengths, axes = torch.svd_lowrank(sample, min(AXES + 16, *sample.shape), niter=4)
        spread = (lengths[:AXES] / len(sample) ** 0.5).clamp(min=1e-3)
        power = spread.square().mean().sqrt().clamp(min=0.1)
        statistics[f"axes.{name}"] = (axes[:, :AXES] / power).numpy()
        spreads.append((spread / power).numpy())
    return statistics | {"spreads": np.concatenate(spreads)}


def track_of(video: Video, card: ModelCard, tables: FeatureTables, statistics: Mapping[str, np.ndarray]) -> Tensor:
    """[steps, axes of all modalities]."""
    parts = []
    for name, table in tables.items():
        spans, axes = _spans(video, card, table), torch.from_numpy(statistics[f"axes.{name}"])
        chunks = np.array_split(spans, 1 + spans.shape[1] * table.width // CHUNK_NUMBERS, 1)
        parts.append(torch.cat([table.pooled(*chunk) @ axes for chunk in chunks]))
    return torch.cat(parts, 1)


def changes_of(track: Tensor) -> np.ndarray:
    """How much more the track changes before each step than it does nearby, in standard deviations."""
    rows = np.apply_along_axis(_blurred, 0, track.numpy(), 1)
    speed = np.linalg.norm(np.diff(rows, axis=0, prepend=rows[:1]), axis=1)
    speed[0] = speed.mean()
    logs = np.log(speed + 0.1 * speed.mean() + 1e-6)
    return (logs - _blurred(logs, STEADY_STEPS)) / max(logs.std(), 0.1)


def _spans(video: Video, card: ModelCard, table: FeatureTable) -> np.ndarray:
    return np.stack(step_spans(video, card.settings.window_s)) + table.offsets[video.name]


def _blurred(values: np.ndarray, spread: int) -> np.ndarray:
    bell = np.exp(-0.5 * (np.arange(-3 * spread, 3 * spread + 1) / spread) ** 2)
    return np.convolve(np.pad(values, 3 * spread, "symmetric"), bell / bell.sum(), "valid")
