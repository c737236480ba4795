"""Exact softmax attention for many places with very few channels, where torch's CPU kernel is at its worst."""

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

TILE = 128  # queries at a time, so that their weights stay in the cache
LOG2_E = math.log2(math.e)  # exp2 is several times as fast as exp
LEAST_TOTAL = 1e-12


def attend(queries: Tensor, keys: Tensor) -> Tensor:
    """Each query's softmax-weighted mean of the keys. All three are [batch, channels, places]."""
    if queries.is_cpu and queries.shape[2] > TILE:
        attended, totals = _TiledAttention.apply(queries, keys)
        if totals.min() > LEAST_TOTAL:  # else the bound was so loose that weights may have underflowed
            return attended
    queries, keys = (one.mT.contiguous()[:, None] for one in (queries, keys))
    return functional.scaled_dot_product_attention(queries, keys, keys, scale=1.0)[:, 0].mT


class _TiledAttention(torch.autograd.Function):
    """A row of ones under the keys makes one product subtract a bound on the scores, and the other sum them."""

    @staticmethod
    def forward(context: Any, queries: Tensor, keys: Tensor) -> tuple[Tensor, Tensor]:
        extremes = queries * keys.amin(2, keepdim=True), queries * keys.amax(2, keepdim=True)
        shifted = torch.cat([queries, -torch.maximum(*extremes).sum(1, keepdim=True)], 1) * LOG2_E
        padded = functional.pad(keys, (0, 0, 0, 1), value=1.0)
        sums = torch.cat([padded @ scores.exp2_() for scores in _products(padded, shifted)], 2)
        attended, totals = sums[:, :-1] / sums[:, -1:], sums[:, -1:]
        context.save_for_backward(queries, padded, shifted, attended, totals)
        context.mark_non_differentiable(totals)
        return attended, totals

    @staticmethod
    def backward(context: Any, gradient: Tensor, _: Tensor) -> tuple[Tensor, Tensor]:
        queries, padded, shifted, attended, totals = context.saved_tensors
        gradient, keys = gradient / totals, padded[:, :-1].contiguous()
        centred = torch.cat([gradient, -(gradient * attended).sum(1, keepdim=True)], 1)
        for_queries, for_keys = [], torch.zeros_like(keys)
        for weights, for_scores, some_queries, some_gradient in zip(
            map(torch.exp2_, _products(padded, shifted)),
            _products(padded, centred),
            queries.split(TILE, 2),
            gradient.split(TILE, 2),
            strict=True,
        ):
            for_scores *= weights
            for_queries.append(keys @ for_scores)
            for_keys.baddbmm_(some_queries, for_scores.mT).baddbmm_(some_gradient, weights.mT)
        return torch.cat(for_queries, 2), for_keys


def _products(keys: Tensor, queries: Tensor) -> Iterator[Tensor]:
    """[batch, keys, TILE] for each tile of queries. Each overwrites the one before."""
    rows = keys.mT.contiguous()
    room = rows.new_empty(*rows.shape[:2], TILE)
    for tile in queries.split(TILE, 2):
        yield torch.bmm(rows, tile.contiguous(), out=room if tile.shape[2] == TILE else None)
