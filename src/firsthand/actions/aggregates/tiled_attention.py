"""Exact softmax attention for many positions with very few channels, where torch's CPU kernel is at its worst."""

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
    """Return keys @ softmax(keys^T queries): each query's weighted mean of the keys.

    The queries, the keys and the result are [batch, channels, positions].
    """
    if queries.is_cpu and queries.shape[2] > TILE:
        attended, totals = _TiledAttention.apply(queries, keys)
        if totals.min() > LEAST_TOTAL:  # else the bound was so loose that weights may have underflowed
            return attended
    query_rows = queries.mT.contiguous()[:, None]
    key_rows = keys.mT.contiguous()[:, None]
    return functional.scaled_dot_product_attention(query_rows, key_rows, key_rows, scale=1.0)[:, 0].mT


class _TiledAttention(torch.autograd.Function):
    """Attention that holds the weights of one tile of queries at a time, and computes them again for the gradient.

    The keys get a last row of ones, and the queries a last row with minus a bound on their scores. The product of the
    two then subtracts that bound, so nothing overflows, and the product of the keys and the weights also sums them.
    """

    @staticmethod
    def forward(context: Any, queries: Tensor, keys: Tensor) -> tuple[Tensor, Tensor]:
        """Return the attended keys, and each query's total weight [batch, 1, positions]."""
        with_least_keys = queries * keys.amin(2, keepdim=True)
        with_greatest_keys = queries * keys.amax(2, keepdim=True)
        bound = torch.maximum(with_least_keys, with_greatest_keys).sum(1, keepdim=True)
        padded_queries = torch.cat([queries, -bound], 1) * LOG2_E
        padded_keys = functional.pad(keys, (0, 0, 0, 1), value=1.0)

        sums = torch.cat([padded_keys @ scores.exp2_() for scores in _tile_products(padded_keys, padded_queries)], 2)
        totals = sums[:, -1:]
        attended = sums[:, :-1] / totals
        context.save_for_backward(queries, padded_keys, padded_queries, attended, totals)
        context.mark_non_differentiable(totals)
        return attended, totals

    @staticmethod
    def backward(context: Any, gradient: Tensor, _: Tensor) -> tuple[Tensor, Tensor]:
        """Return the gradients of the queries and the keys."""
        queries, padded_keys, padded_queries, attended, totals = context.saved_tensors
        keys = padded_keys[:, :-1].contiguous()
        gradient = gradient / totals
        # A score's gradient is its weight times gradient . (key - attended). The last row does the subtraction.
        padded_gradient = torch.cat([gradient, -(gradient * attended).sum(1, keepdim=True)], 1)

        query_gradients = []
        key_gradient = torch.zeros_like(keys)
        for scores, score_gradient, query_tile, gradient_tile in zip(
            _tile_products(padded_keys, padded_queries),
            _tile_products(padded_keys, padded_gradient),
            queries.split(TILE, 2),
            gradient.split(TILE, 2),
            strict=True,
        ):
            weights = scores.exp2_()
            score_gradient *= weights
            query_gradients.append(keys @ score_gradient)
            key_gradient.baddbmm_(query_tile, score_gradient.mT)  # through the scores
            key_gradient.baddbmm_(gradient_tile, weights.mT)  # through the mean
        return torch.cat(query_gradients, 2), key_gradient


def _tile_products(keys: Tensor, queries: Tensor) -> Iterator[Tensor]:
    """Yield keys^T queries [batch, positions, TILE] for each tile of queries. Each overwrites the one before."""
    key_rows = keys.mT.contiguous()
    buffer = key_rows.new_empty(*key_rows.shape[:2], TILE)
    for tile in queries.split(TILE, 2):
        yield torch.bmm(key_rows, tile.contiguous(), out=buffer if tile.shape[2] == TILE else None)
