"""The commands that train and use action models."""

import functools
import itertools
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import firsthand
from firsthand.base.errors import SettingError
from firsthand.base.outputs import check_output, make_folder, save_file
from firsthand.cli.memory_actions import anticipate, import_, labels_options, predict
from firsthand.cli.options import PATH, Command, device_option, json_option, overwrite_option
from firsthand.cli.terminal import print_json, printable, progress_bar, say

if TYPE_CHECKING:
    from firsthand.actions import Dataset, Model

TASK = click.Choice(["next", "dense", "segment", "recognise"], case_sensitive=False)
METHOD = click.Choice(["default", "paper"], case_sensitive=False)
INPUT = click.Choice(["labels", "features", "both", "segmentation", "segmentation+features"], case_sensitive=False)
PRESET = click.Choice(["breakfast", "50salads", "epic"], case_sensitive=False)
COUNTS = ("task", "videos", "videos_trained_on", "segments", "length_given", "name", "baseline")

data_argument = click.argument("folder", metavar="DATA", type=PATH)
model_argument = click.argument("model_file", metavar="MODEL", type=PATH)
split_option = click.option("--split", type=click.IntRange(min=1), help="The fold. Default: the first.")
set_option = click.option(
    "--set", "changes", multiple=True, metavar="NAME=VALUE", help="Change one setting. May be repeated."
)


@dataclass(frozen=True)
class Source:
    """A data set's folder, and how to read it."""

    folder: Path
    fps: float | None
    modalities: tuple[str, ...] | None

    def read(self, part: str, split: int | None) -> "Dataset":
        from firsthand.actions import read_dataset

        return read_dataset(self.folder, part, split, self.fps, self.modalities)


def training_options(command: Command) -> Command:
    """Passes `source` and `options`, the keywords of `train`, to the command."""

    @data_argument
    @click.option("--preset", type=PRESET, help="The paper's time scales. Default: worked out from the labels.")
    @click.option("--input", "reads", type=INPUT, help="Default: features if DATA has them, else labels.")
    @click.option(
        "--modality",
        "modalities",
        multiple=True,
        metavar="NAME",
        help="Only this feature folder; or scene, hands or place. May be repeated.",
    )
    @click.option("--fps", type=float, help="Frames a second of the labels and features.")
    @click.option("--seed", type=int, default=0)
    @set_option
    @device_option
    @functools.wraps(command)
    def wrapped(
        folder: Path,
        preset: str | None,
        reads: str | None,
        modalities: tuple[str, ...],
        fps: float | None,
        seed: int,
        changes: tuple[str, ...],
        device: str | None,
        **rest: Any,
    ) -> None:
        from firsthand.actions.data.layouts import states_fps
        from firsthand.actions.data.mstcn import FPS
        from firsthand.actions.train.recipes import PRESET_FPS

        options = {"input": reads or "auto", "seed": seed} | _changes(changes)
        if fps is None and folder.is_dir() and not states_fps(folder):
            fps = PRESET_FPS.get(str(preset), FPS)
            say(f"{folder} does not state its frame rate: taking {fps:g} frames a second. --fps gives another.")
        source = Source(folder, fps, () if options["input"] == "labels" else modalities or None)
        command(source=source, options=options | {"preset": preset, "device": device}, **rest)

    return wrapped


@click.group(commands=[predict, anticipate, import_])
def actions() -> None:
    """Segment, recognise and anticipate actions."""


@actions.command()
@click.option("--task", required=True, type=TASK)
@click.option("-o", "--output", required=True, type=PATH, metavar="MODEL", help="The safetensors file to write.")
@click.option("--method", type=METHOD, default="default", help="paper: the model as published.")
@split_option
@labels_options
@click.option("--group-by", metavar="KEY", help="For a memory: the key of the tag that names the person.")
@overwrite_option
@json_option
@training_options
def train(
    source: Source,
    options: dict[str, Any],
    task: str,
    output: Path,
    method: str,
    split: int | None,
    overwrite: bool,
    as_json: bool,
    **own: Any,
) -> None:
    """Train on DATA: a memory, or a data set's training videos. The same command continues a broken-off run."""
    check_output(output, overwrite=overwrite, inputs=[source.folder, *own["labels"]])
    if _is_memory(source.folder, own, split=split, fps=source.fps):
        with progress_bar() as advance:
            own |= {"modalities": source.modalities, "method": method, "progress": advance}
            trained = firsthand.open(source.folder).train_actions(task, output, overwrite=overwrite, **own, **options)
        say(f"{output}: trained for {task} from {trained['input']}, on {trained['segments']} examples.")
        if trained["caveat"]:
            say(f"No score: {trained['caveat']}.")
        if as_json:
            print_json(trained)
        elif figures := trained["held_out"]:
            click.echo(printable(f"Held out: {figures.pop('held_out')} ({figures['segments']} examples)"))
            _print_figures(figures, as_json)
        return
    from firsthand.actions import train

    data = source.read("train", split)
    with progress_bar() as advance:
        model = train(data, task, output, method=method, progress=advance, overwrite=overwrite, **options)
    say(f"{output}: trained for {task} from {model.settings.input}, on {len(data.videos)} videos.")
    if as_json:
        print_json({"task": task, "input": model.settings.input, "videos": len(data.videos)})


@actions.command()
@model_argument
@data_argument
@click.option("--split", type=click.IntRange(min=1), help="The fold. Default: the one that MODEL was trained on.")
@click.option("--fps", type=float, help="Default: that of the training data.")
@click.option("--predictions", type=PATH, metavar="DIR", help="Write NAME.txt for each video, with a label a frame.")
@click.option("--plot", type=PATH, metavar="FILE.svg", help="Draw the predicted timelines under the true ones.")
@labels_options
@set_option
@device_option
@overwrite_option
@json_option
def evaluate(
    model_file: Path,
    folder: Path,
    split: int | None,
    fps: float | None,
    predictions: Path | None,
    plot: Path | None,
    changes: tuple[str, ...],
    device: str | None,
    overwrite: bool,
    as_json: bool,
    **own: Any,
) -> None:
    """Score MODEL on a memory's labels, or on a data set's test videos, beside a trivial baseline."""
    if _is_memory(folder, own, split=split, fps=fps, predictions=predictions, plot=plot, set=changes):
        _print_figures(firsthand.open(folder).evaluate_actions(model_file, **own), as_json)
        return
    from firsthand.actions import evaluate, load, plot_timelines
    from firsthand.actions.scoring.predictions import prediction_path, write_predictions

    if plot and plot.suffix.lower() != ".svg":
        raise SettingError(f"--plot {plot}: the plot is SVG, so its name must end in .svg")
    model = load(model_file, device).decoding(**_changes(changes))
    data = _source_for(model, folder, fps).read("test", split or model.card.split)
    inputs = [model_file, folder]
    outputs = [prediction_path(predictions, video) for video in data.videos] if predictions else []
    for path in filter(None, [plot, *outputs]):
        check_output(path, overwrite=overwrite, inputs=inputs)

    result = evaluate(model, data)
    _print_figures(result.figures, as_json)
    if predictions:
        write_predictions(predictions, data.videos, result.timelines, overwrite=overwrite, inputs=inputs)
    if plot:
        save_file(plot, plot_timelines(data.videos, result.timelines).encode(), overwrite=overwrite, inputs=inputs)


@actions.command()
@click.option("--task", "tasks", multiple=True, type=TASK, help="May be repeated. Default: all that DATA allows.")
@click.option("--method", "methods", multiple=True, type=METHOD, default=["default"], help="May be repeated.")
@click.option("--models", type=PATH, metavar="DIR", help="Keep each fold's model here.")
@overwrite_option
@json_option
@training_options
def benchmark(
    source: Source,
    options: dict[str, Any],
    tasks: tuple[str, ...],
    methods: tuple[str, ...],
    models: Path | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Train and score every fold of DATA, and print the means beside the paper's and a trivial baseline."""
    from firsthand.actions import benchmark
    from firsthand.actions.data.layouts import splits_of
    from firsthand.actions.scoring.cross_validation import fold_paths

    folds = [(source.read("train", one), source.read("test", one)) for one in splits_of(source.folder) or [1]]
    reads_features = folds[0][0].widths and options["input"] in ("auto", "features")
    tasks = tasks or tuple(TASK.choices if reads_features else ["next", "dense"])
    if models:
        for task, method in itertools.product(tasks, methods):
            for path in fold_paths(models, task, method, len(folds)):
                check_output(path, overwrite=overwrite, inputs=[source.folder])
        make_folder(models)

    name, results = source.folder.resolve().name.lower(), {}
    for task in tasks:
        with progress_bar() as advance:
            results[task] = {
                method: benchmark(
                    folds, task, name, models, method=method, progress=advance, overwrite=overwrite, **options
                )
                for method in methods
            }
        if not as_json:
            first = results[task][methods[0]]
            columns = {f"ours, {method}": result["mean"] for method, result in results[task].items()}
            columns |= {"published": first["published"]} if first["published"] else {}
            click.echo(f"{task}, mean of {len(folds)} fold{'s' * (len(folds) > 1)}")
            _print_table(columns | {first["mean"]["baseline"]["name"]: first["mean"]["baseline"]})
    if as_json:
        print_json(results)


@actions.command()
@model_argument
@data_argument
@click.option("-o", "--output", required=True, type=PATH, metavar="FILE", help="The JSON file to write.")
@click.option(
    "--sls",
    required=True,
    nargs=3,
    type=click.IntRange(0, 5),
    metavar="PT TL TD",
    help="The challenge's supervision levels: pre-training, training labels, training data.",
)
@click.option("--validation", is_flag=True, help="Predict the validation set, not the challenge's test set.")
@set_option
@device_option
@overwrite_option
def submit(
    model_file: Path,
    folder: Path,
    output: Path,
    sls: tuple[int, int, int],
    validation: bool,
    changes: tuple[str, ...],
    device: str | None,
    overwrite: bool,
) -> None:
    """Write the file for the EPIC-KITCHENS-100 anticipation or recognition challenge. Nothing is sent."""
    from firsthand.actions import epic_submission, load

    inputs = [model_file, folder]
    check_output(output, overwrite=overwrite, inputs=inputs)
    model = load(model_file, device).decoding(**_changes(changes))
    data = _source_for(model, folder, None).read("test" if validation else "challenge", None)
    submission = epic_submission(model, data, sls)
    save_file(output, json.dumps(submission).encode(), overwrite=overwrite, inputs=inputs)
    say(f"{output}: {len(submission['results'])} segments.")


def _is_memory(path: Path, for_a_memory: Mapping[str, Any], **for_a_data_set: Any) -> bool:
    is_memory = path.is_file() or (not path.exists() and any(for_a_memory.values()))
    if wrong := [name for name, value in (for_a_data_set if is_memory else for_a_memory).items() if value]:
        raise SettingError(f"--{wrong[0].replace('_', '-')} is not for {'a memory' if is_memory else 'a data set'}")
    return is_memory


def _print_figures(figures: Mapping[str, Any], as_json: bool) -> None:
    if figures.get("videos_trained_on"):
        say(f"Warning: the model was trained on {figures['videos_trained_on']} of these {figures['videos']} videos.")
    if as_json:
        print_json(figures)
    else:
        _print_table({"model": figures, figures["baseline"]["name"]: figures["baseline"]})


def _source_for(model: "Model", folder: Path, fps: float | None) -> Source:
    return Source(folder, model.card.fps if fps is None else fps, model.modalities)


def _changes(changes: tuple[str, ...]) -> dict[str, Any]:
    from firsthand.actions.settings import check_names

    if wrong := [one for one in changes if "=" not in one]:
        raise SettingError(f"--set {wrong[0]}: expected NAME=VALUE")
    pairs = (one.lower().split("=", 1) for one in changes)
    return check_names({name.strip().replace("-", "_"): value.strip() for name, value in pairs})


def _print_table(columns: Mapping[str, Mapping[str, Any]]) -> None:
    cells = {title: dict(_measures(figures)) for title, figures in columns.items()}
    measures = list(next(iter(cells.values())))
    width = max(map(len, measures))
    click.echo("  ".join([" " * width, *cells]))
    for measure in measures:
        row = (
            f"{one[measure]:.1f}".rjust(len(title)) if measure in one else " " * len(title)
            for title, one in cells.items()
        )
        click.echo("  ".join([measure.ljust(width), *row]).rstrip())


def _measures(figures: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, float]]:
    for name, value in figures.items():
        if name not in COUNTS:
            yield from (
                _measures(value, "" if name == "cells" else f"{name} ")
                if isinstance(value, dict)
                else [(prefix + name, value)]
            )
