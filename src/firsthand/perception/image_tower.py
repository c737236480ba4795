"""SigLIP's image tower, on the backbone's transformer blocks."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.nn import functional as F

from firsthand.base.errors import ModelError
from firsthand.base.geometry import Box
from firsthand.base.hardware import choose_hardware, one_thread
from firsthand.perception.backbone import HEAD_WIDTH, Block, Dense, prepare

SIDE = 224
PATCH = 16
TOKENS = (SIDE // PATCH) ** 2
WIDTH = 768
DEPTH = 12
OUTSIDE_WEIGHT = 0.05  # of a patch outside the box, in the pooling; or a spoon is named for the bowl beside it

ReadTensor = Callable[[str], Tensor]  # from a published name to its values


class AttentionPool(nn.Module):
    """Sums tokens up in one vector: a learned probe attends to them."""

    def __init__(self) -> None:
        super().__init__()
        self.query = nn.Parameter(torch.empty(1, 1, WIDTH))
        self.key_value = Dense(WIDTH, 2 * WIDTH)
        self.mix = nn.Linear(WIDTH, WIDTH)
        self.norm = nn.LayerNorm(WIDTH, eps=1e-6)
        self.expand = nn.Linear(WIDTH, 4 * WIDTH)
        self.reduce = nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, tokens: Tensor, weights: Tensor) -> Tensor:
        """Turn [batch, token, WIDTH] into [batch, WIDTH]. The [batch, token] weights scale the attention."""
        keys, values = self.key_value(tokens).unflatten(-1, (2, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        queries = self.query.view(1, -1, 1, HEAD_WIDTH).expand(len(tokens), -1, -1, -1)
        x = self.mix(F.scaled_dot_product_attention(queries, keys, values, weights.log()[:, None, None]).flatten(1))
        return x + self.reduce(F.gelu(self.expand(self.norm(x))))


class ImageTower(nn.Module):
    """SigLIP's vision transformer. It was trained with an approximate GELU, which differs by under 0.001."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = Dense(3 * PATCH * PATCH, WIDTH)
        self.positions = nn.Parameter(torch.empty(TOKENS, WIDTH))
        self.blocks = nn.Sequential(*(Block(WIDTH, 4 * WIDTH) for _ in range(DEPTH)))
        self.norm = nn.LayerNorm(WIDTH, eps=1e-6)
        self.pool = AttentionPool()

    def forward(self, pixels: Tensor, weights: Tensor) -> Tensor:
        """Turn pixels [batch, 3, SIDE, SIDE] in -1..1 into [batch, WIDTH]. Each patch counts by its weight."""
        patches = pixels.unfold(2, PATCH, PATCH).unfold(3, PATCH, PATCH).permute(0, 2, 3, 1, 4, 5)
        x = self.embed(patches.flatten(3).flatten(1, 2)) + self.positions
        return self.pool(self.norm(self.blocks(x)), weights)


class ImageEncoder:
    """Runs the image tower of a weights file on the fastest device."""

    def __init__(self, weights_file: Path) -> None:
        self._hardware = choose_hardware()
        with torch.device("meta"):
            self._tower = ImageTower()
        try:
            with safe_open(weights_file, "pt") as file:
                state = _tower_state(lambda name: file.get_tensor(f"vision_model.{name}").to(self._hardware.dtype))
            self._tower.load_state_dict(state, assign=True)
        except (OSError, SafetensorError, RuntimeError) as error:
            raise ModelError(f"{weights_file}: not the weights of SigLIP") from error
        prepare(self._tower, self._hardware, TOKENS)

    def embed(self, pictures: Sequence[Image.Image], boxes: Sequence[Box]) -> np.ndarray:
        """Return [pictures, WIDTH] unit vectors of what lies in each picture's box, seen in its surroundings."""
        with one_thread():  # so that the sums, and with them the memory, do not depend on the number of cores
            boxed = zip(pictures, boxes, strict=True)
            return np.stack([self._hardware.run(self._embed_picture, picture, box) for picture, box in boxed])

    @torch.inference_mode()
    def _embed_picture(self, picture: Image.Image, box: Box) -> np.ndarray:
        square = np.array(picture.resize((SIDE, SIDE), Image.Resampling.BICUBIC))
        pixels = torch.from_numpy(square).permute(2, 0, 1)[None] / 127.5 - 1
        weights = _patches_covered(box)[None] + OUTSIDE_WEIGHT
        vector = self._tower(*(values.to(self._hardware.device, self._hardware.dtype) for values in (pixels, weights)))
        return F.normalize(vector.float())[0].cpu().numpy()


def blocks_state(read: ReadTensor) -> dict[str, Tensor]:
    """Return the state of a sequence of `Block`s from the encoder of either published tower."""
    published_names = {
        "norm1": ["layer_norm1"],
        "qkv": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
        "mix": ["self_attn.out_proj"],
        "norm2": ["layer_norm2"],
        "expand": ["mlp.fc1"],
        "reduce": ["mlp.fc2"],
    }
    return {
        f"{index}.{name}.{kind}": torch.cat([read(f"encoder.layers.{index}.{part}.{kind}") for part in parts])
        for index in range(DEPTH)
        for name, parts in published_names.items()
        for kind in ("weight", "bias")
    }


def _patches_covered(box: Box) -> Tensor:
    """Return the [TOKENS] share of each patch that lies in a box."""
    x0, y0, x1, y1 = torch.tensor(box) * (SIDE // PATCH)
    edges = torch.arange(SIDE // PATCH)
    across = (x1 - edges).clamp(0, 1) - (x0 - edges).clamp(0, 1)
    down = (y1 - edges).clamp(0, 1) - (y0 - edges).clamp(0, 1)
    return torch.outer(down, across).flatten()


def _tower_state(read: ReadTensor) -> dict[str, Tensor]:
    published_names = {
        "embed": "embeddings.patch_embedding",
        "norm": "post_layernorm",
        "pool.mix": "head.attention.out_proj",
        "pool.norm": "head.layernorm",
        "pool.expand": "head.mlp.fc1",
        "pool.reduce": "head.mlp.fc2",
    }
    state = {f"blocks.{name}": values for name, values in blocks_state(read).items()}
    for kind in ("weight", "bias"):
        state |= {f"{name}.{kind}": read(f"{published}.{kind}") for name, published in published_names.items()}
    state["embed.weight"] = state["embed.weight"].flatten(1)
    state["positions"] = read("embeddings.position_embedding.weight")

    # The probe is the same for every picture, so its query is worked out once.
    weight = read("head.attention.in_proj_weight")
    bias = read("head.attention.in_proj_bias")
    state["pool.query"] = F.linear(read("head.probe"), weight[:WIDTH], bias[:WIDTH])
    state["pool.key_value.weight"] = weight[WIDTH:]
    state["pool.key_value.bias"] = bias[WIDTH:]
    return state
