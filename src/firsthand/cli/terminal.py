"""Printing. Results go to standard output, and messages and progress go to standard error."""

import io
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from firsthand.base.progress import download_progress


def prepare_streams() -> None:
    """Make any name printable. Redirected output is UTF-8, since Windows's default code page lacks most letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


def say(message: str) -> None:
    """Print a message on standard error."""
    click.echo(printable(message), sys.stderr)


def printable(text: str) -> str:
    """Return the text with its line breaks, terminal codes and undecodable bytes shown as escapes."""
    return "".join(
        character if character.isprintable() else character.encode("unicode_escape").decode() for character in text
    )


def print_json(value: Any) -> None:
    """Print a value as one line of JSON, with its numbers rounded as in the exports."""
    from firsthand.exporters.text import rounded

    click.echo(json.dumps(rounded(value)))


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """Print rows of equal length, indented and in left-aligned columns."""
    cells = [[printable(str(value)) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  " + "  ".join(map(str.ljust, row, widths)) for row in cells]
    click.echo("\n".join(line.rstrip() for line in lines))


def print_picture(jpeg: bytes, most_pixels: tuple[int, int] = (56, 32)) -> None:
    """Draw a picture in colour. Each character shows two pixels, one above the other."""
    from PIL import Image

    picture = Image.open(io.BytesIO(jpeg)).convert("RGB")
    picture.thumbnail(most_pixels)
    pixels: Any = picture.load()
    for y in range(0, picture.height - 1, 2):
        cells = [click.style("\u2580", fg=pixels[x, y], bg=pixels[x, y + 1]) for x in range(picture.width)]
        click.echo("  " + "".join(cells))


@contextmanager
def progress_bar(
    format_amount: Callable[[float], str] = "{:.0f}".format,
) -> Iterator[Callable[..., None]]:
    """Yield a function to call with (label, done, total). A total of 0 is unknown. Only a terminal shows the bar.

    A fourth argument formats that call's amounts. The bar also shows any model's download.
    """
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeRemainingColumn
    from rich.table import Column

    console = Console(stderr=True)
    bar = Progress(
        TextColumn("{task.description}", markup=False, table_column=Column(max_width=32, no_wrap=True)),
        BarColumn(),
        TextColumn("{task.fields[count]}"),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        refresh_per_second=4,
    )
    task_by_label: dict[str, TaskID] = {}  # only the latest

    def advance(label: str, done: float, total: float, format_amount: Callable[[float], str] = format_amount) -> None:
        if label not in task_by_label:
            if task_by_label:
                _, finished_task = task_by_label.popitem()
                bar.remove_task(finished_task)
            task_by_label[label] = bar.add_task(printable(label), total=total or None, count="")
        count = f"{format_amount(done)} of {format_amount(total)}" if total else format_amount(done)
        bar.update(task_by_label[label], completed=done, total=total or None, count=count)

    def show_download(done: float, total: float) -> None:
        advance("downloading", done / 1e6, total / 1e6, "{:.0f} MB".format)

    token = download_progress.set(show_download)
    try:
        with bar:
            yield advance
    finally:
        download_progress.reset(token)
