"""DINOv2, as a lean forward pass over the published weights."""

import math
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from firsthand.base import onednn
from firsthand.base.errors import ModelError
from firsthand.base.hardware import Hardware

PATCH = 14
HEAD_WIDTH = 64
PIXEL_MEAN = (0.485, 0.456, 0.406)
PIXEL_STD = (0.229, 0.224, 0.225)


class Dense(nn.Linear):
    """A linear layer with an optional GELU, so that both can run as one kernel."""

    def __init__(self, inputs: int, outputs: int, gelu: bool = False) -> None:
        super().__init__(inputs, outputs)
        self.gelu = gelu
        self.packed: Tensor | None = None

    def pack(self, rows: int) -> None:
        """Lay the weights out once for oneDNN, for inputs of about `rows` rows. Inference only."""
        self.packed = onednn.pack_floats(self.weight.detach(), rows)
        del self.weight

    def forward(self, x: Tensor) -> Tensor:
        if self.packed is not None:
            return onednn.float_linear(x, self.packed, self.bias, self.gelu)
        x = super().forward(x)
        return F.gelu(x) if self.gelu else x


def prepare(module: nn.Module, hardware: Hardware, rows: int) -> None:
    """Change a model in place, for inference on about `rows` tokens at a time."""
    module.requires_grad_(False).eval()
    hardware.run(module.to, hardware.device, hardware.dtype)
    if hardware.is_cpu and onednn.floats_work(hardware.dtype):
        for layer in module.modules():
            if isinstance(layer, Dense):
                layer.pack(rows)


class Block(nn.Module):
    """A pre-norm transformer block."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.norm1 = nn.LayerNorm(width, eps=1e-6)
        self.qkv = Dense(width, 3 * width)
        self.mix = Dense(width, width)
        self.norm2 = nn.LayerNorm(width, eps=1e-6)
        self.expand = Dense(width, hidden, gelu=True)
        self.reduce = Dense(hidden, width)

    def forward(self, x: Tensor) -> Tensor:
        qkv = split_heads(self.qkv(self.norm1(x)))
        x = x + self.mix(join_heads(attend(qkv)))
        return x + self.reduce(self.expand(self.norm2(x)))


def split_heads(qkv: Tensor) -> Tensor:
    """Reshape [batch, token, 3 * width] to [3, batch, head, token, HEAD_WIDTH]."""
    return qkv.unflatten(-1, (3, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)


def join_heads(attended: Tensor) -> Tensor:
    """Reshape [batch, head, token, HEAD_WIDTH] to [batch, token, width]."""
    return attended.transpose(1, 2).flatten(2)


def attend(qkv: Tensor, scale: float = HEAD_WIDTH**-0.5) -> Tensor:
    """Return softmax(scale * Q K^T) V, as [batch, head, token, HEAD_WIDTH], for the output of `split_heads`."""
    if qkv.is_cpu and qkv.dtype == torch.bfloat16:
        # torch's fused kernel runs no faster here than in float32. Two plain products take under half the time.
        queries, keys, values = qkv.contiguous()
        return (queries * scale @ keys.mT).softmax(-1) @ values
    return F.scaled_dot_product_attention(qkv[0], qkv[1], qkv[2], scale=scale)


class Backbone(nn.Module):
    """A DINOv2 vision transformer that takes pictures of any whole number of patches."""

    def __init__(self, width: int, depth: int, positions: int) -> None:
        super().__init__()
        self.width = width
        self.embed = Dense(3 * PATCH * PATCH, width)
        self.class_token = nn.Parameter(torch.empty(1, 1, width))
        self.positions = nn.Parameter(torch.empty(1, positions, width))
        self.blocks = nn.ModuleList(Block(width, 4 * width) for _ in range(depth))
        self.norm = nn.LayerNorm(width, eps=1e-6)
        self._grid_positions: dict[tuple[int, int], Tensor] = {}

    def forward(self, pixels: Tensor) -> list[Tensor]:
        """Turn pixels [batch, 3, height, width] in 0..1 into normalised tokens at 1/3, 2/3 and all of the depth.

        Each of these taps is [batch, 1 + rows * columns, width], with the class token first.
        """
        mean = pixels.new_tensor(PIXEL_MEAN).view(3, 1, 1)
        std = pixels.new_tensor(PIXEL_STD).view(3, 1, 1)
        pixels = ((pixels - mean) / std).to(self.class_token.dtype)
        patches = pixels.unfold(2, PATCH, PATCH).unfold(3, PATCH, PATCH).permute(0, 2, 3, 1, 4, 5)
        rows, columns = patches.shape[1:3]
        x = self.embed(patches.flatten(3).flatten(1, 2)) + self._positions(rows, columns)
        x = torch.cat([self.class_token.expand(len(x), -1, -1), x], dim=1)
        taps = []
        for depth, block in enumerate(self.blocks, start=1):
            x = block(x)
            if depth % (len(self.blocks) // 3) == 0:
                taps.append(self.norm(x.to(pixels.dtype)))
        return taps

    def _positions(self, rows: int, columns: int) -> Tensor:
        """Return the position embeddings, resized to a grid: [1, rows * columns, width]."""
        if (rows, columns) not in self._grid_positions:
            side = math.isqrt(self.positions.shape[1])
            square = self.positions.detach().float().unflatten(1, (side, side)).permute(0, 3, 1, 2)
            resized = F.interpolate(square.cpu(), (rows, columns), mode="bicubic")
            self._grid_positions[rows, columns] = resized.flatten(2).mT.to(self.positions)
        return self._grid_positions[rows, columns]


def load_backbone(weights_file: Path) -> Backbone:
    """Read a DINOv2 checkpoint in the layout of `transformers`. The result is frozen, in float32."""
    try:
        published = {name: value.float() for name, value in load_file(weights_file).items()}
        depth = sum(name.endswith("norm1.weight") for name in published)
        state = _convert_checkpoint(published, depth)
        with torch.device("meta"):
            backbone = Backbone(len(state["norm.weight"]), depth, state["positions"].shape[1])
        backbone.load_state_dict(state, assign=True)
    except (OSError, SafetensorError, KeyError, RuntimeError) as error:
        raise ModelError(f"{weights_file}: not the weights of a DINOv2 model") from error
    check_finite(backbone, weights_file)
    return backbone.requires_grad_(False).eval()


def check_finite(module: nn.Module, file: Path) -> None:
    """Refuse a model from `file` that holds a NaN or an infinity, with which it would find nothing and not say so."""
    for name, values in module.state_dict().items():
        if not values.sum(dtype=torch.float32).isfinite():  # one pass, and no copy
            raise ModelError(f"{file}: the weights are damaged: {name} holds NaN or infinite values")


def _convert_checkpoint(published: Mapping[str, Tensor], depth: int) -> dict[str, Tensor]:
    """Return the state of a `Backbone` from that of the published model."""
    positions = published["embeddings.position_embeddings"]
    state = {
        "class_token": published["embeddings.cls_token"] + positions[:, :1],
        "positions": positions[:, 1:],
        "embed.weight": published["embeddings.patch_embeddings.projection.weight"].flatten(1),
        "embed.bias": published["embeddings.patch_embeddings.projection.bias"],
    }
    for kind in ("weight", "bias"):
        state[f"norm.{kind}"] = published[f"layernorm.{kind}"]
        for index in range(depth):
            for name, value in _convert_block(published, f"encoder.layer.{index}", kind).items():
                state[f"blocks.{index}.{name}.{kind}"] = value
    return state


def _convert_block(published: Mapping[str, Tensor], prefix: str, kind: str) -> dict[str, Tensor]:
    """Return the weights, or the biases, of one published block under the names of `Block`'s layers.

    Query, key and value become one layer, and each layer scale is multiplied into the layer before it.
    """

    def layer(name: str) -> Tensor:
        return published[f"{prefix}.{name}.{kind}"]

    def scale(number: int) -> Tensor:
        factors = published[f"{prefix}.layer_scale{number}.lambda1"]
        return factors[:, None] if kind == "weight" else factors

    return {
        "norm1": layer("norm1"),
        "qkv": torch.cat([layer(f"attention.attention.{part}") for part in ("query", "key", "value")]),
        "mix": layer("attention.output.dense") * scale(1),
        "norm2": layer("norm2"),
        "expand": layer("mlp.fc1"),
        "reduce": layer("mlp.fc2") * scale(2),
    }
