"""`pip install ARGUMENTS`, without downloading CUDA on a machine that has no NVIDIA GPU.

PyPI's torch for Linux brings several gigabytes of CUDA libraries. Its builds for macOS and Windows do not.
"""

import importlib.util
import shutil
import subprocess
import sys

CPU_TORCH = "torch==2.13.0+cpu"
CPU_INDEX = "https://download.pytorch.org/whl/cpu"


def pip_install(*arguments: str, quietly: bool = False) -> bool:
    command = [sys.executable, "-m", "pip", "install", "--quiet", *arguments]
    return subprocess.run(command, capture_output=quietly).returncode == 0


def has_nvidia_gpu() -> bool:
    tool = shutil.which("nvidia-smi")
    return tool is not None and b"GPU" in subprocess.run([tool, "-L"], capture_output=True).stdout


def main() -> None:
    print("Installing firsthand and what it needs. This takes a minute or two.", file=sys.stderr)
    if sys.platform == "linux" and not importlib.util.find_spec("torch") and not has_nvidia_gpu():
        # The sources that pip is set up with come first, for mirrors and machines without the internet.
        installed = pip_install(CPU_TORCH, quietly=True) or pip_install("--index-url", CPU_INDEX, CPU_TORCH)
        if not installed:
            sys.exit(f"Could not get {CPU_TORCH} from {CPU_INDEX}. Install a CPU build of torch, and try again.")
    sys.exit(0 if pip_install(*sys.argv[1:]) else 1)


if __name__ == "__main__":
    main()
