"""The commands that run a trained action model on test videos."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

import firsthand
from firsthand.base.errors import SettingError
from firsthand.base.outputs import check_output, save_file
from firsthand.cli.actions.figures import print_figures
from firsthand.cli.actions.options import (
    DataSource,
    data_argument,
    is_memory,
    labels_option,
    model_argument,
    model_device_option,
    parse_changes,
    tier_option,
)
from firsthand.cli.options import PATH, json_option, output_option, overwrite_option
from firsthand.cli.terminal import say

if TYPE_CHECKING:
    from firsthand.actions import Model

decoding_option = click.option(
    "--set",
    "changes",
    multiple=True,
    metavar="NAME=VALUE",
    help="For a data set: change balance, smoothing, tally or length_given, which need no new training. "
    "May be repeated.",
)


@click.command()
@model_argument
@data_argument
@click.option(
    "--split",
    type=click.IntRange(min=1),
    help="For a data set: the split to test on. Default: the one that MODEL was trained on.",
)
@click.option("--fps", type=float, help="For a data set: its frame rate. Default: that of the training data.")
@click.option(
    "--predictions",
    type=PATH,
    metavar="DIR",
    help="For a data set: write NAME.txt for each video in DIR, with a line for each frame's label.",
)
@click.option(
    "--plot", type=PATH, metavar="FILE.svg", help="For a data set: draw the predicted timelines under the true ones."
)
@labels_option
@tier_option
@decoding_option
@model_device_option
@overwrite_option
@json_option
def evaluate(
    model_file: Path,
    data_path: Path,
    split: int | None,
    fps: float | None,
    predictions: Path | None,
    plot: Path | None,
    labels: tuple[Path, ...],
    tier: str | None,
    changes: tuple[str, ...],
    device: str | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Score a model, beside a trivial baseline.

    If DATA is a memory, MODEL is scored against --labels, or else against the actions that you have labelled in it.
    If DATA is a data set's folder, it is scored on the test videos.
    """
    dataset_options = {"split": split, "fps": fps, "predictions": predictions, "plot": plot, "set": changes}
    if is_memory(data_path, {"labels": labels, "tier": tier}, dataset_options):
        print_figures(firsthand.open(data_path).evaluate_actions(model_file, labels, tier=tier), as_json)
        return

    from firsthand import actions
    from firsthand.actions.scoring.predictions import prediction_path, write_predictions

    if plot and plot.suffix.lower() != ".svg":
        raise SettingError(f"--plot {plot}: the plot is SVG, so its name must end in .svg")
    model = _load(model_file, device, changes)
    data = _source_for(model, data_path, fps).read("test", split or model.card.split)

    inputs = [model_file, data_path]
    outputs = [plot] if plot else []
    if predictions:
        outputs += [prediction_path(predictions, video) for video in data.videos]
    for output in outputs:
        check_output(output, overwrite=overwrite, inputs=inputs)

    evaluation = actions.evaluate(model, data)
    print_figures(evaluation.figures, as_json)
    if predictions:
        write_predictions(predictions, data.videos, evaluation.timelines, overwrite=overwrite, inputs=inputs)
    if plot:
        svg = actions.plot_timelines(data.videos, evaluation.timelines)
        save_file(plot, svg.encode(), overwrite=overwrite, inputs=inputs)


@click.command()
@model_argument
@data_argument
@output_option("FILE", "The JSON file to write.")
@click.option(
    "--sls",
    required=True,
    nargs=3,
    type=click.IntRange(0, 5),
    metavar="PT TL TD",
    help="The challenge's supervision levels: pre-training, training labels, training data.",
)
@click.option("--validation", is_flag=True, help="Predict the validation set, not the challenge's test set.")
@decoding_option
@model_device_option
@overwrite_option
def submit(
    model_file: Path,
    data_path: Path,
    output: Path,
    sls: tuple[int, int, int],
    validation: bool,
    changes: tuple[str, ...],
    device: str | None,
    overwrite: bool,
) -> None:
    """Write the file for an EPIC-KITCHENS-100 challenge.

    It is for the anticipation or the recognition challenge, by the task of MODEL. DATA is the data set's folder.
    Nothing is sent: zip the file and upload it yourself. For the challenges' class-mean recall, add --set balance=1.
    """
    from firsthand.actions import epic_submission

    inputs = [model_file, data_path]
    check_output(output, overwrite=overwrite, inputs=inputs)
    model = _load(model_file, device, changes)
    data = _source_for(model, data_path, None).read("test" if validation else "challenge", None)
    submission = epic_submission(model, data, sls)
    save_file(output, json.dumps(submission).encode(), overwrite=overwrite, inputs=inputs)
    say(f"{output}: {len(submission['results'])} segments.")


def _load(model_file: Path, device: str | None, changes: tuple[str, ...]) -> "Model":
    from firsthand.actions import load

    return load(model_file, device).decoding(**parse_changes(changes))


def _source_for(model: "Model", folder: Path, fps: float | None) -> DataSource:
    """Return the data set as the model reads it: with its modalities and, by default, at its frame rate."""
    return DataSource(folder, model.card.fps if fps is None else fps, model.modalities)
