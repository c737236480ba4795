"""The commands that change a recording as a whole."""

from pathlib import Path

import click

import firsthand
from firsthand.base.errors import SettingError
from firsthand.base.times import seconds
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
@click.option("--from", "start", metavar="TIME", help="Remove only the time from here: seconds, or such as 1:15.5.")
@click.option("--to", "end", metavar="TIME", help="And up to here.")
@click.option("--yes", is_flag=True, help="Do not ask for confirmation.")
def forget(path: Path, reference: str, start: str | None, end: str | None, yes: bool) -> None:
    """Remove a recording, or a part of it, for good.

    RECORDING is an id or a file name. Its pictures and the corrections made to it go too, and so do the names of
    objects and places that are seen nowhere else. It cannot be undone. The video itself stays.

    A part becomes a gap that no rebuild fills, and is black and silent in the viewer and in every export.
    """
    from firsthand.corrections.forgetting import checked_interval
    from firsthand.query.names import find_recording

    memory = firsthand.open(path)
    recording = find_recording(memory.recordings(), reference)
    if start is None and end is None:
        if not yes:
            click.confirm(f"Forget {recording.name!r} ({clock(recording.duration_s)})?", abort=True, err=True)
        memory.delete_recording(recording.id)
        say(f"recording {recording.id}: removed")
        return

    if start is None or end is None:
        raise SettingError("give both --from and --to, or neither to forget the whole recording")
    start_s, end_s = checked_interval(recording, seconds(start), seconds(end))
    times = f"{clock(start_s)} to {clock(end_s)}"
    if not yes:
        click.confirm(f"Forget {times} of {recording.name!r}?", abort=True, err=True)
    memory.forget(recording.id, start_s, end_s)
    say(f"recording {recording.id}: {times} removed")
