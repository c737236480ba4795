"""The commands that predict actions and objects in a memory."""

from pathlib import Path
from typing import Any

import click

import firsthand
from firsthand.cli.actions.options import labels_option, model_argument, tier_option
from firsthand.cli.options import json_option, memory_argument
from firsthand.cli.terminal import print_json, print_table, progress_bar
from firsthand.query.times import clock

FIRST_ROWS = 40

at_option = click.option(
    "--at",
    metavar="TIME",
    help="Anticipate from this time, such as 1:15, using nothing later. Default: the end of the recording.",
)


@click.command()
@model_argument
@memory_argument
@click.option(
    "--recording", metavar="ID_OR_FILE", help="Only this recording. Default: all, or the latest for an anticipation."
)
@at_option
@click.option(
    "--horizon",
    "horizon_s",
    type=float,
    metavar="SECONDS",
    help="How far a dense forecast reaches. Default: five times an action's typical length.",
)
@click.option(
    "--store/--no-store",
    default=True,
    help="Whether the segments replace the earlier predictions in the memory. Your own labels stay. Default: store.",
)
@labels_option
@tier_option
@json_option
def predict(model_file: Path, path: Path, as_json: bool, **options: Any) -> None:
    """Find the actions in a memory, or say what comes next.

    It does the task that MODEL was trained for. A model for the task recognise names the segments of --labels, or else
    those in MEMORY.
    """
    with progress_bar() as advance:
        answer = firsthand.open(path).predict_actions(model_file, progress=advance, **options)
    _print_answer(answer, as_json)


@click.command()
@memory_argument
@click.option("--recording", metavar="ID_OR_FILE", help="The recording to anticipate in. Default: the latest.")
@at_option
@json_option
def anticipate(path: Path, recording: str | None, at: str | None, as_json: bool) -> None:
    """Say what will be picked up next, and where.

    It needs no model and no labels.
    """
    _print_answer(firsthand.open(path).anticipate(recording, at), as_json)


def _print_answer(answer: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(answer)
        return
    if "next" in answer:
        guesses = answer["next"]
        header = ["next", "probability", "where" if "place" in guesses[0] else ""]
        rows = [[guess["label"], f"{guess['probability']:.0%}", guess.get("place_label") or ""] for guess in guesses]
    else:
        header = ["recording", "from", "to", "action"]
        rows = [
            [segment["recording"], clock(segment["start_s"]), clock(segment["end_s"]), segment["label"]]
            for segment in answer["segments"]
        ]
    print_table([header, *rows[:FIRST_ROWS]])
    if len(rows) > FIRST_ROWS:
        click.echo(f"  ... {FIRST_ROWS} of {len(rows)} (--json)")
