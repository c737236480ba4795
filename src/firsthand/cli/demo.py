"""The command that shows what firsthand does, with no footage of your own."""

import shlex
import shutil
import sys
from pathlib import Path

import click

from firsthand.base.outputs import make_folder
from firsthand.cli.index import index
from firsthand.cli.options import PATH
from firsthand.cli.show import show
from firsthand.cli.terminal import say


@click.command()
@click.argument("video", required=False, type=PATH)
@click.option(
    "-o",
    "--output",
    "folder",
    default="demo",
    type=PATH,
    metavar="DIR",
    help="The folder for the memory and the rendered video. Default: demo.",
)
@click.pass_context
def demo(context: click.Context, video: Path | None, folder: Path) -> None:
    """Index a rendered scene, or VIDEO, and show its memory."""
    make_folder(folder)
    if video is None:
        video = folder / "rendered-scene.mp4"
        if not video.exists():
            _render(video)
    memory = folder / f"{video.stem}.firsthand"
    context.invoke(index, inputs=(video,), output=memory)
    context.invoke(show, path=memory)
    say("To watch it and correct it: " + shlex.join([_program(), "view", str(memory)]))


def _render(video: Path) -> None:
    from firsthand.scene.render import Scene
    from firsthand.scene.script import demo_script

    say(f"Rendering {video}")
    Scene(demo_script()).write_video(video)


def _program() -> str:
    """Return what the user must type to run firsthand: its whole path, if it is not on the PATH."""
    if shutil.which("firsthand"):
        return "firsthand"
    return shutil.which("firsthand", path=Path(sys.executable).parent) or "firsthand"
