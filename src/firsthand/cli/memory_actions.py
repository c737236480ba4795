"""The commands that learn actions from a memory, and predict them in one."""

from pathlib import Path
from typing import Any

import click

import firsthand
from firsthand.cli.options import PATH, Command, json_option
from firsthand.cli.show import aligned
from firsthand.cli.terminal import print_json, progress_bar, say
from firsthand.query.times import clock

FIRST_ROWS = 40
memory_argument = click.argument("path", metavar="MEMORY", type=PATH)
tier_option = click.option(
    "--tier", help='The tier, category or subject with the actions. Default: "action", or the only one.'
)
recording_option = click.option("--recording", metavar="X", help="An id or a file name.")
at_option = click.option("--at", metavar="TIME", help="Anticipate from this time. Default: the end.")


def labels_options(command: Command) -> Command:
    return click.option(
        "--labels", multiple=True, type=PATH, metavar="FILE", help="For a memory: a label file. May be repeated."
    )(tier_option(command))


@click.command()
@click.argument("model", type=PATH)
@memory_argument
@recording_option
@at_option
@click.option("--horizon", "horizon_s", type=float, metavar="SECONDS", help="How far a dense forecast reaches.")
@click.option("--store/--no-store", default=True, help="Keep the segments in the memory. Default: yes.")
@labels_options
@json_option
def predict(model: Path, path: Path, as_json: bool, **options: Any) -> None:
    """Segment the recordings of MEMORY, or say what comes next, by the task that MODEL was trained for."""
    with progress_bar() as advance:
        answer = firsthand.open(path).predict_actions(model, progress=advance, **options)
    _print(answer, as_json)


@click.command()
@memory_argument
@recording_option
@at_option
@json_option
def anticipate(path: Path, recording: str | None, at: str | None, as_json: bool) -> None:
    """What will be picked up next, and where? It needs no model and no labels."""
    _print(firsthand.open(path).anticipate(recording, at), as_json)


@click.command("import")
@memory_argument
@click.argument("files", metavar="LABELS...", nargs=-1, required=True, type=PATH)
@tier_option
def import_(path: Path, files: tuple[Path, ...], tier: str | None) -> None:
    """Store labels in MEMORY, to see and correct them in the viewer.

    They may be a table or a workbook, or come from ELAN, BORIS, Label Studio, VIA, Datavyu and other tools.
    """
    say(f"{path}: {firsthand.open(path).import_actions(files, tier)} actions imported")


def _print(answer: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(answer)
        return
    if "next" in answer:
        rows = [[one["label"], f"{one['probability']:.0%}", one.get("place_label") or ""] for one in answer["next"]]
        header = ["next", "probability", "where" if "place" in answer["next"][0] else ""]
    else:
        rows = [
            [one["recording"], clock(one["start_s"]), clock(one["end_s"]), one["label"]] for one in answer["segments"]
        ]
        header = ["recording", "from", "to", "action"]
    click.echo(aligned([header, *rows[:FIRST_ROWS]]))
    if rows[FIRST_ROWS:]:
        click.echo(f"  ... {FIRST_ROWS} of {len(rows)} (--json)")
