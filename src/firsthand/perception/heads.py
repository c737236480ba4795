"""The trained part of perception: low-rank changes to the backbone, and the layers on its tokens."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from firsthand.perception.backbone import Backbone, Block, Dense

WIDTH = 192
CHANNELS = 4  # left hand, right hand, held by the left, held by the right
MASK_CELLS = 4  # mask cells along one side of a patch
FREQUENCIES = 4
ADAPTED_LAYERS = ("qkv", "mix", "expand", "reduce")


class Prediction(NamedTuple):
    present: Tensor  # [batch, side] logits
    holding: Tensor  # [batch, side] logits
    masks: Tensor  # [batch, channel, rows * MASK_CELLS, columns * MASK_CELLS] logits
    boxes: Tensor  # [batch, channel, patch, 4]: each patch's vote for the box of the thing it lies on
    trust: Tensor  # [batch, channel, patch] logits of that vote's IoU


class Adapter(nn.Module):
    """A low-rank change to one weight matrix. It is added at load, so it costs no time per frame."""

    def __init__(self, inputs: int, outputs: int, rank: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(rank, inputs) / math.sqrt(inputs))
        self.up = nn.Parameter(torch.zeros(outputs, rank))

    def forward(self) -> Tensor:
        return self.up @ self.down


class Heads(nn.Module):
    def __init__(self, backbone: Backbone, rank: int = 16) -> None:
        super().__init__()
        layers = [getattr(block, name) for block in backbone.blocks for name in ADAPTED_LAYERS]
        self.adapters = nn.ModuleList(Adapter(one.in_features, one.out_features, rank) for one in layers)
        self.project = Dense(3 * backbone.width, WIDTH)
        self.place = Dense(4 * FREQUENCIES, WIDTH)
        self.side_tokens = nn.Parameter(0.02 * torch.randn(1, 2, WIDTH))
        self.blocks = nn.Sequential(*(Block(WIDTH, 2 * WIDTH) for _ in range(2)))
        self.norm = nn.LayerNorm(WIDTH)
        self.state = Dense(WIDTH, 2)
        self.hidden = Dense(WIDTH, 2 * WIDTH, gelu=True)
        self.mask = Dense(2 * WIDTH, CHANNELS * MASK_CELLS**2)
        self.vote = Dense(2 * WIDTH, CHANNELS * 5)
        nn.init.constant_(self.mask.bias, -3.0)

    def adapted_weights(self, backbone: Backbone) -> dict[str, Tensor]:
        """The backbone's changed matrices, by parameter name."""
        names = [f"blocks.{i}.{name}.weight" for i in range(len(backbone.blocks)) for name in ADAPTED_LAYERS]
        return {
            name: backbone.get_parameter(name) + adapter()
            for name, adapter in zip(names, self.adapters, strict=True)
        }

    def forward(self, taps: list[Tensor], rows: int, columns: int) -> Prediction:
        centres = patch_centres(rows, columns, taps[0].device)
        angles = (centres[..., None] * math.pi * 2 ** torch.arange(FREQUENCIES).to(centres)).flatten(1)
        x = self.project(torch.cat(taps, dim=-1)[:, 1:])
        x = x + self.place(torch.cat([angles.sin(), angles.cos()], dim=1).to(x.dtype))
        x = self.norm(self.blocks(torch.cat([self.side_tokens.expand(len(x), -1, -1), x], dim=1)))
        present, holding = self.state(x[:, :2]).float().unbind(-1)
        x = self.hidden(x[:, 2:])
        masks = F.pixel_shuffle(self.mask(x).float().mT.unflatten(2, (rows, columns)), MASK_CELLS)
        votes = self.vote(x).float().unflatten(2, (CHANNELS, 5)).transpose(1, 2)
        # A box must contain the patch that votes for it, give or take the patch's own extent.
        reach = 0.15 * F.softplus(votes[..., :4]) - 0.03
        boxes = torch.cat([centres - reach[..., :2], centres + reach[..., 2:]], dim=-1)
        return Prediction(present, holding, masks, boxes, votes[..., 4])


def patch_centres(rows: int, columns: int, device: torch.device | None = None) -> Tensor:
    """[rows * columns, 2]: x and y in 0..1."""
    ys, xs = ((torch.arange(count, device=device) + 0.5) / count for count in (rows, columns))
    return torch.cartesian_prod(ys, xs).flip(1)
