"""The commands that bring a person's checks and corrections into a memory."""

from dataclasses import asdict
from pathlib import Path

import click

import firsthand
from firsthand.cli.options import PATH, json_option, memory_argument
from firsthand.cli.terminal import print_json, print_table, printable, say


@click.command("import")
@memory_argument
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=PATH)
@click.option("--coder", metavar="NAME", help="Who corrected the files.")
@click.option(
    "--as-is", is_flag=True, help="Take all in which a file differs from the memory, over later corrections too."
)
@json_option
def import_coding(path: Path, files: tuple[Path, ...], coder: str | None, as_is: bool, as_json: bool) -> None:
    """Take over the corrections in exported files.

    A FILE is an ELAN file, a BORIS project or table, or firsthand's CSV. What was changed or added in it becomes
    checked, and what was deleted goes. One undo takes the whole import back.
    """
    changes = firsthand.open(path).import_coding(files, coder=coder, as_is=as_is)
    if as_json:
        print_json(asdict(changes))
        return
    for what, lines in asdict(changes).items():
        for line in lines:
            click.echo(printable(f"{'left out' if what == 'conflicts' else what}: {line}"))
    say(f"Changes made: {changes.count}. One undo takes them back." if changes.count else "Nothing changed.")
    if changes.conflicts:
        say(f"Edits left out: {len(changes.conflicts)}. The memory's own corrections stay; --as-is would replace them.")


@click.command()
@memory_argument
@click.option("--draw", "count", type=int, metavar="COUNT", help="Draw so many windows, in place of any earlier ones.")
@click.option("--window", "window_s", default=10.0, show_default=True, metavar="SECONDS", help="The length of each.")
@click.option("--seed", default=0, show_default=True, help="Another seed draws other windows.")
@json_option
def sample(path: Path, count: int | None, window_s: float, seed: int, as_json: bool) -> None:
    """Draw or list random windows to check.

    Check both hands in each, in this order. From 20 windows on, the report gives corrected estimates.
    """
    memory = firsthand.open(path)
    windows = memory.sample() if count is None else memory.draw_sample(count, window_s, seed=seed)
    if as_json:
        print_json({"windows": list(map(asdict, windows))})
    elif not windows:
        say("No sample has been drawn; --draw 60 draws one.")
    else:
        rows = [
            [window.recording, f"{window.start_s:.1f}", f"{window.end_s:.1f}", "yes" if window.checked else "no"]
            for window in windows
        ]
        print_table([["recording", "start_s", "end_s", "checked"], *rows])


@click.command()
@memory_argument
@click.argument("reference", metavar="RECORDING")
@click.option("--from", "start_s", type=float, metavar="SECONDS", help="Default: the start.")
@click.option("--to", "end_s", type=float, metavar="SECONDS", help="Default: the end.")
@click.option("--track", "tracks", multiple=True, metavar="NAME", help="left, right, place or action. Default: all.")
@click.option("--coder", metavar="NAME", help="Who checked it.")
def check(
    path: Path, reference: str, start_s: float | None, end_s: float | None, tracks: tuple[str, ...], coder: str | None
) -> None:
    """Say that a time is right as it is coded.

    RECORDING is an id or a file name. The empty time is checked, and so is everything that reaches into the time.
    """
    firsthand.open(path).check(recording=reference, start_s=start_s, end_s=end_s, tracks=tracks or None, coder=coder)
    say("Checked.")
