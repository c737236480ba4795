"""`pip install ARGUMENTS`, without downloading CUDA on a machine that has no NVIDIA GPU.

PyPI's torch for Linux brings several gigabytes of CUDA libraries. Its builds for macOS and Windows do not.
"""

import importlib.util
import platform
import shutil
import subprocess
import sys
import sysconfig

CPU_TORCH = "torch==2.13.0+cpu"
CPU_INDEX = "https://download.pytorch.org/whl/cpu"
OLDEST_PYTHON = (3, 11)
WITHOUT_TORCH = {
    "macosx-x86_64": "torch has no wheel for Intel Macs after 2.2, which is too old. "
    "On Apple silicon, use a Python for arm64, and not one that runs under Rosetta.",
    "win-arm64": "PyPI has no torch for Windows on Arm. Use a Python for x64, or install torch yourself first.",
}


def pip_install(*arguments: str, quietly: bool = False) -> bool:
    command = [sys.executable, "-m", "pip", "install", "--quiet", *arguments]
    return subprocess.run(command, capture_output=quietly).returncode == 0


def has_nvidia_gpu() -> bool:
    tool = shutil.which("nvidia-smi")
    return tool is not None and b"GPU" in subprocess.run([tool, "-L"], capture_output=True).stdout


def has_torch() -> bool:
    return importlib.util.find_spec("torch") is not None


def build_of_python() -> str:
    """Return the system and processor that pip takes wheels for, such as `win-amd64` or `macosx-arm64`."""
    # On a Mac, sysconfig says only `universal2` of a Python that is built for both processors.
    return f"macosx-{platform.machine()}" if sys.platform == "darwin" else sysconfig.get_platform()


def main() -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("firsthand needs Python 3.11 or newer. Delete this environment, and make it with such a Python.")
    if build_of_python() in WITHOUT_TORCH and not has_torch():
        sys.exit(WITHOUT_TORCH[build_of_python()])
    print("Installing firsthand and what it needs. This takes a few minutes.", file=sys.stderr)
    if sys.platform == "linux" and not has_torch() and not has_nvidia_gpu():
        # The sources that pip is set up with come first, for mirrors and machines without the internet.
        installed = pip_install(CPU_TORCH, quietly=True) or pip_install("--index-url", CPU_INDEX, CPU_TORCH)
        if not installed:
            sys.exit(f"Could not get {CPU_TORCH} from {CPU_INDEX}. Install a CPU build of torch, and try again.")
    installed = pip_install(*sys.argv[1:])
    if installed:
        print("firsthand is installed.", file=sys.stderr)
    sys.exit(0 if installed else 1)


if __name__ == "__main__":
    main()
