"""The commands that bring a person's checks and corrections into a memory."""

from dataclasses import asdict
from pathlib import Path

import click

import firsthand
from firsthand.cli.options import PATH, json_option, memory_argument
from firsthand.cli.terminal import print_json, printable, say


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
