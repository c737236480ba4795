"""The command that trains an action model."""

from pathlib import Path
from typing import Any

import click

import firsthand
from firsthand.base.outputs import check_output
from firsthand.cli.actions.figures import print_figures
from firsthand.cli.actions.options import (
    METHOD,
    TASK,
    DataSource,
    is_memory,
    labels_option,
    tier_option,
    training_options,
)
from firsthand.cli.options import json_option, output_option, overwrite_option
from firsthand.cli.terminal import print_json, printable, progress_bar, say


@click.command()
@click.option(
    "--task",
    required=True,
    type=TASK,
    help="segment: find and name the actions in a video. recognise: name segments whose times are given. "
    "next: anticipate the next action. dense: forecast the coming actions with their times.",
)
@output_option("MODEL", "The model file to write, such as steps.safetensors.")
@click.option(
    "--method", type=METHOD, default="default", help="firsthand's default model, or Temporal Aggregates as published."
)
@click.option("--split", type=click.IntRange(min=1), help="For a data set: the split to train on. Default: the first.")
@labels_option
@tier_option
@click.option(
    "--group-by",
    metavar="KEY",
    help="For a memory: the key of the tag that names the person, such as participant. "
    "The model is then scored on people whom it was not trained on.",
)
@overwrite_option
@json_option
@training_options
def train(
    source: DataSource,
    options: dict[str, Any],
    task: str,
    output: Path,
    method: str,
    split: int | None,
    labels: tuple[Path, ...],
    tier: str | None,
    group_by: str | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Train a model on a memory or a data set.

    If DATA is a memory, the model learns from --labels and from the actions that you have labelled in it, and is scored
    on a part that is held out. With no labels at all, --task next learns which object is picked up next. If DATA is a
    data set's folder, the model learns from its training videos. The same command continues a run that was broken off.
    """
    check_output(output, overwrite=overwrite, inputs=[source.path, *labels])
    options |= {"method": method, "overwrite": overwrite}
    memory_options = {"labels": labels, "tier": tier, "group-by": group_by}
    if not is_memory(source.path, memory_options, {"split": split, "fps": source.fps}):
        _train_on_dataset(source, split, task, output, options, as_json)
        return

    options |= {"tier": tier, "group_by": group_by, "modalities": source.modalities}
    with progress_bar() as advance:
        result = firsthand.open(source.path).train_actions(task, output, labels, progress=advance, **options)
    say(f"{output}: trained for {task} from {result['input']}, on {result['segments']} examples.")
    if result["caveat"]:
        say(f"No score: {result['caveat']}.")
    if as_json:
        print_json(result)
    elif figures := result["held_out"]:
        what_was_held_out = figures.pop("held_out")
        click.echo(printable(f"Held out: {what_was_held_out} ({figures['segments']} examples)"))
        print_figures(figures, as_json=False)


def _train_on_dataset(
    source: DataSource, split: int | None, task: str, output: Path, options: dict[str, Any], as_json: bool
) -> None:
    from firsthand import actions

    data = source.read("train", split)
    with progress_bar() as advance:
        model = actions.train(data, task, output, progress=advance, **options)
    say(f"{output}: trained for {task} from {model.settings.input}, on {len(data.videos)} videos.")
    if as_json:
        print_json({"task": task, "input": model.settings.input, "videos": len(data.videos)})
