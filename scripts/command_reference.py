"""Write docs/reference/commands.md from the help texts of the commands.

Run it after changing a command, an option or a help text. A test fails while the page is stale.
"""

from collections.abc import Iterator
from pathlib import Path

import click

import firsthand
from firsthand.cli import main

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference" / "commands.md"
HELP_WIDTH = 100
INTRODUCTION = """\
<!-- scripts/command_reference.py writes this page. Change the help texts, and run it again. -->

# Commands

This page shows what `firsthand COMMAND --help` prints. The [guides](../../README.md#docs) explain how to use the
commands. Results go to standard output, and messages and progress go to standard error.

| Exit status | Meaning |
|---|---|
| 0 | The command succeeded. That includes a video that was in the memory already. |
| 1 | An input failed or was read only in part, or a file could not be written. |
| 2 | The command was called in a wrong way. |
"""


def command_contexts(context: click.Context) -> Iterator[click.Context]:
    """Yield a command's context, and then those of all commands under it, in the order of the help."""
    yield context
    group = context.command
    if isinstance(group, click.Group):
        for name in group.list_commands(context):
            command = group.get_command(context, name)
            if not command.hidden:
                yield from command_contexts(click.Context(command, info_name=name, parent=context))


def section(context: click.Context) -> str:
    """Return a command's heading and its help, as Markdown."""
    is_in_subgroup = context.command_path.count(" ") > 1
    level = "###" if is_in_subgroup else "##"
    help_lines = [line.rstrip() for line in context.get_help().splitlines()]
    return "\n".join([f"{level} {context.command_path}", "", "```text", *help_lines, "```", ""])


def reference_page() -> str:
    """Return the whole page, which does not depend on the width of the terminal."""
    root = click.Context(main, info_name="firsthand", terminal_width=HELP_WIDTH, **main.context_settings)
    sections = [section(context) for context in command_contexts(root)]
    return "\n".join([INTRODUCTION, *sections])


if __name__ == "__main__":
    if not Path(firsthand.__file__).resolve().is_relative_to(PAGE.parents[2] / "src"):
        raise SystemExit("this Python has a copy of firsthand that does not see your edits; run `make setup`")
    PAGE.write_text(reference_page(), encoding="utf-8", newline="\n")
