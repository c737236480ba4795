"""The backbone's blocks in 8-bit integers, which an x86 CPU multiplies twice as fast as floats."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from firsthand.base.hardware import one_thread
from firsthand.base.onednn import ByteLinear, largest_weight
from firsthand.perception.backbone import HEAD_WIDTH, Backbone, Block, Dense, attend, join_heads, split_heads

ZERO = 128  # the byte that stands for a channel's mean
LOWEST_GELU = -0.17
HEADROOM = 1.1


class Ranges(nn.Module):
    """The mean and spread of the inputs of each block's layers on real frames, channel by channel."""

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


class IntegerDense(ByteLinear):
    """A linear layer on bytes, which stand for `(byte - zero) * step`."""

    def __init__(
        self, weight: Tensor, bias: Tensor, step: Tensor, zero: int = ZERO, mean: Tensor | None = None
    ) -> None:
        """Given the `mean` of an input that is not centred, the bias makes up for the weights' rounding."""
        scaled = weight * step
        scales = scaled.abs().amax(1).clamp(min=1e-12) / largest_weight()
        rounded = scaled.div_(scales[:, None]).round_()
        if mean is not None:
            bias = bias + weight @ mean - scales * (rounded @ (mean / step))
        super().__init__(rounded.to(torch.int8), scales, bias, zero)


class _InputScale:
    """The mean and the step of each channel of a layer's input, and the layer's bias for an input so centred."""

    def __init__(self, layer: Dense, mean: Tensor, reach: Tensor) -> None:
        self.mean = mean
        self.bias = F.linear(mean, layer.weight, layer.bias)
        # A wide channel's rounding error is shared evenly between its inputs and its weights, as in SmoothQuant.
        reach = reach.clamp(min=1e-4)
        shares = (reach / layer.weight.square().sum(0).sqrt().clamp(min=1e-6)).sqrt()
        self.step = shares * (reach / shares).max() * HEADROOM / 127

    def fold_into(self, norm: nn.LayerNorm) -> tuple[Tensor, Tensor, float]:
        """Return the weight, bias and epsilon with which `norm` gives its result in steps from the mean."""
        return norm.weight / self.step, (norm.bias - self.mean) / self.step, norm.eps


class IntegerBlock(nn.Module):
    """A `Block` whose linear layers run on bytes, for inference.

    Each channel has its own centre and step. They are folded into the layer before, so they cost nothing.
    """

    def __init__(self, block: Block, ranges: Ranges, index: int, attention_dtype: torch.dtype) -> None:
        super().__init__()
        self._attention_dtype = attention_dtype
        layers = (block.qkv, block.mix, block.expand)
        qkv, mix, expand = map(_InputScale, layers, ranges.means[index], ranges.reaches[index])
        self._norm1 = qkv.fold_into(block.norm1)
        self._norm2 = expand.fold_into(block.norm2)

        # Softmax ignores a shift of the keys, and passes on any shift and scale of the values.
        query, key, value = qkv.bias.chunk(3)
        gains = torch.cat([torch.full_like(query, HEAD_WIDTH**-0.5 / math.log(2)), torch.ones_like(key), 1 / mix.step])
        bias = torch.cat([query, torch.zeros_like(key), value - mix.mean]) * gains
        self._qkv = IntegerDense(block.qkv.weight * gains[:, None], bias, qkv.step)
        self._mix = IntegerDense(block.mix.weight, mix.bias, mix.step)
        self._expand = IntegerDense(block.expand.weight, expand.bias, expand.step)

        # GELU runs inside a product's kernel, so all its channels share one step.
        top = float(ranges.hidden_tops[index])
        zero = math.ceil(255 * LOWEST_GELU / (LOWEST_GELU - top))
        self._hidden_step = top / (255 - zero)
        self._hidden_zero = zero
        step = torch.tensor(self._hidden_step)
        self._reduce = IntegerDense(block.reduce.weight, block.reduce.bias, step, zero, ranges.hidden_means[index])

    def forward(self, x: Tensor) -> Tensor:
        """Do what `Block.forward` does to tokens [batch, token, width]. The result is in float32."""
        x = x.float()  # norms, sums and rounding are all faster so than in bfloat16
        width = x.shape[-1:]

        normed = _to_bytes(F.layer_norm(x, width, *self._norm1))
        qkv = split_heads(self._qkv.to_floats(normed, self._attention_dtype))
        attended = join_heads(_to_bytes(_attend(qkv)))
        x = self._mix.to_floats(attended, x.dtype).add_(x)

        normed = _to_bytes(F.layer_norm(x, width, *self._norm2))
        hidden = self._expand.to_gelu_bytes(normed, self._hidden_step, self._hidden_zero)
        return self._reduce.to_floats(hidden, x.dtype).add_(x)


@one_thread()  # so that the sums, and with them the memory, do not depend on the number of cores
def use_integers(backbone: Backbone, ranges: Ranges, dtype: torch.dtype) -> None:
    """Replace the blocks of a float32 backbone by integer ones, in place. Attention runs in `dtype`."""
    # In the first block a blank patch differs from the next by less than a step, so it stays in floats.
    for index, block in enumerate(backbone.blocks[1:], start=1):
        assert isinstance(block, Block)
        backbone.blocks[index] = IntegerBlock(block, ranges, index, dtype)


def _to_bytes(steps: Tensor) -> Tensor:
    """Round steps from the mean to uint8 around ZERO. The input is overwritten."""
    # By way of int8, to which torch converts five times as fast.
    return steps.clamp_(-128, 127).round_().to(torch.int8).view(torch.uint8).bitwise_xor_(ZERO)


def _attend(qkv: Tensor) -> Tensor:
    """Do what `attend` does, in float32, for queries that already carry the scale and give logits to base 2."""
    if qkv.dtype == torch.bfloat16:
        # The keys are centred, so softmax's search for each row's maximum, half its time, is seldom needed.
        qkv = qkv.contiguous()
        queries, keys, values = qkv
        weights = (queries @ keys.mT).exp2_()
        sums = weights.sum(-1, keepdim=True)
        least, most = sums.aminmax()
        if least > 2.0**-100 and most < 2.0**100:
            return (weights @ values).float().div_(sums.float())
    return attend(qkv, math.log(2)).float()
