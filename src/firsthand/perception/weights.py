"""The trained weights, as safetensors files in float16."""

import hashlib
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from firsthand.errors import ModelError
from firsthand.perception.backbone import Backbone
from firsthand.perception.features import Projections
from firsthand.perception.heads import Heads
from firsthand.perception.integer import Ranges

SHIPPED_HEADS = Path(__file__).with_name("heads.safetensors")
LARGE_PROJECTIONS = Path(__file__).with_name("large.safetensors")
LOOK_PROJECTION = Path(__file__).with_name("looks.safetensors")
SHIPPED_RANGES = Path(__file__).with_name("ranges.safetensors")
FORMAT_KEY = "firsthand_heads"
FORMAT_VERSION = 1


class Trained(nn.Module):
    """What a heads file holds."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.heads = Heads(backbone)
        self.projections = Projections(backbone.width)


def weights_bytes(module: nn.Module, made_for: str | None = None) -> bytes:
    state = {name: value.half().contiguous() for name, value in module.state_dict().items()}
    return save(state, {FORMAT_KEY: str(FORMAT_VERSION)} | ({"made_for": made_for} if made_for else {}))


def load_heads(path: Path, backbone: Backbone) -> Trained:
    with torch.random.fork_rng([]):  # the caller's random numbers are not ours to use up
        trained = Trained(backbone)
    load_weights(trained, path)
    return trained


def load_ranges(features_id: str, backbone: Backbone) -> Ranges | None:
    """The shipped ranges, if they were measured on these very weights."""
    with safe_open(SHIPPED_RANGES, "pt") as file:
        if file.metadata()["made_for"] != features_id:
            return None
    load_weights(ranges := Ranges(backbone), SHIPPED_RANGES)
    return ranges


def load_weights(module: nn.Module, path: Path) -> None:
    try:
        with safe_open(path, "pt") as file:
            version = int((file.metadata() or {})[FORMAT_KEY])
            state = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except FileNotFoundError as error:
        raise ModelError(f"{path}: no such heads file") from error
    except (OSError, SafetensorError, KeyError, ValueError) as error:
        raise ModelError(f"{path}: not a firsthand heads file") from error
    if version > FORMAT_VERSION:
        raise ModelError(f"{path}: written by a newer firsthand (format {version}); upgrade to use it")
    try:
        module.load_state_dict(state)
    except RuntimeError as error:
        raise ModelError(f"{path}: it was trained for another backbone") from error


def weights_id(file: Path, backbone: Backbone) -> str:
    """Equal only for the same trained weights on the same backbone."""
    signs = backbone.class_token.signbit().cpu().numpy().tobytes()  # the same in any precision
    return hashlib.sha256(file.read_bytes() + signs).hexdigest()[:16]
