"""The commands that write a memory in another format."""

from pathlib import Path

import click

import firsthand
from firsthand.cli.options import PATH


@click.command()
@click.argument("path", metavar="MEMORY", type=PATH)
@click.option("-o", "--output", required=True, type=PATH, metavar="FILE")
@click.option("--format", help="json or csv. Default: the suffix of FILE.")
def export(path: Path, output: Path, format: str | None) -> None:
    """Write a memory's interactions and visits to a file."""
    firsthand.open(path).export(output, format)


@click.command()
@click.argument("path", metavar="MEMORY", type=PATH)
@click.option("-o", "--output", required=True, type=PATH, metavar="FILE")
def report(path: Path, output: Path) -> None:
    """Write a report on the use of hands, objects and places."""
    firsthand.open(path).export(output, "report")
