"""torch's private oneDNN operators, and the checks that they work on this CPU with this torch.

A release of torch may change or remove any of them. Callers ask a check first, and otherwise use torch's public layers.
"""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional as F

# oneDNN chooses its kernel by shape, so the checks use that of one frame's tokens.
CHECK_ROWS = 331
CHECK_WIDTH = 384
TOLERANCE = 0.02  # as a share of the largest result; bfloat16 and bytes round by less


def pack_floats(weight: Tensor, rows: int) -> Tensor:
    """Lay out an [outputs, inputs] matrix for `float_linear` on about `rows` rows."""
    return torch.ops.mkldnn._reorder_linear_weight(weight, rows)


def float_linear(x: Tensor, packed: Tensor, bias: Tensor, gelu: bool) -> Tensor:
    """Apply a linear layer, and a GELU if asked, as one kernel."""
    activation, variant = ("gelu", "none") if gelu else ("none", "")
    return torch.ops.mkldnn._linear_pointwise(x, packed, bias, activation, [], variant)


class ByteLinear:
    """A linear layer on bytes: `(x - zero) @ weight.T * scales + bias`, with `weight` in int8."""

    def __init__(self, weight: Tensor, scales: Tensor, bias: Tensor, zero: int) -> None:
        packed = torch.ops.onednn.qlinear_prepack(weight, None)
        weight_zeros = torch.zeros(len(weight), dtype=torch.long)
        self._layer = (1.0, zero, packed, scales, weight_zeros, bias)

    def to_floats(self, x: Tensor, dtype: torch.dtype) -> Tensor:
        """Apply the layer to uint8 [..., inputs], and return [..., outputs] in `dtype`."""
        return torch.ops.onednn.qlinear_pointwise(x, *self._layer, 1.0, 0, dtype, "none", [], "")

    def to_gelu_bytes(self, x: Tensor, step: float, zero: int) -> Tensor:
        """Return the GELU of the result, as bytes that stand for `(byte - zero) * step`."""
        return torch.ops.onednn.qlinear_pointwise(x, *self._layer, step, zero, None, "gelu", [], "none")


@cache
def largest_weight() -> int:
    """Return the largest safe weight. A CPU without VNNI adds pairs of products in 16 bits, which 8 bits overflow."""
    weight = torch.full((CHECK_WIDTH, CHECK_WIDTH), 127, dtype=torch.int8)
    layer = ByteLinear(weight, torch.ones(CHECK_WIDTH), torch.zeros(CHECK_WIDTH), zero=0)
    sums = layer.to_floats(torch.full((CHECK_ROWS, CHECK_WIDTH), 255, dtype=torch.uint8), torch.float32)
    return 127 if (sums == CHECK_WIDTH * 255 * 127).all() else 63


@cache
def has_fast_bfloat16() -> bool:
    """Return whether the CPU multiplies bfloat16 itself. Older AVX-512 CPUs emulate it, slower than float32."""
    return _passes(lambda: torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported())


@cache
def floats_work(dtype: torch.dtype) -> bool:
    """Return whether `float_linear` runs in `dtype` and gives the numbers of torch's public layer."""

    def check() -> bool:
        generator = torch.Generator().manual_seed(0)
        x = torch.randn(1, CHECK_ROWS, CHECK_WIDTH, generator=generator).to(dtype)
        weight = (torch.randn(CHECK_WIDTH, CHECK_WIDTH, generator=generator) / CHECK_WIDTH**0.5).to(dtype)
        bias = torch.randn(CHECK_WIDTH, generator=generator).to(dtype)
        expected = F.linear(x.float(), weight.float(), bias.float())
        packed = pack_floats(weight, CHECK_ROWS)
        plain = float_linear(x, packed, bias, gelu=False)
        activated = float_linear(x, packed, bias, gelu=True)
        return _is_close(plain, expected) and _is_close(activated, F.gelu(expected))

    return _passes(check)


@cache
def integers_work(dtype: torch.dtype) -> bool:
    """Return whether `ByteLinear` gives the right results in `dtype`, in float32 and in bytes, on full-range input."""

    def check() -> bool:
        generator = torch.Generator().manual_seed(0)
        top = largest_weight()
        zero = 128
        x = torch.randint(256, (1, CHECK_ROWS, CHECK_WIDTH), generator=generator, dtype=torch.uint8)
        weight = torch.randint(-top, top + 1, (CHECK_WIDTH, CHECK_WIDTH), generator=generator, dtype=torch.int8)
        scales = (1 + torch.rand(CHECK_WIDTH, generator=generator)) / (top * 1000)
        bias = torch.randn(CHECK_WIDTH, generator=generator)
        expected = F.linear(x.float() - zero, weight * scales[:, None], bias)
        layer = ByteLinear(weight, scales, bias, zero)
        if not all(_is_close(layer.to_floats(x, kind), expected) for kind in {dtype, torch.float32}):
            return False
        step = float(expected.max()) / 200
        gelu_zero = 32
        activated = (layer.to_gelu_bytes(x, step, gelu_zero).float() - gelu_zero) * step
        return _is_close(activated, F.gelu(expected))

    return _passes(check)


def _passes(check: Callable[[], bool]) -> bool:
    """Return whether oneDNN is there and `check` returns true without an operator failing."""
    try:
        return torch.backends.mkldnn.is_available() and check()
    except (AttributeError, RuntimeError, TypeError):  # an operator is gone, or takes other arguments
        return False


def _is_close(result: Tensor, expected: Tensor) -> bool:
    return bool((result.float() - expected).abs().max() <= TOLERANCE * expected.abs().max())
