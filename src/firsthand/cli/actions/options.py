"""Arguments and options that the action commands share."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from firsthand.base.errors import SettingError
from firsthand.cli.options import PATH, CommandFunction, device_option
from firsthand.cli.terminal import say

if TYPE_CHECKING:
    from firsthand.actions import Dataset

TASK = click.Choice(["next", "dense", "segment", "recognise"], case_sensitive=False)
METHOD = click.Choice(["default", "paper"], case_sensitive=False)
INPUT = click.Choice(["labels", "features", "both", "segmentation", "segmentation+features"], case_sensitive=False)
PRESET = click.Choice(["breakfast", "50salads", "epic"], case_sensitive=False)

data_argument = click.argument("data_path", metavar="DATA", type=PATH)
model_argument = click.argument("model_file", metavar="MODEL", type=PATH)
model_device_option = device_option("cuda, else cpu")
labels_option = click.option(
    "--labels",
    multiple=True,
    type=PATH,
    metavar="FILE",
    help="For a memory: a file of labelled actions, of a kind that `actions import` reads. May be repeated.",
)
tier_option = click.option(
    "--tier",
    metavar="NAME",
    help='The tier, category or subject of the label files that has the actions. Default: "action", or the only one.',
)


@dataclass(frozen=True)
class DataSource:
    """A data set's folder, or a memory, and how to read it. `modalities` is None for all."""

    path: Path
    fps: float | None
    modalities: tuple[str, ...] | None

    def read(self, part: str, split: int | None) -> "Dataset":
        """Read the part "train", "test" or "challenge" of a data set."""
        from firsthand.actions import read_dataset

        return read_dataset(self.path, part, split, self.fps, self.modalities)


def training_options(command: CommandFunction) -> CommandFunction:
    """Add DATA and the options of training. The command gets a `source`, and `options` for `actions.train`."""

    @data_argument
    @click.option(
        "--preset",
        type=PRESET,
        help="Use the paper's time scales for this data set. Default: they are worked out from the labels.",
    )
    @click.option(
        "--input",
        "model_input",
        type=INPUT,
        help="What the model reads of a video. Default: features if DATA has them, else labels.",
    )
    @click.option(
        "--modality",
        "modalities",
        multiple=True,
        metavar="NAME",
        help="Use only this folder of features, or for a memory only scene, hands or place. May be repeated.",
    )
    @click.option(
        "--fps",
        type=float,
        help="The frame rate of a data set's labels and features. Default: the data set's own, or the preset's, or 15.",
    )
    @click.option("--seed", type=int, default=0, show_default=True, help="The seed of every random choice.")
    @click.option(
        "--set",
        "changes",
        multiple=True,
        metavar="NAME=VALUE",
        help="Change one setting of the model or its training, such as epochs=10. May be repeated.",
    )
    @model_device_option
    @functools.wraps(command)
    def with_source(
        data_path: Path,
        preset: str | None,
        model_input: str | None,
        modalities: tuple[str, ...],
        fps: float | None,
        seed: int,
        changes: tuple[str, ...],
        device: str | None,
        **others: Any,
    ) -> None:
        options = {"input": model_input or "auto", "seed": seed} | parse_changes(changes)
        options |= {"preset": preset, "device": device}
        if fps is None:
            fps = _assumed_fps(data_path, preset)
        if options["input"] == "labels":
            source = DataSource(data_path, fps, modalities=())
        else:
            source = DataSource(data_path, fps, modalities or None)
        command(source=source, options=options, **others)

    return with_source


def parse_changes(changes: tuple[str, ...]) -> dict[str, Any]:
    """Return the values of --set, as text, by their settings' names."""
    from firsthand.actions.settings import check_names

    values = {}
    for change in changes:
        if "=" not in change:
            raise SettingError(f"--set {change}: expected NAME=VALUE")
        name, value = change.lower().split("=", 1)
        values[name.strip().replace("-", "_")] = value.strip()
    return check_names(values)


def is_memory(path: Path, memory_options: Mapping[str, Any], dataset_options: Mapping[str, Any]) -> bool:
    """Return whether DATA is a memory and not a data set. Raise SettingError if an option for the other was given."""
    is_missing_memory = not path.exists() and any(memory_options.values())
    if path.is_file() or is_missing_memory:
        _refuse(dataset_options, "a memory")
        return True
    _refuse(memory_options, "a data set")
    return False


def _refuse(options: Mapping[str, Any], what: str) -> None:
    for name, value in options.items():
        if value:
            raise SettingError(f"--{name} is not for {what}")


def _assumed_fps(path: Path, preset: str | None) -> float | None:
    """Return, and tell the user, the frame rate to take for a data set that states none. None for anything else."""
    from firsthand.actions.data.layouts import states_fps
    from firsthand.actions.data.mstcn import FPS
    from firsthand.actions.training.recipes import PRESET_FPS

    if not path.is_dir() or states_fps(path):
        return None
    fps = PRESET_FPS.get(str(preset), FPS)
    say(f"{path} does not state its frame rate: taking {fps:g} frames a second. --fps gives another.")
    return fps
