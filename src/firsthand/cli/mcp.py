"""The command that offers a memory to an assistant."""

from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import click

import firsthand
from firsthand.base.errors import FirsthandError
from firsthand.cli.options import memory_argument


@click.command()
@memory_argument
def mcp(path: Path) -> None:
    """Let an assistant read a memory, over MCP.

    The assistant starts this command, and talks to it over standard input and output. It cannot change the memory.
    It will send what it reads, pictures included, to its own provider.

    It needs the mcp extra: pip install "firsthand[mcp]".
    """
    memory = firsthand.open(path)
    if not find_spec("mcp"):
        raise FirsthandError('this needs the `mcp` extra: pip install "firsthand[mcp]"')
    from firsthand.mcp.server import MemoryServer

    with suppress(KeyboardInterrupt):
        MemoryServer(memory).run()
