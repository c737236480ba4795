"""Changes that are made only to be looked at."""

from collections.abc import Iterator
from contextlib import contextmanager

from firsthand.store.writer import Writer


@contextmanager
def on_trial(writer: Writer) -> Iterator[None]:
    """Take back all that is written inside the block."""
    writer.execute("SAVEPOINT trial")
    try:
        yield
    finally:
        writer.execute("ROLLBACK TO trial")
        writer.execute("RELEASE trial")
