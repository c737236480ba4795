"""The trained weights, as safetensors files in float16."""

import hashlib
import os
from pathlib import Path
from typing import Literal

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from firsthand.base.errors import ModelError
from firsthand.perception.backbone import Backbone, check_finite
from firsthand.perception.features import Projections
from firsthand.perception.heads import Heads
from firsthand.perception.integer import Ranges

FOLDER_VARIABLE = "FIRSTHAND_WEIGHTS"
FORMAT_KEY = "firsthand_heads"
FORMAT_VERSION = 1


class TrainedHeads(nn.Module):
    """What a heads file holds."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.heads = Heads(backbone)
        self.projections = Projections(backbone.width)


def trained_file(kind: Literal["heads", "large", "looks"]) -> Path:
    """Return the shipped file of this kind or, if the user has named a folder of their own, the one in there."""
    file = _folder() / f"{kind}.safetensors"
    if os.environ.get(FOLDER_VARIABLE) and not file.is_file():
        command = "train --from-scratch" if kind == "heads" else kind
        raise ModelError(f"{file}: missing from {FOLDER_VARIABLE}; make it with `firsthand heads {command}`")
    return file


def _folder() -> Path:
    """Return the one folder that trained files come from, so that none with other terms is read by oversight."""
    return Path(os.environ.get(FOLDER_VARIABLE) or Path(__file__).parent)


def weights_bytes(module: nn.Module, made_for: str | None = None) -> bytes:
    """Return the contents of a weights file. `made_for` is the `weights_id` that ranges were measured on."""
    state = {name: value.half().contiguous() for name, value in module.state_dict().items()}
    if not all(values.isfinite().all() for values in state.values()):
        raise ModelError("the training diverged to NaN or infinite weights, so nothing was saved")
    metadata = {FORMAT_KEY: str(FORMAT_VERSION)}
    if made_for:
        metadata["made_for"] = made_for
    return save(state, metadata)


def load_heads(path: Path, backbone: Backbone) -> TrainedHeads:
    """Read a heads file that was trained for this backbone."""
    with torch.random.fork_rng([]):  # the caller's random numbers are not ours to use up
        trained = TrainedHeads(backbone)
    load_weights(trained, path)
    return trained


def load_ranges(features_id: str, backbone: Backbone) -> Ranges | None:
    """Return the ranges for the integer backbone, if there are any that were measured on these very weights."""
    path = _folder() / "ranges.safetensors"
    if not path.is_file():
        return None
    ranges = Ranges(backbone)
    metadata, state = _read(path)
    if metadata.get("made_for") != features_id:
        return None
    _assign(ranges, state, path)
    return ranges


def load_weights(module: nn.Module, path: Path) -> None:
    """Fill `module` from a file that `weights_bytes` made."""
    _, state = _read(path)
    _assign(module, state, path)


def _read(path: Path) -> tuple[dict[str, str], dict[str, Tensor]]:
    """Return the metadata and the tensors of a weights file of a known format."""
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            version = int(metadata[FORMAT_KEY])
            state = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except FileNotFoundError as error:
        raise ModelError(f"{path}: no such heads file") from error
    except (OSError, SafetensorError, KeyError, ValueError) as error:
        raise ModelError(f"{path}: not a firsthand heads file") from error
    if version > FORMAT_VERSION:
        raise ModelError(f"{path}: written by a newer firsthand (format {version}); upgrade to use it")
    return metadata, state


def _assign(module: nn.Module, state: dict[str, Tensor], path: Path) -> None:
    try:
        module.load_state_dict(state)
    except RuntimeError as error:
        raise ModelError(f"{path}: it was trained for another backbone") from error
    check_finite(module, path)


def weights_id(file: Path, backbone: Backbone) -> str:
    """Return a digest that is equal only for the same trained weights on the same backbone."""
    signs = backbone.class_token.signbit().cpu().numpy().tobytes()  # the same in any precision
    return hashlib.sha256(file.read_bytes() + signs).hexdigest()[:16]
