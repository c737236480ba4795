"""The heads file: one safetensors file with the trained heads and the feature projections."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from firsthand.errors import ModelError
from firsthand.perception.backbone import Backbone
from firsthand.perception.features import Projections
from firsthand.perception.heads import Heads

SHIPPED_HEADS = Path(__file__).with_name("heads.safetensors")
FORMAT_KEY = "firsthand_heads"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Trained:
    heads: Heads
    projections: Projections

    def as_module(self) -> nn.Module:
        return nn.ModuleDict({"heads": self.heads, "projections": self.projections})


def untrained(backbone: Backbone) -> Trained:
    return Trained(Heads(backbone), Projections(backbone.width))


def heads_bytes(trained: Trained) -> bytes:
    state = {name: value.half().contiguous() for name, value in trained.as_module().state_dict().items()}
    return save(state, {FORMAT_KEY: str(FORMAT_VERSION)})


def load_heads(path: Path, backbone: Backbone) -> Trained:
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
    with torch.random.fork_rng([]):  # the caller's random numbers are not ours to use up
        trained = untrained(backbone)
    try:
        trained.as_module().load_state_dict(state)
    except RuntimeError as error:
        raise ModelError(f"{path}: these heads were trained for another backbone") from error
    return trained


def features_id(heads_file: Path, backbone: Backbone) -> str:
    """Equal only for models whose features can be compared."""
    signs = backbone.class_token.signbit().numpy().tobytes()  # the same in any precision
    return hashlib.sha256(heads_file.read_bytes() + signs).hexdigest()[:16]
