"""The command that brings labelled actions into a memory."""

from pathlib import Path

import click

import firsthand
from firsthand.cli.actions.options import tier_option
from firsthand.cli.options import PATH, memory_argument
from firsthand.cli.terminal import say


@click.command("import")
@memory_argument
@click.argument("files", metavar="LABELS...", nargs=-1, required=True, type=PATH)
@tier_option
def import_labels(path: Path, files: tuple[Path, ...], tier: str | None) -> None:
    """Store labelled actions in a memory.

    You can then see and correct them in the viewer, and train on them. LABELS may be a table or a workbook, or come
    from ELAN, BORIS, Label Studio, VIA, Datavyu and other tools.
    """
    count = firsthand.open(path).import_actions(files, tier)
    say(f"{path}: {count} actions imported")
