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
    """The dense output of the heads for a batch of pictures."""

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
    """The hand and held-object detector on a backbone's tokens, with the adapters that it trains into the backbone."""

    def __init__(self, backbone: Backbone, rank: int = 16) -> None:
        super().__init__()
        layers = [getattr(block, name) for block in backbone.blocks for name in ADAPTED_LAYERS]
        self.adapters = nn.ModuleList(Adapter(layer.in_features, layer.out_features, rank) for layer in layers)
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
        """Return the backbone's matrices with the adapters added, by parameter name."""
        names = [f"blocks.{index}.{name}.weight" for index in range(len(backbone.blocks)) for name in ADAPTED_LAYERS]
        return {
            name: backbone.get_parameter(name) + adapter() for name, adapter in zip(names, self.adapters, strict=True)
        }

    @torch.no_grad()
    def adapt(self, backbone: Backbone) -> None:
        """Add the adapters to the backbone's weights in place, and drop them from the heads."""
        backbone.load_state_dict(self.adapted_weights(backbone), strict=False, assign=True)
        del self.adapters

    def forward(self, pixels: Tensor, taps: list[Tensor]) -> Prediction:
        """Predict hands and held objects from pixels [batch, 3, height, width] and the backbone's taps for them."""
        rows = pixels.shape[2] // PATCH
        columns = pixels.shape[3] // PATCH
        tokens = self._mix_tokens(taps, rows, columns, pixels.device)
        present, holding = self.state(tokens[:, :2]).float().unbind(-1)

        cells = self._fine_cells(tokens[:, 2:], pixels, rows, columns)
        fine_grid = (rows * VOTE_CELLS, columns * VOTE_CELLS)
        mask_logits = self.mask(cells).float().mT.unflatten(2, fine_grid)
        masks = F.pixel_shuffle(mask_logits, MASK_CELLS // VOTE_CELLS)

        votes = self.vote(cells).float().unflatten(2, (CHANNELS, 5)).transpose(1, 2)
        # A box must contain the cell that votes for it, give or take the cell's own extent.
        reach = 0.15 * F.softplus(votes[..., :4].contiguous()) - 0.015
        centres = patch_centres(*fine_grid, pixels.device)
        boxes = torch.cat([centres - reach[..., :2], centres + reach[..., 2:]], dim=-1)
        return Prediction(present, holding, masks, boxes, trust=votes[..., 4])

    def _mix_tokens(self, taps: list[Tensor], rows: int, columns: int, device: torch.device) -> Tensor:
        """Return [batch, 2 + rows * columns, WIDTH]: a token for each side, then the patches, after attention."""
        centres = patch_centres(rows, columns, device)
        angles = (centres[..., None] * math.pi * 2 ** torch.arange(FREQUENCIES, device=device)).flatten(1)
        patches = self.project(torch.cat(taps, dim=-1)[:, 1:])
        patches = patches + self.place(torch.cat([angles.sin(), angles.cos()], dim=1).to(patches.dtype))
        sides = self.side_tokens.expand(len(patches), -1, -1)
        return self.norm(self.blocks(torch.cat([sides, patches], dim=1)))

    def _fine_cells(self, patches: Tensor, pixels: Tensor, rows: int, columns: int) -> Tensor:
        """Spread the patches' tokens over the voting cells, with the pixels' detail: [batch, cell, FINE_WIDTH]."""
        fine = F.pixel_shuffle(self.spread(patches).mT.unflatten(2, (rows, columns)), VOTE_CELLS)
        detail = self.detail((4 * pixels - 2).to(fine.dtype))
        fine = (fine + detail).contiguous(memory_format=torch.channels_last)
        for layer in self.refine:
            fine = fine + layer(F.gelu(fine))
        return F.gelu(fine).flatten(2).mT


@lru_cache(maxsize=64)
@torch.inference_mode(False)  # so that training may use what inference has cached
def patch_centres(rows: int, columns: int, device: torch.device | None = None) -> Tensor:
    """Return the centres [rows * columns, 2] of a grid's cells, as x and y in 0..1."""
    ys = (torch.arange(rows, device=device) + 0.5) / rows
    xs = (torch.arange(columns, device=device) + 0.5) / columns
    return torch.cartesian_prod(ys, xs).flip(1)
