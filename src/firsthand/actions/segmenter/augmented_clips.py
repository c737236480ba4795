"""What a U-Net is trained on: clips of step features, warped in time and made to look like a new person's."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from firsthand.actions.data.dataset import UNLABELLED, Video
from firsthand.actions.data.windows import step_spans
from firsthand.actions.losses import NamedTensors
from firsthand.actions.model_card import ModelCard

CLIP_STEPS = 256
OVERHANG = 8  # steps past a video's ends, so that the network learns how videos begin and end
WARP = 0.4  # the spread of the logarithm of the pace
# The strengths of the faults. Each clip multiplies them by up to 1.5.
OTHER_CLIPS = 0.3
NOISE = 0.5
DISTORTION = 1.2
DROPPED_AXES = 0.1


class AugmentedClips:
    """A clip around each labelled step. `features` has each video's [steps, axes], and `spreads` is [axes]."""

    def __init__(
        self, videos: Sequence[Video], features: Sequence[Tensor], card: ModelCard, spreads: np.ndarray
    ) -> None:
        self._features = torch.cat(list(features))
        self._spreads = torch.from_numpy(spreads)
        self._video_edges = np.cumsum([0, *map(len, features)])
        labels = []
        for video in videos:
            starts, ends = step_spans(video, card.settings.window_s)
            labels.append(video.frame_labels(card.classes)[(starts + ends) // 2])
        self._labels = np.concatenate(labels)
        self._centres = np.flatnonzero(self._labels != UNLABELLED)

    def __len__(self) -> int:
        return len(self._centres)

    def batch(self, chosen: np.ndarray, rng: np.random.Generator, device: torch.device) -> tuple[Tensor, NamedTensors]:
        """Return the chosen clips [clips, CLIP_STEPS, axes], and their labels."""
        centres = self._centres[chosen, None]
        next_video = np.searchsorted(self._video_edges, centres, "right")
        video_start = self._video_edges[next_video - 1]
        video_end = self._video_edges[next_video]

        log_pace = WARP * (rng.normal(0, 0.6, centres.shape) + _drift(len(chosen), 1, 16)[..., 0].numpy())
        times = np.exp(log_pace).cumsum(1)
        times += centres - times[:, CLIP_STEPS // 2, None]
        times -= np.maximum(times[:, -1:] - video_end - OVERHANG, 0)
        times += np.maximum(video_start - OVERHANG - times[:, :1], 0)
        steps = times.clip(video_start, video_end - 1).astype(int)
        is_inside = (video_start <= times) & (times < video_end)

        clips = _degrade(self._features[steps], self._spreads) * torch.from_numpy(is_inside)[..., None]
        labels = torch.from_numpy(np.where(is_inside, self._labels[steps], UNLABELLED))
        return clips.to(device), {"action": labels.to(device)}


def _degrade(clips: Tensor, spreads: Tensor) -> Tensor:
    """Add faults that last, as a new video's do. Noise that is fresh at each step would just be averaged away."""
    count, _, axes = clips.shape
    other_clips = clips.roll(1, 0) * _drift(count, 1, 4) + clips.roll(-1, 0).flip(1) * _drift(count, 1, 24)
    noise = _drift(count, axes, 3) + _drift(count, axes, 16) + 0.7 * torch.randn(count, 1, axes)
    distortion = clips / spreads.sqrt() @ torch.randn(count, axes, axes) / axes**0.5
    faults = OTHER_CLIPS * other_clips + spreads * (NOISE * noise + DISTORTION * distortion)
    clips = clips + 1.5 * torch.rand(count, 1, 1) * faults

    power = clips.square().mean((1, 2), keepdim=True).sqrt()
    gain = (0.25 * torch.randn(count, 1, 1) - 0.15).exp() / power
    return clips * functional.dropout(gain.expand(count, 1, axes), DROPPED_AXES)


def _drift(count: int, width: int, period: int) -> Tensor:
    """Return [count, CLIP_STEPS, width]: noise of about unit spread, which takes a new value every `period` steps."""
    knots = torch.randn(count, CLIP_STEPS // period + 3, width)
    phase = int(torch.randint(period, ()))
    lines = torch.lerp(knots[:, :-1, None], knots[:, 1:, None], torch.arange(period)[:, None] / period)
    return 1.2 * lines.flatten(1, 2)[:, phase : phase + CLIP_STEPS]
