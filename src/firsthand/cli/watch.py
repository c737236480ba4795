"""The command that indexes live video."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

import firsthand
from firsthand.cli.options import (
    PATH,
    DetectorChoice,
    chosen_settings,
    detector_options,
    output_option,
    settings_options,
)
from firsthand.cli.terminal import print_json


@click.command()
@click.argument("source", envvar="FIRSTHAND_SOURCE")
@output_option("MEMORY", "The memory file to make, or to add to.")
@click.option(
    "--model", type=PATH, metavar="FILE", help="Anticipate with this model, from `firsthand actions train --task next`."
)
@click.option("--tag", "tags", multiple=True, help="Tag the recording, such as participant=P01. May be repeated.")
@click.option("--fps", type=float, help="The frame rate to ask of a webcam, or that of a file without timestamps.")
@click.option(
    "--sample-hz",
    type=float,
    metavar="N",
    help="Analyse N frames in each second, as for index. With 4, events come sooner than with the default.",
)
@settings_options
@detector_options
def watch(
    source: str,
    output: Path,
    method: str | None,
    changes: tuple[str, ...],
    detector_choice: DetectorChoice,
    **options: Any,
) -> None:
    """Index live video, and print its events as JSON lines.

    SOURCE is a webcam's number (0), the address of an RTSP or HTTP stream, or a file to play at its own pace. To keep
    a password off the command line, put the address in the variable FIRSTHAND_SOURCE. Ctrl-C ends the recording.
    """
    settings = chosen_settings(output, method, changes)
    events = firsthand.Watch(source, output, settings=settings, detector=detector_choice.load(), **options)
    with _on_interrupt(events.stop):
        for event in events:
            print_json(event)


@contextmanager
def _on_interrupt(stop: Callable[[], None]) -> Iterator[None]:
    """Within the block, Ctrl-C and a request to terminate call `stop`, so that the recording is closed properly."""
    old_handlers = {}
    for number in (signal.SIGINT, signal.SIGTERM):
        old_handlers[number] = signal.signal(number, lambda *_: stop())
    try:
        yield
    finally:
        for number, handler in old_handlers.items():
            signal.signal(number, handler)
