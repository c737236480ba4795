"""Temporal Aggregates (Sener, Singhania and Yao): segment, recognise and anticipate actions in long videos."""

from firsthand.actions.data import Dataset, Segment, Video
from firsthand.actions.evaluation import Evaluation, evaluate
from firsthand.actions.folds import benchmark
from firsthand.actions.model import Model, load
from firsthand.actions.plot import plot_timelines
from firsthand.actions.readers import read_dataset
from firsthand.actions.settings import Settings
from firsthand.actions.submission import epic_submission
from firsthand.actions.training import train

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
