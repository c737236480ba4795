"""The three blocks of the paper's section 4. Snippets are [batch, K, D]: K pooled stretches of D features."""

from collections.abc import Sequence
from typing import TypeVar

import torch
from torch import Tensor, nn

from firsthand.actions.aggregates.low_rank_attention import TILE, attend
from firsthand.actions.settings import ActionSettings

Either = TypeVar("Either", int, Tensor)


class NonLocalBlock(nn.Module):
    """Attention across the D features, with the snippets as channels, as in the authors' release.

    Queries, keys and values are affine in a few snippets, so the D x D affinity has their rank and not that of the
    projections. Multiplying the projections first gives the same result with heads of K numbers.
    """

    def __init__(self, context_snippets: int, snippets: int, features: int, settings: ActionSettings) -> None:
        super().__init__()
        channels = settings.attention_width
        self.query = nn.Linear(snippets, channels)
        self.key = nn.Linear(context_snippets, channels, bias=False)  # the softmax would cancel a bias
        self.value = nn.Linear(context_snippets, channels)
        self.norm = nn.LayerNorm([channels, features])
        self.out = nn.Linear(channels, snippets)
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, context: Tensor, snippets: Tensor) -> Tensor:
        to_keys = self.key.weight.T * self.key.out_features**-0.5
        queries = (to_keys @ self.query.weight) @ snippets + (to_keys @ self.query.bias)[:, None]
        values, attended = self._normalised(attend(queries, context))
        values, out = (one.expand(len(context), -1, -1) for one in (values, self.out.weight))
        size = TILE if context.is_cpu else context.shape[2]
        tiles = zip(*(one.split(size, -1) for one in (attended, self.norm.weight, self.norm.bias)), strict=True)
        updates, room = [], None
        for tile, gain, bias in tiles:
            if not torch.is_grad_enabled() and (room is None or room.shape[2] != tile.shape[2]):
                room = tile.new_empty(len(tile), *gain.shape)  # fresh memory costs more than the arithmetic
            updates.append(out @ torch.addcmul(bias, torch.bmm(values, tile, out=room), gain, out=room).relu_())
        return snippets + self.dropout(torch.cat(updates, 2) + self.out.bias[:, None])

    def _normalised(self, attended: Tensor) -> tuple[Tensor, Tensor]:
        """Two thin factors of the standardised values, whose mean and variance follow from the factors alone."""
        mean = (attended.mean(2) @ self.value.weight.mean(0) + self.value.bias.mean())[:, None, None]
        ones, bias = torch.ones_like(attended[:, :1]), self.value.bias[:, None]
        left = torch.cat([self.value.weight, bias, torch.ones_like(bias)], 1)
        right = torch.cat([attended, ones, -mean * ones], 1)
        variance = ((left.T @ left / len(left)) * (right @ right.mT / right.shape[2])).sum((1, 2), keepdim=True)
        return left, right * (variance.clamp(min=0) + self.norm.eps).rsqrt()


class ConcatenationBlock(nn.Module):
    """What stands in for a non-local block when attention is ablated."""

    def __init__(self, context_snippets: int, snippets: int, features: int, settings: ActionSettings) -> None:
        super().__init__()
        self.mix = nn.Conv1d(context_snippets + snippets, snippets, 1)

    def forward(self, context: Tensor, snippets: Tensor) -> Tensor:
        return self.mix(torch.cat([context, snippets], 1))


class CouplingBlock(nn.Module):
    """Equation 4: one recent and one spanning scale give two vectors of a fixed length."""

    def __init__(self, recent: int, spanning: int, features: int, settings: ActionSettings) -> None:
        super().__init__()
        block = NonLocalBlock if settings.attention else ConcatenationBlock
        self.only = settings.coupling
        recent, spanning = self._coupled(recent, spanning)
        self.attend_spanning = block(spanning, spanning, features, settings)
        self.attend_recent = block(spanning, recent, features, settings)
        self.recent = perceptron(2 * recent * features, settings)
        self.spanning = perceptron((spanning + 2 * recent) * features, settings)

    def forward(self, recent: Tensor, spanning: Tensor) -> tuple[Tensor, Tensor]:
        recent, spanning = self._coupled(recent, spanning)
        spanning = self.attend_spanning(spanning, spanning).relu()
        recents = torch.cat([self.attend_recent(spanning, recent).relu(), recent], 1)
        return self.recent(recents.flatten(1)), self.spanning(torch.cat([spanning, recents], 1).flatten(1))

    def _coupled(self, recent: Either, spanning: Either) -> tuple[Either, Either]:
        return spanning if self.only == "spanning" else recent, recent if self.only == "recent" else spanning


class LinearCoupling(nn.Module):
    """What stands in for a coupling block when it is ablated: linear layers over both scales, or over each alone."""

    def __init__(self, recent: int, spanning: int, features: int, settings: ActionSettings) -> None:
        super().__init__()
        self.joins = settings.coupling == "concatenate"
        self.recent = nn.Linear((recent + self.joins * spanning) * features, settings.width)
        self.spanning = nn.Linear((spanning + self.joins * recent) * features, settings.width)

    def forward(self, recent: Tensor, spanning: Tensor) -> tuple[Tensor, Tensor]:
        if self.joins:
            recent = spanning = torch.cat([recent, spanning], 1)
        return self.recent(recent.flatten(1)), self.spanning(spanning.flatten(1))


class AggregationBlock(nn.Module):
    """Couples one recent scale with every spanning scale, and merges the results."""

    def __init__(self, features: int, settings: ActionSettings) -> None:
        super().__init__()
        block = LinearCoupling if settings.coupling in ("concatenate", "separate") else CouplingBlock
        self.couplings = nn.ModuleList(
            block(settings.recent_snippets, count, features, settings) for count in settings.spanning_snippets
        )
        joined = len(self.couplings) * settings.width
        self.recent = nn.Linear(joined, settings.width) if settings.aggregation else nn.Identity()
        self.spanning = nn.Linear(joined, settings.width) if settings.spanning_merge == "linear" else None

    def forward(self, recent: Tensor, spanning: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        coupled = [couple(recent, scale) for couple, scale in zip(self.couplings, spanning, strict=True)]
        recents, spans = (torch.stack(each, 1) for each in zip(*coupled, strict=True))
        return self.recent(recents.flatten(1)), self.spanning(spans.flatten(1)) if self.spanning else spans.amax(1)


def perceptron(inputs: int, settings: ActionSettings) -> nn.Sequential:
    width = settings.width
    return nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Dropout(settings.dropout), nn.Linear(width, width))
