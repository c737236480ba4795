"""The trained part of perception: low-rank changes to the backbone, and the layers on its tokens."""

import math
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from firsthand.perception.backbone import PATCH, Backbone, Block, Dense

WIDTH = 192
FINE_WIDTH = 80
CHANNELS = 4  # left hand, right hand, held by the left, held by the right
MASK_CELLS = 4  # mask cells along one side of a patch
VOTE_CELLS = 2  # and cells that vote for boxes
FREQUENCIES = 4
ADAPTED_LAYERS = ("qkv", "mix", "expand", "reduce")


class Prediction(NamedTuple):
    present: Tensor  # [batch, side] logits
    holding: Tensor  # [batch, side] logits
    masks: Tensor  # [batch, channel, rows * MASK_CELLS, columns * MASK_CELLS] logits
    boxes: Tensor  # [batch, channel, cell, 4]: each cell's vote for the box of the thing it lies on
    trust: Tensor  # [batch, channel, cell] logits of that vote's IoU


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
        # Tools are often thinner than a patch, so the last layers work on a finer grid, with the pixels.
        self.spread = Dense(WIDTH, FINE_WIDTH * VOTE_CELLS**2)
        self.detail = nn.Conv2d(3, FINE_WIDTH, PATCH // VOTE_CELLS, PATCH // VOTE_CELLS)
        self.refine = nn.ModuleList(nn.Conv2d(FINE_WIDTH, FINE_WIDTH, 3, padding=1) for _ in range(2))
        self.mask = Dense(FINE_WIDTH, CHANNELS * (MASK_CELLS // VOTE_CELLS) ** 2)
        self.vote = Dense(FINE_WIDTH, CHANNELS * 5)
        nn.init.constant_(self.mask.bias, -3.0)

    def adapted_weights(self, backbone: Backbone) -> dict[str, Tensor]:
        """The backbone's changed matrices, by parameter name."""
        names = [f"blocks.{i}.{name}.weight" for i in range(len(backbone.blocks)) for name in ADAPTED_LAYERS]
        return {
            name: backbone.get_parameter(name) + adapter() for name, adapter in zip(names, self.adapters, strict=True)
        }

    @torch.no_grad()
    def adapt(self, backbone: Backbone) -> None:
        """Move the changes into the backbone, for good."""
        backbone.load_state_dict(self.adapted_weights(backbone), strict=False, assign=True)
        del self.adapters

    def forward(self, pixels: Tensor, taps: list[Tensor]) -> Prediction:
        rows, columns = pixels.shape[2] // PATCH, pixels.shape[3] // PATCH
        centres = patch_centres(rows, columns, pixels.device)
        angles = (centres[..., None] * math.pi * 2 ** torch.arange(FREQUENCIES, device=pixels.device)).flatten(1)
        x = self.project(torch.cat(taps, dim=-1)[:, 1:])
        x = x + self.place(torch.cat([angles.sin(), angles.cos()], dim=1).to(x.dtype))
        x = self.norm(self.blocks(torch.cat([self.side_tokens.expand(len(x), -1, -1), x], dim=1)))
        present, holding = self.state(x[:, :2]).float().unbind(-1)

        fine = F.pixel_shuffle(self.spread(x[:, 2:]).mT.unflatten(2, (rows, columns)), VOTE_CELLS)
        fine = (fine + self.detail((4 * pixels - 2).to(fine.dtype))).contiguous(memory_format=torch.channels_last)
        for layer in self.refine:
            fine = fine + layer(F.gelu(fine))
        x = F.gelu(fine).flatten(2).mT
        masks = F.pixel_shuffle(self.mask(x).float().mT.unflatten(2, fine.shape[2:]), MASK_CELLS // VOTE_CELLS)
        votes = self.vote(x).float().unflatten(2, (CHANNELS, 5)).transpose(1, 2)
        # A box must contain the cell that votes for it, give or take the cell's own extent.
        reach = 0.15 * F.softplus(votes[..., :4].contiguous()) - 0.015
        centres = patch_centres(rows * VOTE_CELLS, columns * VOTE_CELLS, pixels.device)
        boxes = torch.cat([centres - reach[..., :2], centres + reach[..., 2:]], dim=-1)
        return Prediction(present, holding, masks, boxes, votes[..., 4])


@lru_cache(maxsize=64)
@torch.inference_mode(False)  # so that training may use what inference has cached
def patch_centres(rows: int, columns: int, device: torch.device | None = None) -> Tensor:
    """[rows * columns, 2]: x and y in 0..1."""
    ys, xs = ((torch.arange(count, device=device) + 0.5) / count for count in (rows, columns))
    return torch.cartesian_prod(ys, xs).flip(1)
