"""Convolutions over time, down and up again, which label every step of a track with dozens of actions in view."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from firsthand.actions.aggregates.network import Targets, cross_entropy
from firsthand.base.hardware import choose_hardware

WIDTH, LEVELS, KERNEL = 48, 5, 5
DROPOUT = 0.2
CHUNK, MARGIN = 8192, 512  # steps at a time, and more than any step sees to either side


class UNet(nn.Module):
    """Tracks are [batch, steps, axes]."""

    def __init__(self, axes: int, classes: int) -> None:
        super().__init__()
        self.enter, self.leave = nn.Linear(axes, WIDTH), nn.Linear(WIDTH, classes)
        self.down = nn.ModuleList(Convolution() for _ in range(LEVELS))
        self.bottom = Convolution()
        self.up = nn.ModuleList(Convolution() for _ in range(LEVELS))

    def forward(self, tracks: Tensor) -> Tensor:
        steps, skipped = tracks.shape[1], []
        hidden = self.enter(functional.pad(tracks, (0, 0, 0, -steps % 2**LEVELS)))
        for layer in self.down:
            skipped.append(hidden := layer(hidden))
            hidden = (hidden[:, ::2] + hidden[:, 1::2]) / 2
        hidden = self.bottom(hidden)
        for layer in self.up:
            hidden = layer((hidden.repeat_interleave(2, 1) + skipped.pop()) * 0.5**0.5)
        return self.leave(functional.layer_norm(hidden, [WIDTH]))[:, :steps]

    def loss(self, tracks: Tensor, targets: Targets) -> Tensor:
        with choose_hardware(tracks.device.type).autocast():
            logits = self(tracks)
        return cross_entropy(logits.float(), targets["action"])

    @torch.no_grad()
    def probabilities(self, track: Tensor) -> Tensor:
        """[steps, classes] for one track of any length."""
        parts = []
        for first in range(0, len(track), CHUNK):
            lead = min(first, MARGIN)
            parts.append(self(track[None, first - lead : first + CHUNK + MARGIN])[0, lead : lead + CHUNK])
        return torch.cat(parts).softmax(1)


class Convolution(nn.Module):
    """A residual layer. As one matrix product, it keeps the channels last for the normalisation."""

    def __init__(self) -> None:
        super().__init__()
        self.mix = nn.Linear(KERNEL * WIDTH, WIDTH)

    def forward(self, hidden: Tensor) -> Tensor:
        padded = functional.pad(functional.layer_norm(hidden, [WIDTH]), (0, 0, KERNEL // 2, KERNEL // 2))
        update = self.mix(torch.cat([padded[:, one : one + hidden.shape[1]] for one in range(KERNEL)], 2)).relu()
        # Whole channels are dropped, since a neighbouring step would fill in for a single number.
        return hidden + update * functional.dropout(torch.ones_like(update[:, :1]), DROPOUT, self.training)
