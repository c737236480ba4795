"""Printing the figures of action models."""

from collections.abc import Iterator, Mapping
from typing import Any

import click

from firsthand.cli.terminal import print_json, say

NOT_MEASURES = ("task", "videos", "videos_trained_on", "segments", "length_given", "name", "baseline")


def print_figures(figures: Mapping[str, Any], as_json: bool) -> None:
    """Print one model's figures beside those of its baseline."""
    if figures.get("videos_trained_on"):
        say(f"Warning: the model was trained on {figures['videos_trained_on']} of these {figures['videos']} videos.")
    if as_json:
        print_json(figures)
    else:
        baseline = figures["baseline"]
        print_side_by_side({"model": figures, baseline["name"]: baseline})


def print_side_by_side(figures_by_title: Mapping[str, Mapping[str, Any]]) -> None:
    """Print a column for each title, and a row for each measure of the first."""
    columns = {title: dict(_measures(figures)) for title, figures in figures_by_title.items()}
    measures = list(next(iter(columns.values())))
    width = max(map(len, measures))
    click.echo("  ".join([" " * width, *columns]))
    for measure in measures:
        cells = [measure.ljust(width)]
        for title, values in columns.items():
            cell = f"{values[measure]:.1f}" if measure in values else ""
            cells.append(cell.rjust(len(title)))
        click.echo("  ".join(cells).rstrip())


def _measures(figures: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, float]]:
    """Yield each measure's name and value. A measure in a group gets the group's name before its own."""
    for name, value in figures.items():
        if name in NOT_MEASURES:
            continue
        if isinstance(value, dict):
            yield from _measures(value, "" if name == "cells" else f"{name} ")
        else:
            yield prefix + name, value
