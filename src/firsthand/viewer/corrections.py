"""The routes that change a memory. Each correction has the name and the arguments that it has in the library."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from firsthand.base.errors import MemoryFileError
from firsthand.base.receipts import discard_receipt
from firsthand.viewer.routing import checked_call, route
from firsthand.viewer.session import Session

CORRECTIONS = (
    "rename",
    "merge",
    "split",
    "adjust",
    "cut",
    "add",
    "delete",
    "undo",
    "set_tags",
    "set_start",
    "delete_recording",
    "forget",
    "add_action",
    "change_action",
    "delete_action",
)
NOT_WHILE_INDEXING = ("delete_recording", "forget")


def correct(method: str, session: Session, /, **arguments: Any) -> Any:
    """Call the method of `Memory` that has this name, and return its result."""
    if method in NOT_WHILE_INDEXING:
        _refuse_while_indexing(session)
    return checked_call(getattr(session.memory, method), **arguments)


def learn_actions(session: Session) -> dict[str, Any]:
    """Train on the labelled actions, predict the rest, and return the training's figures. The model is not kept."""
    _refuse_while_indexing(session)
    with TemporaryDirectory() as folder, session.task("Learning actions") as advance:

        def progress(_stage: str, done: float, total: float) -> None:
            advance(done, total)

        model = Path(folder, "model")
        figures = session.memory.train_actions("segment", model, progress=progress)
        discard_receipt(model)
        session.memory.predict_actions(model, progress=progress)
    return figures


def _refuse_while_indexing(session: Session) -> None:
    if session.is_indexing:
        raise MemoryFileError("this can be done once indexing has finished")


ROUTES = [
    route("/api/learn", learn_actions, "POST"),
    *(route(f"/api/correct/{method}", partial(correct, method), "POST") for method in CORRECTIONS),
]
