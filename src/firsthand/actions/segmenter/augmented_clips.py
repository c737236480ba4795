"""What a U-Net is trained on: stretches of the tracks, warped in time and made to look like a new person's."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from firsthand.actions.aggregates.network import Targets
from firsthand.actions.data.dataset import UNLABELLED, Video
from firsthand.actions.data.windows import step_spans
from firsthand.actions.model_card import ModelCard

STEPS = 256
OVERHANG = 8  # steps past a video's ends, so that the network learns how videos begin and end
WARP = 0.4  # the spread of the logarithm of the pace
# The strengths of the faults, for a crop of which they are then multiplied by up to 1.5.
OTHER_CROPS, NOISE, DISTORTION = 0.3, 0.5, 1.2
DROPPED_AXES = 0.1


class AugmentedClips:
    """There is one around each labelled step."""

    def __init__(self, videos: Sequence[Video], tracks: Sequence[Tensor], card: ModelCard, spreads: np.ndarray) -> None:
        self._rows, self._spreads = torch.cat(list(tracks)), torch.from_numpy(spreads)
        middles = [np.add(*step_spans(video, card.settings.window_s)) // 2 for video in videos]
        labels = [video.frame_labels(card.classes)[one] for video, one in zip(videos, middles, strict=True)]
        self._labels, self._edges = np.concatenate(labels), np.cumsum([0, *map(len, tracks)])
        self._centres = np.flatnonzero(self._labels != UNLABELLED)

    def __len__(self) -> int:
        return len(self._centres)

    def batch(self, chosen: np.ndarray, rng: np.random.Generator, device: torch.device) -> tuple[Tensor, Targets]:
        centres = self._centres[chosen, None]
        video = np.searchsorted(self._edges, centres, "right")
        first, end = self._edges[video - 1], self._edges[video]
        pace = WARP * (rng.normal(0, 0.6, centres.shape) + _drift(len(chosen), 1, 16)[..., 0].numpy())
        times = np.exp(pace).cumsum(1)
        times += centres - times[:, STEPS // 2, None]
        times -= np.maximum(times[:, -1:] - end - OVERHANG, 0)
        times += np.maximum(first - OVERHANG - times[:, :1], 0)
        steps, is_inside = times.clip(first, end - 1).astype(int), (first <= times) & (times < end)
        tracks = degraded(self._rows[steps], self._spreads) * torch.from_numpy(is_inside)[..., None]
        labels = torch.from_numpy(np.where(is_inside, self._labels[steps], UNLABELLED))
        return tracks.to(device), {"action": labels.to(device)}


def degraded(tracks: Tensor, spreads: Tensor) -> Tensor:
    """Faults that last, as a new video's do. Noise that is fresh at each step would just be averaged away."""
    count, _, axes = tracks.shape
    others = tracks.roll(1, 0) * _drift(count, 1, 4) + tracks.roll(-1, 0).flip(1) * _drift(count, 1, 24)
    noise = _drift(count, axes, 3) + _drift(count, axes, 16) + 0.7 * torch.randn(count, 1, axes)
    distortion = tracks / spreads.sqrt() @ torch.randn(count, axes, axes) / axes**0.5
    faults = OTHER_CROPS * others + spreads * (NOISE * noise + DISTORTION * distortion)
    tracks = tracks + 1.5 * torch.rand(count, 1, 1) * faults
    gain = (0.25 * torch.randn(count, 1, 1) - 0.15).exp() / tracks.square().mean((1, 2), keepdim=True).sqrt()
    return tracks * functional.dropout(gain.expand(count, 1, axes), DROPPED_AXES)


def _drift(count: int, width: int, lasting: int) -> Tensor:
    """[count, STEPS, width]: noise of about unit spread, which takes a new value every `lasting` steps."""
    knots, phase = torch.randn(count, STEPS // lasting + 3, width), int(torch.randint(lasting, ()))
    lines = torch.lerp(knots[:, :-1, None], knots[:, 1:, None], torch.arange(lasting)[:, None] / lasting)
    return 1.2 * lines.flatten(1, 2)[:, phase : phase + STEPS]
