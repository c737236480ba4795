"""The corrections, each under the name and with the arguments that it has in the library."""

from functools import partial
from typing import Any

from firsthand.errors import MemoryFileError
from firsthand.viewer.calls import call, route
from firsthand.viewer.session import Session

CORRECTIONS = "rename merge split adjust cut add delete undo set_tags set_start delete_recording"


def correct(method: str, session: Session, /, **arguments: Any) -> Any:
    if session.is_indexing:
        raise MemoryFileError("corrections can be made once indexing has finished")
    return call(getattr(session.memory, method), **arguments)


ROUTES = [route(f"/api/correct/{method}", partial(correct, method), "POST") for method in CORRECTIONS.split()]
