"""The non-local block, computed with K' channels in place of C. The weights and the result are the same.

Write X [K, D] for the snippets and Y [K', D] for the context. The plain block has the queries Wq X + bq, the keys
Wk Y and the values Wv Y + bv, each [C, D]. C is 512 in the paper and K' is at most 20, so all three have a low rank.

1. The scores are (Wk Y)^T (Wq X + bq) / sqrt(C) = Y^T Q, with Q = Wk^T (Wq X + bq) / sqrt(C). Q is only [K', D],
   and Y itself serves as the keys.
2. Each query's weights sum to 1, so attending to Wv Y + bv gives Wv Z + bv, where Z [K', D] is the result of attending
   to Y. So Y serves as the values too.
3. The layer norm needs the mean m and the variance of Wv Z + bv over all its C x D numbers. The mean follows from the
   means of Wv, Z and bv. Less its mean, the matrix is L R, with L = [Wv, bv, 1] and R = [Z; 1; -m]. Its sum of squares
   is the sum of the elementwise product of L^T L and R R^T, which are only (K' + 2) x (K' + 2).
4. Only the norm's gain and the ReLU need all C x D numbers. They are formed for a few features at a time.
"""

import torch
from torch import Tensor

from firsthand.actions.aggregates.non_local_block import NonLocalBlock
from firsthand.actions.aggregates.tiled_attention import TILE, attend


class LowRankNonLocalBlock(NonLocalBlock):
    """The fast form of `NonLocalBlock`. The steps are those of the derivation above."""

    def forward(self, context: Tensor, snippets: Tensor) -> Tensor:
        queries = self._thin_queries(snippets)
        attended = attend(queries, context)  # step 2: Z
        left, right = self._standardised_factors(attended)
        return snippets + self.dropout(self._update(left, right))

    def _thin_queries(self, snippets: Tensor) -> Tensor:
        """Step 1: return Q, [batch, K', D]."""
        to_context = self.key.weight.T * self.scale
        return (to_context @ self.query.weight) @ snippets + (to_context @ self.query.bias)[:, None]

    def _standardised_factors(self, attended: Tensor) -> tuple[Tensor, Tensor]:
        """Step 3: return L [C, K' + 2], and R [batch, K' + 2, D] divided by the standard deviation."""
        mean = (attended.mean(2) @ self.value.weight.mean(0) + self.value.bias.mean())[:, None, None]
        ones = torch.ones_like(attended[:, :1])
        bias = self.value.bias[:, None]
        left = torch.cat([self.value.weight, bias, torch.ones_like(bias)], 1)
        right = torch.cat([attended, ones, -mean * ones], 1)

        left_gram = left.T @ left / len(left)
        right_gram = right @ right.mT / right.shape[2]
        variance = (left_gram * right_gram).sum((1, 2), keepdim=True)
        return left, right * (variance.clamp(min=0) + self.norm.eps).rsqrt()

    def _update(self, left: Tensor, right: Tensor) -> Tensor:
        """Step 4: apply the norm's gain and bias, the ReLU and the last projection to L R. Return [batch, K, D]."""
        batch_size, _, features = right.shape
        left = left.expand(batch_size, -1, -1)
        out_weight = self.out.weight.expand(batch_size, -1, -1)

        tile_size = TILE if right.is_cpu else features
        tiles = right.split(tile_size, -1)
        gains = self.norm.weight.split(tile_size, -1)
        biases = self.norm.bias.split(tile_size, -1)

        updates = []
        buffer = None  # used again where no gradient needs it, since fresh memory costs more than the arithmetic
        for tile, gain, bias in zip(tiles, gains, biases, strict=True):
            if not torch.is_grad_enabled() and (buffer is None or buffer.shape[2] != tile.shape[2]):
                buffer = tile.new_empty(batch_size, *gain.shape)
            hidden = torch.bmm(left, tile, out=buffer)
            hidden = torch.addcmul(bias, hidden, gain, out=buffer).relu_()
            updates.append(out_weight @ hidden)
        return torch.cat(updates, 2) + self.out.bias[:, None]
