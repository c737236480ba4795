"""A video as a short row of numbers for each step of the sliding window: its features along their principal axes."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from firsthand.actions.data.dataset import Video
from firsthand.actions.data.feature_table import NUMBERS_AT_A_TIME, FeatureTable, FeatureTables
from firsthand.actions.data.windows import step_spans
from firsthand.actions.model_card import ModelCard

AXES = 48  # of each modality
SAMPLED_STEPS = 4096
NEARBY_STEPS = 10  # a change is judged against the others within about this many steps


def fit_principal_axes(videos: Sequence[Video], card: ModelCard, tables: FeatureTables) -> dict[str, np.ndarray]:
    """Return `axes.MODALITY` [width, axes], which give each modality the same power, and the `spreads` along them."""
    statistics = {}
    spreads = []
    for modality, table in tables.items():
        spans = np.hstack([_table_spans(video, card, table) for video in videos])
        most_steps = min(SAMPLED_STEPS, 8 * NUMBERS_AT_A_TIME // table.width)
        stride = 1 + spans.shape[1] // most_steps
        sample = table.pool(*spans[:, ::stride])
        _, singular_values, axes = torch.svd_lowrank(sample, min(AXES + 16, *sample.shape), niter=4)
        spread = (singular_values[:AXES] / len(sample) ** 0.5).clamp(min=1e-3)
        power = spread.square().mean().sqrt().clamp(min=0.1)
        statistics[f"axes.{modality}"] = (axes[:, :AXES] / power).numpy()
        spreads.append((spread / power).numpy())
    return statistics | {"spreads": np.concatenate(spreads)}


def step_features(video: Video, card: ModelCard, tables: FeatureTables, statistics: Mapping[str, np.ndarray]) -> Tensor:
    """Return [steps, axes of all modalities]."""
    by_modality = []
    for modality, table in tables.items():
        spans = _table_spans(video, card, table)
        axes = torch.from_numpy(statistics[f"axes.{modality}"])
        block_count = 1 + spans.shape[1] * table.width // NUMBERS_AT_A_TIME
        projected = [table.pool(starts, ends) @ axes for starts, ends in np.array_split(spans, block_count, 1)]
        by_modality.append(torch.cat(projected))
    return torch.cat(by_modality, 1)


def feature_changes(features: Tensor) -> np.ndarray:
    """Return how much more [steps, axes] change before each step than they do nearby, in standard deviations."""
    smooth = np.apply_along_axis(_blur, 0, features.numpy(), 1)
    speed = np.linalg.norm(np.diff(smooth, axis=0, prepend=smooth[:1]), axis=1)
    speed[0] = speed.mean()
    log_speed = np.log(speed + 0.1 * speed.mean() + 1e-6)
    return (log_speed - _blur(log_speed, NEARBY_STEPS)) / max(log_speed.std(), 0.1)


def _table_spans(video: Video, card: ModelCard, table: FeatureTable) -> np.ndarray:
    """Return [2, steps]: the start and the end of each step, as rows of the table."""
    return np.stack(step_spans(video, card.settings.window_s)) + table.offsets[video.name]


def _blur(values: np.ndarray, spread: int) -> np.ndarray:
    gaussian = np.exp(-0.5 * (np.arange(-3 * spread, 3 * spread + 1) / spread) ** 2)
    return np.convolve(np.pad(values, 3 * spread, "symmetric"), gaussian / gaussian.sum(), "valid")
