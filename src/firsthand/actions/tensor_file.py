"""Named tensors with a JSON description, as tensor safetensors file. Reading tensor runs no code."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
from torch import Tensor

from firsthand.base.errors import ModelError

VERSION = 2  # 1 had no U-Nets, and fewer statistics for decoding segments


def encode_tensors(kind: str, description: Any, tensors: Mapping[str, Tensor]) -> bytes:
    """Return the content of the file."""
    if not are_finite(tensors):
        raise ModelError(f"the {kind} holds NaN or infinite numbers, and is not saved")
    # One key, because safetensors writes several in no fixed order.
    metadata = {"firsthand": json.dumps({"kind": kind, "version": VERSION, "description": description})}
    return safetensors.torch.save({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, metadata)


def read_tensors(path: Path, kind: str) -> tuple[Any, dict[str, Tensor]]:
    """Return the description and the tensors. Raise ModelError unless the file is a sound one of this `kind`."""
    if not path.is_file():
        raise ModelError(f"{path}: no such file")
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["firsthand"])
            if header["kind"] != kind:
                raise ValueError(header["kind"])
            if header["version"] not in range(1, VERSION + 1):
                raise ModelError(
                    f"{path}: has format version {header['version']}; this firsthand reads up to {VERSION}"
                )
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            if not are_finite(tensors):
                raise ModelError(f"{path}: this {kind} is damaged: it holds NaN or infinite numbers")
            return header["description"], tensors
    except OSError as error:
        raise ModelError(f"{path}: cannot be read: {error}") from error
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ModelError(f"{path}: not a firsthand {kind}, or a damaged tensor") from error


def are_finite(tensors: Mapping[str, Tensor]) -> bool:
    """Return whether all numbers are finite as float32, which the networks compute in."""
    return all(tensor.float().isfinite().all() for tensor in tensors.values())


def add_prefix(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}


def strip_prefix(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Return the tensors whose names have the prefix, without it."""
    start = f"{prefix}."
    return {name.removeprefix(start): tensor for name, tensor in tensors.items() if name.startswith(start)}
