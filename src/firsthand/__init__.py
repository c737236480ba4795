"""A searchable memory of first-person video: which object each hand held, when and where."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from firsthand.base.errors import (
    FirsthandError,
    IncompleteError,
    InputError,
    MemoryFileError,
    ModelError,
    OutputError,
    SettingError,
)

if TYPE_CHECKING:
    from firsthand.api import Memory, index, open
    from firsthand.base.progress import Progress
    from firsthand.base.records import (
        Action,
        CheckedTime,
        Interaction,
        NameGuess,
        Object,
        OutOfView,
        Place,
        Recording,
        Visit,
    )
    from firsthand.exporters.episodes.options import EpisodeOptions
    from firsthand.fold.settings import PAPER, Settings
    from firsthand.indexing.outcome import Outcome
    from firsthand.live.recorder import Live
    from firsthand.live.watching import Watch
    from firsthand.perception.detector import Detector
    from firsthand.query.questions.answers import Answer, Match, Result
    from firsthand.query.search.subjects import Photo, VideoBox

# Loaded on first use, so that `--help` needs no NumPy and reading a memory no torch.
_LAZY = {
    "api": ("Memory", "index", "open"),
    "base.progress": ("Progress",),
    "indexing.outcome": ("Outcome",),
    "base.records": (
        "Action",
        "CheckedTime",
        "Interaction",
        "NameGuess",
        "Object",
        "OutOfView",
        "Place",
        "Recording",
        "Visit",
    ),
    "exporters.episodes.options": ("EpisodeOptions",),
    "fold.settings": ("PAPER", "Settings"),
    "perception.detector": ("Detector",),
    "live.recorder": ("Live",),
    "live.watching": ("Watch",),
    "query.questions.answers": ("Answer", "Match", "Result"),
    "query.search.subjects": ("Photo", "VideoBox"),
}

__all__ = [
    "PAPER",
    "Action",
    "Answer",
    "CheckedTime",
    "Detector",
    "EpisodeOptions",
    "FirsthandError",
    "IncompleteError",
    "InputError",
    "Interaction",
    "Live",
    "Match",
    "Memory",
    "MemoryFileError",
    "ModelError",
    "NameGuess",
    "Object",
    "OutOfView",
    "Outcome",
    "OutputError",
    "Photo",
    "Place",
    "Progress",
    "Recording",
    "Result",
    "SettingError",
    "Settings",
    "VideoBox",
    "Visit",
    "Watch",
    "index",
    "open",
]


def __getattr__(name: str) -> Any:
    for module, names in _LAZY.items():
        if name in names:
            return getattr(import_module(f"firsthand.{module}"), name)
    raise AttributeError(f"module 'firsthand' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
