"""Results go to standard output; messages and progress go to standard error."""

import io
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

Advance = Callable[[str, float, float], None]


def prepare_streams() -> None:
    """Make any name printable. Redirected output is UTF-8, since Windows's default code page lacks most letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


def say(message: str) -> None:
    click.echo(printable(message), sys.stderr)


def printable(text: str) -> str:
    """A name may hold line breaks, terminal codes or undecodable bytes. Show them as escapes."""
    return "".join(one if one.isprintable() else one.encode("unicode_escape").decode() for one in text)


def print_json(value: Any) -> None:
    from firsthand.exporters.text import rounded

    click.echo(json.dumps(rounded(value)))


@contextmanager
def progress_bar(unit: Callable[[float], str] = "{:.0f}".format) -> Iterator[Advance]:
    """Gives a function of (label, done, total). The bar is drawn only on a terminal."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
    from rich.table import Column

    console = Console(stderr=True)
    name = TextColumn("{task.description}", markup=False, table_column=Column(max_width=32, no_wrap=True))
    columns = name, BarColumn(), TextColumn("{task.fields[count]}"), TimeRemainingColumn()
    shown: dict[str, Any] = {}
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, refresh_per_second=4
    ) as bar:

        def advance(label: str, done: float, total: float) -> None:
            if label not in shown:
                if shown:
                    bar.remove_task(shown.popitem()[1])
                shown[label] = bar.add_task(printable(label), total=total or None, count="")
            count = f"{unit(done)} of {unit(total)}" if total else unit(done)
            bar.update(shown[label], completed=done, total=total or None, count=count)

        yield advance
