"""The commands that change a recording as a whole."""

from pathlib import Path

import click

import firsthand
from firsthand.cli.options import PATH
from firsthand.cli.terminal import say
from firsthand.query.times import clock


@click.command()
@click.argument("path", metavar="MEMORY", type=PATH)
@click.argument("recording")
@click.argument("tags", metavar="[TAG]...", nargs=-1)
@click.option("--remove", is_flag=True, help="Take the tags away.")
@click.option("--started", metavar="DATE_TIME", help="When it began, where the camera's clock was wrong or silent.")
def tag(path: Path, recording: str, tags: tuple[str, ...], remove: bool, started: str | None) -> None:
    """Tag a recording, such as with participant=P01.

    RECORDING is an id or a file name.
    """
    from firsthand.query.names import clean_tags, find_recording

    memory = firsthand.open(path)
    before, named = find_recording(memory.recordings(), recording), set(clean_tags(tags))
    if started:
        memory.set_start(before.id, started)
    memory.set_tags(before.id, after := sorted(set(before.tags) - named if remove else set(before.tags) | named))
    say(f"recording {before.id}: {', '.join(after) or 'no tags'}")


@click.command()
@click.argument("path", metavar="MEMORY", type=PATH)
@click.argument("recording")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def forget(path: Path, recording: str, yes: bool) -> None:
    """Remove a RECORDING from a memory, pictures included, for good. The video itself stays."""
    from firsthand.query.names import find_recording

    memory = firsthand.open(path)
    chosen = find_recording(memory.recordings(), recording)
    if not yes:
        click.confirm(f"Forget {chosen.name!r} ({clock(chosen.duration_s)})?", abort=True, err=True)
    memory.delete_recording(chosen.id)
    say(f"recording {chosen.id}: removed")
