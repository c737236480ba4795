"""The corrections, each under the name and with the arguments that it has in the library."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from firsthand.base.errors import MemoryFileError
from firsthand.base.receipts import discard_receipt
from firsthand.viewer.calls import call, route
from firsthand.viewer.session import Session

CORRECTIONS = "rename merge split adjust cut add delete undo set_tags set_start delete_recording"
CORRECTIONS += " add_action change_action delete_action"


def correct(method: str, session: Session, /, **arguments: Any) -> Any:
    if session.is_indexing:
        raise MemoryFileError("corrections can be made once indexing has finished")
    return call(getattr(session.memory, method), **arguments)


def learn(session: Session) -> Any:
    """Train on the marked actions, and predict the rest. The model is not kept."""
    with TemporaryDirectory() as folder, session.task("Learning actions") as advance:
        options: dict[str, Any] = {"progress": lambda _, *count: advance(*count)}
        trained = correct("train_actions", session, task="segment", output=(model := Path(folder, "model")), **options)
        discard_receipt(model)
        session.memory.predict_actions(model, **options)
    return trained


ROUTES = [
    route("/api/learn", learn, "POST"),
    *(route(f"/api/correct/{method}", partial(correct, method), "POST") for method in CORRECTIONS.split()),
]
