"""Arguments and options that several commands share."""

import functools
import gc
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from firsthand.base.errors import SettingError

if TYPE_CHECKING:
    from firsthand.fold.settings import Settings
    from firsthand.perception.detector import Detector

# The library checks paths itself, so that one bad input neither stops the rest nor counts as a wrong call.
PATH = click.Path(path_type=Path, readable=False)
CommandFunction = Callable[..., None]

memory_argument = click.argument("path", metavar="MEMORY", type=PATH)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Replace a file that firsthand did not write, or that has changed since."
)
recordings_option = click.option(
    "--recording", multiple=True, metavar="ID_OR_FILE", help="Only this recording. May be repeated."
)
tags_option = click.option(
    "--tag",
    multiple=True,
    help="Only recordings with this tag. P01 also finds participant=P01. If it is repeated, they need all the tags.",
)
date_option = click.option(
    "--date", metavar="DAY[..DAY]", help="Only this day, such as 2026-05-01, or this range of days."
)
hand_option = click.option("--hand", type=click.Choice(["left", "right"], case_sensitive=False), help="Only this hand.")
backbone_option = click.option(
    "--backbone",
    type=PATH,
    metavar="DIR",
    help="A folder with DINOv2's model.safetensors, to use in place of a download. "
    "The variable FIRSTHAND_BACKBONE does the same.",
)


def output_option(metavar: str, help: str) -> Callable[[CommandFunction], CommandFunction]:
    return click.option("-o", "--output", required=True, type=PATH, metavar=metavar, help=help)


def device_option(default: str = "cuda, else mps, else cpu") -> Callable[[CommandFunction], CommandFunction]:
    return click.option(
        "--device", type=click.Choice(["cpu", "cuda", "mps"]), help=f"Where the networks run. Default: {default}."
    )


@dataclass(frozen=True)
class DetectorChoice:
    """The models and the device that the user asked for. None is the default."""

    heads: Path | None
    backbone: Path | None
    device: str | None

    def load(self, large: bool = False) -> "Detector":
        gc.disable()  # importing torch makes little garbage, and searching for some slows it by a fifth
        try:
            from firsthand.perception.detector import Detector

            return Detector(self.heads, self.backbone, self.device, large)
        finally:
            gc.freeze()
            gc.enable()


def detector_options(command: CommandFunction) -> CommandFunction:
    """Add --heads, --backbone and --device, and pass them to the command as `detector_choice`."""

    @click.option("--heads", type=PATH, metavar="FILE", help="Use your own heads, from `firsthand heads train`.")
    @backbone_option
    @device_option()
    @functools.wraps(command)
    def with_choice(heads: Path | None, backbone: Path | None, device: str | None, **others: Any) -> None:
        command(detector_choice=DetectorChoice(heads, backbone, device), **others)

    return with_choice


def settings_options(command: CommandFunction) -> CommandFunction:
    """Add --method and --set, which the command gives to `chosen_settings`."""
    method_option = click.option(
        "--method",
        type=click.Choice(["default", "paper"]),
        help="Start from firsthand's settings, or from those of the AMEGO paper. Default: the memory's own.",
    )
    set_option = click.option(
        "--set",
        "changes",
        multiple=True,
        metavar="NAME=VALUE",
        help="Change one setting of how interactions, objects and places are found, such as free_s=1. May be repeated.",
    )
    return method_option(set_option(command))


def chosen_settings(memory: Path, method: str | None, changes: tuple[str, ...]) -> "Settings | None":
    """Return the settings that --method and --set ask for, or None if neither was given."""
    from firsthand.api import Memory
    from firsthand.fold.settings import METHODS

    if not method and not changes:
        return None
    if method:
        settings = METHODS[method]
    elif memory.is_file() and memory.stat().st_size:
        settings = Memory(memory).settings()
    else:
        settings = METHODS["default"]
    return settings.changed(**dict(map(_parse_setting, changes)))


def _parse_setting(change: str) -> tuple[str, bool | float]:
    name, _, value = change.lower().partition("=")
    name = name.strip().replace("-", "_")
    value = value.strip()
    if value in ("true", "false"):
        return name, value == "true"
    try:
        return name, float(value)
    except ValueError:
        raise SettingError(f"--set {change}: expected NAME=VALUE, with a number, true or false") from None


def _read_vocabulary(_context: click.Context, _option: click.Parameter, file: Path | None) -> list[str] | None:
    from firsthand.base.tables.files import decode_text, read_bytes

    if file is None:
        return None
    content = read_bytes(file)
    return decode_text(file, content).splitlines() if content else []


vocabulary_option = click.option(
    "--vocabulary",
    type=PATH,
    metavar="FILE",
    callback=_read_vocabulary,
    help="Guess objects' names only from your own list, a text file with one name a line. The memory keeps the list. "
    "An empty file brings the everyday names back.",
)
