"""The mean and the spread by which features are standardised. A scale is the two as [2, width]."""

from collections.abc import Mapping, Sequence

import numpy as np

from firsthand.actions.data.dataset import Video
from firsthand.actions.data.feature_table import FeatureTable, FeatureTables, read_frames
from firsthand.actions.model_card import ModelCard

SAMPLED_FRAMES = 20_000
CENTRED_ACTIONS = 20  # a video as long as this many typical actions is centred in full


def feature_scale(videos: Sequence[Video], modality: str, width: int) -> np.ndarray:
    """Return the scale of a modality, from a sample of the frames."""
    stride = 1 + sum(video.frames for video in videos) // SAMPLED_FRAMES
    sample = np.concatenate([rows for video in videos for rows in read_frames(video, modality, width, stride)])
    spread = sample.std(0, dtype=np.float64)
    # A feature that hardly varies in the sample would otherwise be blown up where it does.
    least_spread = spread.mean() / 4 if spread.any() else 1.0
    return np.stack([sample.mean(0, dtype=np.float64), np.maximum(spread, least_spread)]).astype(np.float32)


def standardised_tables(
    videos: Sequence[Video], card: ModelCard, statistics: Mapping[str, np.ndarray]
) -> FeatureTables:
    """Return a table of each modality that the model reads, standardised by the scale of its training set."""
    tables = {}
    for modality in card.widths:
        scale = statistics[f"scale.{modality}"]
        if card.settings.centring:
            scales = [_centred_scale(video, modality, scale, card.typical_s) for video in videos]
        else:
            scales = [scale] * len(videos)
        tables[modality] = FeatureTable(videos, modality, scales, averages=card.settings.pooling == "mean")
    return tables


def _centred_scale(video: Video, modality: str, scale: np.ndarray, typical_s: float) -> np.ndarray:
    """Move the scale's mean towards the video's own, the more so the longer the video is.

    A long video's mean tells of its person and its room. A short one's tells of its actions, and must stay.
    """
    mean, spread = scale
    video_mean, _ = feature_scale([video], modality, len(mean))
    share = min(video.duration_s / typical_s / CENTRED_ACTIONS, 1) ** 2
    return np.stack([mean + share * (video_mean - mean), spread])
