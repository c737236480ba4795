"""From a method, a preset and the data to complete settings."""

import math
from typing import Any

import numpy as np

from firsthand.actions.data.dataset import Dataset
from firsthand.actions.data.standardising import CENTRED_ACTIONS
from firsthand.actions.future_sampler import MOST_SIMULATED_CLASSES
from firsthand.actions.segmenter.smoothing import MOST_SMOOTHED_CLASSES
from firsthand.actions.settings import METHODS, ActionSettings
from firsthand.base.errors import InputError, SettingError

# Table 1, and the scope of section 5.4.
PRESETS: dict[str, dict[str, Any]] = {
    "breakfast": {
        "recent_s": (10, 20, 30),
        "recent_snippets": 5,
        "spanning_snippets": (10, 15, 20),
        "spanning_s": math.inf,
    },
    "50salads": {
        "recent_s": (5, 10, 15),
        "recent_snippets": 5,
        "spanning_snippets": (5, 10, 15),
        "spanning_s": math.inf,
    },
    "epic": {"recent_s": (1.6, 1.2, 0.8, 0.4), "recent_snippets": 2, "spanning_snippets": (2, 3, 5), "spanning_s": 6},
}
PRESET_FPS = {"breakfast": 15.0, "50salads": 30.0}
PAPER_MARGINS = {"recent_s": (0, 1, 2, 3), "spanning_s": 6}  # section 5.5

DEFAULT: dict[str, Any] = {
    "fusion": "mean",
    "spanning_snippets": (5, 10),
    "window_s": 0,
    "width": 128,
    "attention_width": 16,
    "projection": 32,
    "history": True,
    "decoder": "direct",
    "smoothing": True,
    "members": 5,
    "epochs": 20,
    "epoch_steps": 50,
    "patience": 3,
    "stop_on": "loss",
    "batch_size": 64,
    "learning_rate": 2e-3,
    "weight_decay": 0.1,
    "averaging": True,
}
AROUND_A_WINDOW = {"pooling": "mean", "mixing": 0.5, "dropout": 0.1, "coupling": "separate"}
DEFAULT_BY_TASK: dict[str, dict[str, Any]] = {
    "next": {"any_time": 0.25},
    "dense": {"any_time": 0.25, "balance": 0.9, "simulation": True, "members": 3, "epoch_steps": 40},
    "segment": AROUND_A_WINDOW | {"u_net": True, "tally": True, "members": 3},
    "recognise": AROUND_A_WINDOW,
}
MANY_CLASSES = 200
MANY_SEGMENTS = 20_000
PROCEDURE_SEGMENTS = 40  # a video with more actions than this is daily life, where the distant past says little


def choose_settings(
    data: Dataset, task: str, method: str = "default", preset: str | None = None, **changes: Any
) -> ActionSettings:
    """Return the method's settings, changed by the preset's time scales and then by `changes`.

    What is still open follows from `data`.
    """
    if method not in METHODS:
        raise SettingError(f"the method must be one of {', '.join(METHODS)}, not {method!r}")
    if preset is not None and preset not in PRESETS:
        raise SettingError(f"the preset must be one of {', '.join(PRESETS)}, not {preset!r}")
    if not any(video.labelled for video in data.videos):
        raise InputError("no video has a labelled segment to train on")
    settings = _with_chosen_input(ActionSettings(task, changes.pop("input", "auto")), data)
    if method == "default":
        settings = settings.changed(**DEFAULT | DEFAULT_BY_TASK[settings.task] | _sizes_for_data(settings, data))
    if preset and (settings.anticipates or method == "paper"):
        settings = settings.changed(**PRESETS[preset])
    if method == "paper" and not settings.anticipates:
        settings = settings.changed(**PAPER_MARGINS)
    settings = _with_time_scales(settings.changed(**changes), data)
    return _without_unusable_decoding(settings, data)


def _with_chosen_input(settings: ActionSettings, data: Dataset) -> ActionSettings:
    if settings.input == "auto":
        uses_labels = settings.anticipates and not data.widths
        settings = settings.changed(input="labels" if uses_labels else "features")
    if not data.widths and settings.input != "labels":
        raise InputError(f"the data set has no features, which {settings.task} from {settings.input} needs")
    return settings


def _sizes_for_data(settings: ActionSettings, data: Dataset) -> dict[str, Any]:
    """Return the default's settings that grow with what there is to learn."""
    sizes: dict[str, Any] = {}
    if settings.reads_features:
        sizes |= {
            "projection": min(max(2 * len(data.classes), 32), 128),
            "epochs": 30 if settings.task == "segment" else 60,
        }
    elif settings.task == "next":
        sizes["coupling"] = "separate"  # beside the history, attention adds nothing and takes four times as long
    if not settings.anticipates:
        sizes["centring"] = np.median([video.duration_s for video in data.videos]) >= CENTRED_ACTIONS * data.typical_s
    if len(data.classes) > MANY_CLASSES:
        sizes["width"] = 256
    if sum(len(video.segments) for video in data.videos) > MANY_SEGMENTS:
        sizes |= {"members": 2, "epoch_steps": 250}
    return sizes


def _with_time_scales(settings: ActionSettings, data: Dataset) -> ActionSettings:
    """Fill in the time scales that are still open, as multiples of the length of a typical action."""
    typical_s = data.typical_s
    if settings.anticipates:
        segments_per_video = np.median([len(video.labelled) for video in data.videos if video.labelled])
        recent_reaches = (0.5, 1.5)
        spanning_reach = math.inf if segments_per_video <= PROCEDURE_SEGMENTS else 20
    else:
        recent_reaches = (0.15, 0.6)
        spanning_reach = 3
    return settings.changed(
        recent_s=settings.recent_s or tuple(round(reach * typical_s, 3) for reach in recent_reaches),
        spanning_s=settings.spanning_s or round(spanning_reach * typical_s, 3),
        window_s=settings.window_s or min(max(round(typical_s / 5, 3), 0.001), 3600),
    )


def _without_unusable_decoding(settings: ActionSettings, data: Dataset) -> ActionSettings:
    """Turn off the simulation without observed labels, and it or the smoothing with too many classes."""
    if not settings.reads_labels or len(data.classes) > MOST_SIMULATED_CLASSES:
        settings = settings.changed(simulation=False)
    if len(data.classes) > MOST_SMOOTHED_CLASSES:
        settings = settings.changed(smoothing=False)
    return settings
