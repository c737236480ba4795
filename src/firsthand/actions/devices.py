"""Where an action model computes."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import torch

from firsthand.base.errors import ModelError
from firsthand.base.hardware import Hardware, choose_hardware, is_out_of_memory

Returned = TypeVar("Returned")


def choose_device(name: str | None) -> torch.device:
    """Return the named device, or else CUDA or the CPU. MPS does one thing at a time, and is left to indexing."""
    if not name:
        name = "cuda" if torch.cuda.is_available() else "cpu"
    return choose_hardware(name).device


def run_on(device: torch.device, function: Callable[..., Returned], *arguments: object) -> Returned:
    """Call a function that uses the device, on a thread that may do so. Calls must not be nested."""
    try:
        return Hardware(device, torch.float32).run(function, *arguments)
    except RuntimeError as error:
        if is_out_of_memory(error):
            raise ModelError("the GPU is out of memory; use --device cpu, or train with a lower batch_size") from error
        raise


def as_tensor(values: np.ndarray) -> torch.Tensor:
    """Return float32 or int64, which every device has."""
    return torch.from_numpy(values.astype(np.float32 if values.dtype.kind == "f" else np.int64))
