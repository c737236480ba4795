"""The command that opens the viewer."""

from contextlib import nullcontext
from pathlib import Path

import click

from firsthand.cli.options import PATH
from firsthand.cli.terminal import say


@click.command()
@click.argument("path", metavar="MEMORY_OR_VIDEO", type=PATH)
@click.option(
    "-o",
    "--output",
    type=PATH,
    metavar="MEMORY",
    help="For a video: the memory to make. Default: NAME.firsthand, in the current folder.",
)
@click.option("--fps", type=float, help="The frame rate of a folder of frames, or of a raw stream.")
@click.option(
    "--port", type=click.IntRange(0, 65535), help="The port to serve the page on. Default: 8765, or any free one."
)
@click.option("--no-browser", is_flag=True, help="Print the address, and do not open a browser.")
def view(path: Path, output: Path | None, fps: float | None, port: int | None, no_browser: bool) -> None:
    """Watch, search and correct a memory in the browser.

    Given a video, it indexes it while you watch. The page is served to this machine only. Ctrl-C stops it.
    """
    from firsthand.viewer.launch import opened_in_browser
    from firsthand.viewer.server import Viewer

    with Viewer(path, output=output, fps=fps, port=port) as viewer:
        say(f"Showing {viewer.memory.path} at this private address. If no page opens, paste it. Ctrl-C stops.")
        click.echo(viewer.url)
        with nullcontext() if no_browser else opened_in_browser(viewer.url):
            viewer.wait()
