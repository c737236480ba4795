"""Convolutions over time, down and up again, which label every step of a video with dozens of actions in view."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from firsthand.actions.losses import NamedTensors, cross_entropy
from firsthand.base.hardware import choose_hardware

WIDTH = 48
LEVELS = 5
KERNEL = 5
DROPOUT = 0.2
STEPS_AT_A_TIME = 8192
MARGIN_STEPS = 512  # more than any step sees to either side


class UNet(nn.Module):
    """A temporal U-Net over step features."""

    def __init__(self, axis_count: int, class_count: int) -> None:
        super().__init__()
        self.enter = nn.Linear(axis_count, WIDTH)
        self.leave = nn.Linear(WIDTH, class_count)
        self.down = nn.ModuleList(ResidualConvolution() for _ in range(LEVELS))
        self.bottom = ResidualConvolution()
        self.up = nn.ModuleList(ResidualConvolution() for _ in range(LEVELS))

    def forward(self, features: Tensor) -> Tensor:
        """Take [batch, steps, axes], and return logits [batch, steps, classes]."""
        step_count = features.shape[1]
        hidden = self.enter(functional.pad(features, (0, 0, 0, -step_count % 2**LEVELS)))
        skipped = []
        for layer in self.down:
            hidden = layer(hidden)
            skipped.append(hidden)
            hidden = (hidden[:, ::2] + hidden[:, 1::2]) / 2
        hidden = self.bottom(hidden)
        for layer in self.up:
            hidden = layer((hidden.repeat_interleave(2, 1) + skipped.pop()) * 0.5**0.5)
        return self.leave(functional.layer_norm(hidden, [WIDTH]))[:, :step_count]

    def loss(self, features: Tensor, targets: NamedTensors) -> Tensor:
        with choose_hardware(features.device.type).autocast():
            logits = self(features)
        return cross_entropy(logits.float(), targets["action"])

    @torch.no_grad()
    def probabilities(self, features: Tensor) -> Tensor:
        """Take one video's [steps, axes], of any length, and return [steps, classes]."""
        logits = []
        for first in range(0, len(features), STEPS_AT_A_TIME):
            lead = min(first, MARGIN_STEPS)
            with_margins = features[None, first - lead : first + STEPS_AT_A_TIME + MARGIN_STEPS]
            logits.append(self(with_margins)[0, lead : lead + STEPS_AT_A_TIME])
        return torch.cat(logits).softmax(1)


class ResidualConvolution(nn.Module):
    """A layer over [batch, steps, WIDTH]. As one matrix product, it keeps the channels last for the normalisation."""

    def __init__(self) -> None:
        super().__init__()
        self.mix = nn.Linear(KERNEL * WIDTH, WIDTH)

    def forward(self, hidden: Tensor) -> Tensor:
        step_count = hidden.shape[1]
        padded = functional.pad(functional.layer_norm(hidden, [WIDTH]), (0, 0, KERNEL // 2, KERNEL // 2))
        neighbours = torch.cat([padded[:, shift : shift + step_count] for shift in range(KERNEL)], 2)
        update = self.mix(neighbours).relu()
        # Whole channels are dropped, since a neighbouring step would fill in for a single number.
        channel_mask = functional.dropout(torch.ones_like(update[:, :1]), DROPOUT, self.training)
        return hidden + update * channel_mask
