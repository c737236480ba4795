"""Temporal Aggregates (Sener, Singhania and Yao): segment, recognise and anticipate actions in long videos."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from firsthand.actions.data.dataset import Dataset, Segment, Video
from firsthand.actions.data.layouts import read_dataset
from firsthand.actions.scoring.plot import plot_timelines
from firsthand.actions.settings import ActionSettings as Settings

if TYPE_CHECKING:
    from firsthand.actions.model import Model, load
    from firsthand.actions.scoring.cross_validation import benchmark
    from firsthand.actions.scoring.evaluation import Evaluation, evaluate
    from firsthand.actions.scoring.submission import epic_submission
    from firsthand.actions.training.train import train

# Loaded on first use, so that building or reading a data set needs no torch.
_LAZY = {
    "Evaluation": "scoring.evaluation",
    "evaluate": "scoring.evaluation",
    "benchmark": "scoring.cross_validation",
    "Model": "model",
    "load": "model",
    "epic_submission": "scoring.submission",
    "train": "training.train",
}

__all__ = [
    "Dataset",
    "Evaluation",
    "Model",
    "Segment",
    "Settings",
    "Video",
    "benchmark",
    "epic_submission",
    "evaluate",
    "load",
    "plot_timelines",
    "read_dataset",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
