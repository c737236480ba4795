"""Where an action model computes."""

from collections.abc import Callable
from typing import TypeVar

import torch

from firsthand.base.errors import ModelError
from firsthand.base.hardware import Hardware, choose_hardware, is_out_of_memory

Result = TypeVar("Result")


def choose_device(name: str | None) -> torch.device:
    """Return the named device, or else CUDA or the CPU. MPS does one thing at a time, and is left to indexing."""
    return choose_hardware(name or ("cuda" if torch.cuda.is_available() else "cpu")).device


def run_on(device: torch.device, function: Callable[..., Result], *arguments: object) -> Result:
    """Call a function that uses the device, on a thread that may do so. Calls must not be nested."""
    try:
        return Hardware(device, torch.float32).run(function, *arguments)
    except RuntimeError as error:
        if is_out_of_memory(error):
            raise ModelError("the GPU is out of memory; use --device cpu, or train with a lower batch_size") from error
        raise
