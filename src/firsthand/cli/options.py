"""Options that several commands share."""

import functools
import gc
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from firsthand.base.errors import SettingError

if TYPE_CHECKING:
    from firsthand.fold.settings import Settings
    from firsthand.perception.detector import Detector

# The library checks paths itself, so that one bad input neither stops the rest nor counts as a wrong call.
PATH = click.Path(path_type=Path, readable=False)
Command = Callable[..., None]
LoadDetector = Callable[..., "Detector"]

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Replace a file that firsthand did not write, or that has changed since."
)
backbone_option = click.option(
    "--backbone", type=PATH, metavar="DIR", help="A folder with DINOv2's model.safetensors, in place of the hub."
)
device_option = click.option(
    "--device", type=click.Choice(["cpu", "cuda", "mps"]), help="Default: the fastest one present."
)


def detector_options(command: Command) -> Command:
    """Passes `load_detector` to the command."""

    @click.option("--heads", type=PATH, metavar="FILE", help="Your own trained heads.")
    @backbone_option
    @device_option
    @functools.wraps(command)
    def wrapped(heads: Path | None, backbone: Path | None, device: str | None, **rest: Any) -> None:
        def load_detector(large: bool = False) -> "Detector":
            gc.disable()  # importing torch makes little garbage, and searching for some slows it by a fifth
            try:
                from firsthand.perception.detector import Detector

                return Detector(heads, backbone, device, large)
            finally:
                gc.freeze()
                gc.enable()

        command(load_detector=load_detector, **rest)

    return wrapped


def settings_options(command: Command) -> Command:
    command = click.option(
        "--set", "changes", multiple=True, metavar="NAME=VALUE", help="Change one setting. May be repeated."
    )(command)
    return click.option(
        "--method", type=click.Choice(["default", "paper"]), help="Start from these settings, not the memory's."
    )(command)


def chosen_settings(memory: Path, method: str | None, changes: tuple[str, ...]) -> "Settings | None":
    from firsthand.api import Memory
    from firsthand.fold.settings import METHODS

    if not method and not changes:
        return None
    is_made = memory.is_file() and memory.stat().st_size
    start = Memory(memory).settings() if is_made and not method else METHODS[method or "default"]
    return start.changed(**dict(map(_setting, changes)))


def _setting(change: str) -> tuple[str, bool | float]:
    name, _, word = (part.strip().lower() for part in change.partition("="))
    try:
        return name.replace("-", "_"), word == "true" if word in ("true", "false") else float(word)
    except ValueError:
        raise SettingError(f"--set {change}: expected NAME=VALUE, with a number, true or false") from None
