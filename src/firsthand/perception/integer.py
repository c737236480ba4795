"""The backbone's blocks in 8-bit integers, which an x86 CPU multiplies twice as fast as floats."""

import math
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from firsthand.perception.backbone import HEAD_WIDTH, Backbone, Block, Dense, attend, split_heads

ZERO = 128  # the byte that stands for a channel's mean
LOWEST_GELU = -0.17
HEADROOM = 1.1


class Ranges(nn.Module):
    """What the inputs of each block's layers come to on real frames, channel by channel."""

    means: Tensor  # [depth, layer, width], for `qkv`, `mix` and `expand`
    reaches: Tensor  # the same: how far they stray from the mean
    hidden_means: Tensor  # [depth, hidden], for `reduce`
    hidden_tops: Tensor  # [depth]

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        depth, width = len(backbone.blocks), backbone.width
        self.register_buffer("means", torch.zeros(depth, 3, width))
        self.register_buffer("reaches", torch.ones(depth, 3, width))
        self.register_buffer("hidden_means", torch.zeros(depth, 4 * width))
        self.register_buffer("hidden_tops", torch.ones(depth))


class IntegerDense:
    """A linear layer on bytes, which stand for `(byte - zero) * step`."""

    def __init__(self, weight: Tensor, bias: Tensor, step: Tensor, zero: int, mean: Tensor) -> None:
        """`mean` is the mean input. The bias makes up for what rounding the weights does to it."""
        scaled = weight * step
        self._scales = scaled.abs().amax(1).clamp(min=1e-12) / largest_weight()
        rounded = scaled.div_(self._scales[:, None]).round_()
        self._bias = bias + weight @ mean - self._scales * (rounded @ (mean / step))
        self._packed = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), None)
        self._zero, self._weight_zeros = zero, torch.zeros(len(weight), dtype=torch.long)

    def __call__(self, x: Tensor, dtype: torch.dtype | None, gelu_bytes: tuple[float, int] | None = None) -> Tensor:
        """With `gelu_bytes`, a step and a zero, the result goes through GELU and comes as bytes."""
        layer = self._packed, self._scales, self._weight_zeros, self._bias
        activation = ("gelu", (), "none") if gelu_bytes else ("none", (), "")
        return torch.ops.onednn.qlinear_pointwise(
            x, 1.0, self._zero, *layer, *(gelu_bytes or (1, 0)), dtype, *activation
        )


class IntegerBlock(nn.Module):
    """Each channel has its own centre and step. They are folded into the layer before, so they cost nothing."""

    def __init__(self, block: Block, ranges: Ranges, index: int, dtype: torch.dtype) -> None:
        super().__init__()
        self._attention_dtype = dtype
        layers = block.qkv, block.mix, block.expand
        means, steps = ranges.means[index], list(map(_steps, layers, ranges.reaches[index]))
        self._norm1, self._norm2 = (
            (norm.weight / steps[at], (norm.bias - means[at]) / steps[at], norm.eps)
            for norm, at in ((block.norm1, 0), (block.norm2, 2))
        )
        # Softmax is deaf to a shift of the keys, and passes on any shift and scale of the values.
        query, key, value = (block.qkv.bias + block.qkv.weight @ means[0]).chunk(3)
        gains = torch.cat([torch.full_like(query, HEAD_WIDTH**-0.5 / math.log(2)), torch.ones_like(key), 1 / steps[1]])
        shifted = torch.cat([query, torch.zeros_like(key), value - means[1]])
        centred = torch.zeros_like(query)
        self._qkv = IntegerDense(block.qkv.weight * gains[:, None], shifted * gains, steps[0], ZERO, centred)
        self._mix, self._expand = (
            IntegerDense(
                layers[at].weight, F.linear(means[at], layers[at].weight, layers[at].bias), steps[at], ZERO, centred
            )
            for at in (1, 2)
        )
        zero = math.ceil(255 * LOWEST_GELU / (LOWEST_GELU - float(ranges.hidden_tops[index])))
        step = float(ranges.hidden_tops[index]) / (255 - zero)
        self._hidden_bytes = step, zero
        self._reduce = IntegerDense(
            block.reduce.weight, block.reduce.bias, torch.tensor(step), zero, ranges.hidden_means[index]
        )

    def forward(self, x: Tensor) -> Tensor:
        x = x.float()  # norms, sums and rounding are all faster so than in bfloat16
        qkv = self._qkv(_bytes(F.layer_norm(x, x.shape[-1:], *self._norm1)), self._attention_dtype)
        # Frame by frame, so that the weights stay in the cache and no frame's result depends on another's.
        mixed = torch.cat([_bytes(_attend(split_heads(one))).transpose(1, 2) for one in qkv.split(1)])
        x = self._mix(mixed.flatten(2), x.dtype).add_(x)
        hidden = self._expand(_bytes(F.layer_norm(x, x.shape[-1:], *self._norm2)), None, self._hidden_bytes)
        return self._reduce(hidden, x.dtype).add_(x)


def use_integers(backbone: Backbone, ranges: Ranges, dtype: torch.dtype) -> None:
    """Change a float32 backbone in place. Attention runs in `dtype`."""
    # In the first block a blank patch differs from the next by less than a step, so it stays in floats.
    for index, block in enumerate(backbone.blocks[1:], start=1):
        assert isinstance(block, Block)
        backbone.blocks[index] = IntegerBlock(block, ranges, index, dtype)


@cache
def largest_weight() -> int:
    """A CPU without VNNI adds pairs of products in 16 bits, which weights of 8 bits overflow."""
    packed = torch.ops.onednn.qlinear_prepack(torch.full((64, 64), 127, dtype=torch.int8), None)
    layer = packed, torch.ones(64), torch.zeros(64, dtype=torch.long), None
    full = torch.full((64, 64), 255, dtype=torch.uint8)
    sums = torch.ops.onednn.qlinear_pointwise(full, 1.0, 0, *layer, 1.0, 0, torch.float32, "none", [], "")
    return 127 if (sums == 64 * 255 * 127).all() else 63


def _steps(layer: Dense, reach: Tensor) -> Tensor:
    """A wide channel's rounding error is shared evenly between its inputs and its weights, as in SmoothQuant."""
    reach = reach.clamp(min=1e-4)
    shares = (reach / layer.weight.square().sum(0).sqrt().clamp(min=1e-6)).sqrt()
    return shares * (reach / shares).max() * HEADROOM / 127


def _bytes(steps: Tensor) -> Tensor:
    # By way of int8, to which torch converts five times as fast.
    return steps.clamp_(-128, 127).round_().to(torch.int8).view(torch.uint8).bitwise_xor_(ZERO)


def _attend(qkv: Tensor) -> Tensor:
    """The queries carry their scale, in powers of two."""
    if qkv.dtype == torch.bfloat16:
        # The keys are centred, so softmax's search for each row's maximum, half its time, is seldom needed.
        q, k, v = qkv = qkv.contiguous()
        weights = (q @ k.mT).exp2_()
        sums = weights.sum(-1, keepdim=True)
        least, most = sums.aminmax()
        if least > 2.0**-100 and most < 2.0**100:
            return (weights @ v).float().div_(sums.float())
    return attend(qkv, math.log(2)).float()
