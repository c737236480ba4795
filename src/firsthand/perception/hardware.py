"""Choosing the device and the precision."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch

from firsthand.errors import SettingError


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype

    @property
    def is_cpu(self) -> bool:
        return self.device.type == "cpu"

    @property
    def batch_size(self) -> int:
        return 2 if self.is_cpu else 16

    @property
    def has_integers(self) -> bool:
        """Whether oneDNN has fast 8-bit products here."""
        is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
        return self.is_cpu and is_x86 and torch.backends.mkldnn.is_available()

    def workers(self, cores: int) -> int:
        """Threads that run the network. Past a point they only queue for the interpreter, or the GPU."""
        return min(cores, 12 if self.is_cpu else 1)

    def autocast(self) -> torch.autocast:
        """Mixed precision for training, where float16's narrow range would need a loss scale."""
        native = self.dtype == torch.bfloat16 or (self.device.type == "cuda" and torch.cuda.is_bf16_supported())
        return torch.autocast(self.device.type, torch.bfloat16, enabled=native)


def choose_hardware(device: str | None = None) -> Hardware:
    """The named device, or else the fastest one present, with its fastest precision."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    usable = [name for name, is_there in present.items() if is_there]
    device = device or usable[0]
    if device not in usable:
        raise SettingError(f"device {device!r} is not available; this machine has {', '.join(usable)}")
    if device != "cpu":
        return Hardware(torch.device(device), torch.float16)
    return Hardware(torch.device("cpu"), torch.bfloat16 if _cpu_has_bfloat16() else torch.float32)


@contextmanager
def one_thread() -> Iterator[int]:
    """Gives the count of threads before. Sharing a small product between cores stalls all when one is taken away."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield threads
    finally:
        torch.set_num_threads(threads)


def _cpu_has_bfloat16() -> bool:
    # oneDNN also accepts bfloat16 on older AVX-512 CPUs, but emulates it there, slower than float32.
    return (
        torch.backends.mkldnn.is_available()
        and torch.cpu._is_avx512_bf16_supported()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )
