"""The commands that change a recording as a whole."""

from pathlib import Path

import click

import firsthand
from firsthand.cli.options import memory_argument
from firsthand.cli.terminal import say
from firsthand.query.times import clock


@click.command()
@memory_argument
@click.argument("reference", metavar="RECORDING")
@click.argument("tags", metavar="[TAG]...", nargs=-1)
@click.option("--remove", is_flag=True, help="Take the tags away, and do not add them.")
@click.option(
    "--started",
    metavar="DATE_TIME",
    help='When the recording began, such as "2026-05-01 14:03", if the camera\'s clock was wrong or it has none.',
)
def tag(path: Path, reference: str, tags: tuple[str, ...], remove: bool, started: str | None) -> None:
    """Tag a recording, or say when it began.

    RECORDING is an id or a file name. A TAG is a word, or a pair such as participant=P01.
    """
    from firsthand.query.names import clean_tags, find_recording

    memory = firsthand.open(path)
    recording = find_recording(memory.recordings(), reference)
    old_tags = set(recording.tags)
    given_tags = set(clean_tags(tags))
    new_tags = sorted(old_tags - given_tags if remove else old_tags | given_tags)
    if started:
        memory.set_start(recording.id, started)
    memory.set_tags(recording.id, new_tags)
    say(f"recording {recording.id}: {', '.join(new_tags) or 'no tags'}")


@click.command()
@memory_argument
@click.argument("reference", metavar="RECORDING")
@click.option("--yes", is_flag=True, help="Do not ask for confirmation.")
def forget(path: Path, reference: str, yes: bool) -> None:
    """Remove a recording from a memory, for good.

    RECORDING is an id or a file name. Its pictures and the corrections made to it go too, and so do the names of
    objects and places that no other recording shows. It cannot be undone. The video itself stays.
    """
    from firsthand.query.names import find_recording

    memory = firsthand.open(path)
    recording = find_recording(memory.recordings(), reference)
    if not yes:
        click.confirm(f"Forget {recording.name!r} ({clock(recording.duration_s)})?", abort=True, err=True)
    memory.delete_recording(recording.id)
    say(f"recording {recording.id}: removed")
