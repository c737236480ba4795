"""The command line: a thin client of the library."""

import atexit
import gc
from typing import Any

import click

from firsthand.base.errors import FirsthandError, SettingError
from firsthand.cli.actions import actions
from firsthand.cli.ask import ask, suggest
from firsthand.cli.detect import detect
from firsthand.cli.evaluate import evaluate
from firsthand.cli.export import export, report
from firsthand.cli.heads import heads
from firsthand.cli.index import demo, index, rebuild
from firsthand.cli.recordings import forget, tag
from firsthand.cli.show import show
from firsthand.cli.terminal import prepare_streams, say
from firsthand.cli.view import view
from firsthand.cli.watch import watch


class _OneLineErrors(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        prepare_streams()
        return super().main(*arguments, **options)

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except FirsthandError as error:
            say(f"Error: {error}")
            context.exit(2 if isinstance(error, SettingError) else 1)


COMMANDS = [index, show, ask, suggest, view, export, report, tag, forget, detect, rebuild, demo, evaluate, heads]
COMMANDS += [watch, actions]


@click.group(cls=_OneLineErrors, commands=COMMANDS)
@click.version_option(package_name="firsthand")
def main() -> None:
    """A searchable memory of first-person video: which object each hand held, when and where."""
    atexit.register(gc.freeze)  # or leaving would search all of torch's objects for garbage
