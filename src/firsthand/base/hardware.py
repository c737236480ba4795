"""Choosing the device and the precision."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import torch

from firsthand.base import onednn
from firsthand.base.errors import SettingError

Result = TypeVar("Result")

# A CPU's kernels treat a batch's last rows apart, so only a batch of one is sure to be free of its neighbours.
# A GPU's batch is filled up to this size, which a live frame pays for in full.
BATCH_SIZES = {"cpu": 1, "mps": 4, "cuda": 16}

# torch's MPS backend kills the process when two threads use it at once. The thread starts with its first task.
_mps_thread = ThreadPoolExecutor(1, thread_name_prefix="mps")


@dataclass(frozen=True)
class Hardware:
    """A device and the precision in which models run on it."""

    device: torch.device
    dtype: torch.dtype

    @property
    def is_cpu(self) -> bool:
        return self.device.type == "cpu"

    @property
    def batch_size(self) -> int:
        return BATCH_SIZES[self.device.type]

    @property
    def needs_one_thread(self) -> bool:
        return self.device.type == "mps"

    @property
    def has_integers(self) -> bool:
        """Whether oneDNN has fast 8-bit products here, and they give the right numbers."""
        is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
        return self.is_cpu and is_x86 and onednn.integers_work(self.dtype)

    def run(self, function: Callable[..., Result], *arguments: object) -> Result:
        """Call a function that uses the device, on a thread that may do so. It must not call `run` itself.

        torch keeps its gradient mode for each thread, so the function has to set its own.
        """
        if self.needs_one_thread:
            return _mps_thread.submit(function, *arguments).result()
        return function(*arguments)

    def workers(self, cores: int) -> int:
        """Return how many threads should run the network. More would only queue for the interpreter, or the GPU."""
        return min(cores, 12 if self.is_cpu else 1)

    def autocast(self) -> torch.autocast:
        """Return a context for training in bfloat16, where that is native. float16 would need a loss scale."""
        cuda_has_bfloat16 = self.device.type == "cuda" and torch.cuda.is_bf16_supported()
        native = self.dtype == torch.bfloat16 or cuda_has_bfloat16
        return torch.autocast(self.device.type, torch.bfloat16, enabled=native)


def choose_hardware(device: str | None = None) -> Hardware:
    """Return the named device, or else the fastest one present, with its fastest precision."""
    present = {"cuda": torch.cuda.is_available(), "mps": _mps_works(), "cpu": True}
    usable = [name for name, is_there in present.items() if is_there]
    device = device or usable[0]
    if device not in usable:
        raise SettingError(f"device {device!r} is not available; this machine has {', '.join(usable)}")
    if device != "cpu":
        return Hardware(torch.device(device), torch.float16)
    dtype = torch.bfloat16 if onednn.has_fast_bfloat16() else torch.float32
    return Hardware(torch.device("cpu"), dtype)


@cache
def _mps_works() -> bool:
    """Return whether MPS can compute. In a virtual machine torch calls it available, and cannot allocate on it."""

    def multiply() -> bool:
        square = torch.ones(64, 64, device="mps")
        return (square @ square).sum().item() == 64**3

    try:
        return torch.backends.mps.is_available() and _mps_thread.submit(multiply).result()
    except RuntimeError:
        return False


@contextmanager
def one_thread() -> Iterator[int]:
    """Limit torch to one thread within the context, and yield how many it had before.

    Sharing a small product between cores stalls them all when one is taken away.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield threads
    finally:
        torch.set_num_threads(threads)


def is_out_of_memory(error: RuntimeError) -> bool:
    """Return whether a GPU ran out of memory. CUDA has an error type for that, and MPS only a message."""
    return isinstance(error, torch.OutOfMemoryError) or "MPS backend out of memory" in str(error)
