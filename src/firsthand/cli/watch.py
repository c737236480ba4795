"""The command that indexes live video."""

import signal
from pathlib import Path

import click

import firsthand
from firsthand.cli.options import PATH, LoadDetector, chosen_settings, detector_options, settings_options
from firsthand.cli.terminal import print_json


@click.command()
@click.argument("source", envvar="FIRSTHAND_SOURCE")
@click.option("-o", "--output", required=True, type=PATH, metavar="MEMORY", help="The memory to make or add to.")
@click.option("--model", type=PATH, help="A model for the task next, to anticipate actions with.")
@click.option("--tag", "tags", multiple=True, help="Tag the recording. May be repeated.")
@click.option("--fps", type=float, help="The frame rate to ask of a webcam, or that of a file without times.")
@click.option(
    "--sample-hz", type=float, help="Frames to look at in each second, as for index. 4 gives prompter events."
)
@settings_options
@detector_options
def watch(
    source: str,
    output: Path,
    model: Path | None,
    tags: tuple[str, ...],
    fps: float | None,
    sample_hz: float | None,
    method: str | None,
    changes: tuple[str, ...],
    load_detector: LoadDetector,
) -> None:
    """Index live video, and print its events as JSON lines.

    SOURCE is a webcam (0), an RTSP or HTTP stream, or a file to play at its own pace.
    Ctrl-C ends the recording. An address with a password can be given as FIRSTHAND_SOURCE.
    """
    settings, detector = chosen_settings(output, method, changes), load_detector()
    watching = firsthand.Watch(
        source, output, fps=fps, model=model, tags=tags, sample_hz=sample_hz, settings=settings, detector=detector
    )
    before = {number: signal.signal(number, lambda *_: watching.stop()) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        for event in watching:
            print_json(event)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
