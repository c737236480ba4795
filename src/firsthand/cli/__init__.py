"""The command line: a thin client of the library.

Its modules import the library inside their functions, so that the list of commands is printed without loading NumPy.
"""

import atexit
import gc
from typing import Any

import click

from firsthand.base.errors import FirsthandError, SettingError
from firsthand.cli.actions import actions
from firsthand.cli.ask import ask, suggest
from firsthand.cli.coding import check, import_coding, sample
from firsthand.cli.demo import demo
from firsthand.cli.detect import detect
from firsthand.cli.evaluate import evaluate
from firsthand.cli.export import export, report
from firsthand.cli.heads import heads
from firsthand.cli.index import index, rebuild
from firsthand.cli.mcp import mcp
from firsthand.cli.recordings import forget, tag
from firsthand.cli.show import show
from firsthand.cli.terminal import prepare_streams, say
from firsthand.cli.view import view
from firsthand.cli.watch import watch

COMMANDS = [
    actions,
    ask,
    check,
    demo,
    detect,
    evaluate,
    export,
    forget,
    heads,
    import_coding,
    index,
    mcp,
    rebuild,
    report,
    sample,
    show,
    suggest,
    tag,
    view,
    watch,
]


class _MainGroup(click.Group):
    """Prints the library's errors as one line, and exits with 2 for a wrong call or with 1 for any other."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        prepare_streams()
        return super().main(*arguments, **options)

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except FirsthandError as error:
            say(f"Error: {error}")
            context.exit(2 if isinstance(error, SettingError) else 1)


@click.group(cls=_MainGroup, commands=COMMANDS)
@click.version_option(package_name="firsthand")
def main() -> None:
    """A searchable memory of first-person video: which object each hand held, when and where.

    Begin with `firsthand demo`, or with `firsthand index VIDEO -o MEMORY`. A MEMORY is one file, such as my.firsthand.
    """
    atexit.register(gc.freeze)  # or leaving would search all of torch's objects for garbage
