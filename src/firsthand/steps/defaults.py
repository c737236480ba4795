"""The training settings that suit a memory: hundreds of labels and not thousands, on rich features."""

from typing import Any

from firsthand.actions import Dataset
from firsthand.base.spans import total_s
from firsthand.steps.features import LONGEST_CONTEXT_S

GENTLE = {"epoch_steps": 15, "learning_rate": 7e-4, "dropout": 0.4, "recent_snippets": 2}
ANTICIPATING = GENTLE | {"spanning_snippets": (3,), "pooling": "mean", "coupling": "separate", "length_given": False}
# With so few labels, what lies around a segment teaches the room and not the action.
WITHIN_THE_SEGMENT = {"recent_s": (0.001,), "spanning_s": 0.001, "spanning_snippets": (2,), "centring": False}
BY_TASK: dict[str, dict[str, Any]] = {
    "segment": {},
    "recognise": GENTLE | WITHIN_THE_SEGMENT | {"members": 5, "balance": 1},
    "next": ANTICIPATING,
    "dense": ANTICIPATING,
}


def with_defaults(data: Dataset, task: str, options: dict[str, Any]) -> dict[str, Any]:
    """Return the keywords of `actions.train`: `options` over these defaults, or alone for the paper's method."""
    if not is_default_method(options):
        return options
    labelled_s = total_s(segment for video in data.videos for segment in video.segments)
    epoch_steps = min(max(round(labelled_s / 30), 10), 50)
    defaults = {"members": 3, "epochs": 20, "epoch_steps": epoch_steps} | BY_TASK[task]
    if task in ("next", "dense"):
        defaults["spanning_s"] = min(20 * data.typical_s, LONGEST_CONTEXT_S)
    return defaults | options


def is_default_method(options: dict[str, Any]) -> bool:
    return options.get("method", "default") == "default"
