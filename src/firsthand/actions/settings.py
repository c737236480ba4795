"""Everything that can be chosen about an action model, the paper's ablations included."""

import math
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any

from firsthand.base.errors import SettingError

TASKS = ("next", "dense", "segment", "recognise")
METHODS = ("default", "paper")
CHOICES = {
    "task": TASKS,
    "input": ("auto", "labels", "features", "both", "segmentation", "segmentation+features"),
    "fusion": ("mean", "vote", "concatenate"),
    "pooling": ("max", "mean", "sample", "gru", "bilstm"),
    "coupling": ("both", "spanning", "recent", "concatenate", "separate"),
    "spanning_merge": ("max", "linear"),
    "stop_on": ("error", "loss"),
    "decoder": ("direct", "greedy", "sampled"),
}
RANGES = {
    "gap_s": (0, 3600),
    "recent_s": (0, math.inf),
    "recent_snippets": (1, 100),
    "spanning_snippets": (1, 100),
    "spanning_s": (0, math.inf),
    "spanning_share": (0, 1),
    "window_s": (0, 3600),
    "width": (1, 4096),
    "attention_width": (1, 4096),
    "projection": (0, 4096),
    "dropout": (0, 0.99),
    "duration_bins": (1, 1000),
    "balance": (0, 1),
    "members": (1, 20),
    "epochs": (1, 100_000),
    "epoch_steps": (0, 10**9),
    "patience": (1, 100_000),
    "batch_size": (1, 4096),
    "learning_rate": (1e-9, 1),
    "weight_decay": (0, 10),
    "any_time": (0, 1),
    "mixing": (0, 1),
    "seed": (0, 2**32),
}
MOST_SCALES = 8
DECODING = ("balance", "smoothing", "tally", "length_given")  # these can change without training again


@dataclass(frozen=True)
class ActionSettings:
    """The settings of an action model, which is `firsthand.actions.Settings`.

    The defaults are the paper's model for Breakfast, less its time scales. The paper's symbols are in brackets.
    """

    task: str = "next"
    input: str = "auto"  # features where the data have them, and otherwise labels
    fusion: str = "vote"  # of modalities: a network each, or one for all of them
    gap_s: float = 1.0  # the next action is anticipated this long before it starts [tau_alpha]

    # Snippets. Scales that are left empty are worked out from the labels.
    recent_s: tuple[float, ...] = ()  # how far each recent scale reaches [i]; around a window, its margins
    recent_snippets: int = 5  # [K_R]
    spanning_snippets: tuple[int, ...] = (10, 15, 20)  # [K]
    spanning_s: float = 0.0  # how far the spanning scales reach
    spanning_share: float = 1.0  # ... and at most this share of the past
    window_s: float = 5.0  # the sliding window of segmentation
    pooling: str = "max"
    centring: bool = False  # take each video's own mean from its features

    # Network
    width: int = 512
    attention_width: int = 512
    projection: int = 0  # wider input is first mapped to this many features; 0 for never
    dropout: float = 0.3
    attention: bool = True
    coupling: str = "both"
    aggregation: bool = True
    spanning_merge: str = "max"
    activity_loss: bool = True  # [Z]
    verb_noun_loss: bool = True
    history: bool = False  # also give the exact order and lengths of the observed labels
    u_net: bool = False  # each member of a segmenter also has a temporal U-Net

    # Decoding
    decoder: str = "greedy"  # of the dense future
    duration_bins: int = 20  # [N_D]
    simulation: bool = False  # blend in sampled futures of the observed labels
    length_given: bool = True  # the direct decoder and the simulation are told where the video ends
    balance: float = 0.0  # probabilities are divided by the class frequencies to this power
    smoothing: bool = False  # segment with learned transitions and durations
    tally: bool = False  # ... and with how often and how long each action is done in a video

    # Training
    members: int = 1  # networks in the ensemble, each of which holds out other people
    epochs: int = 25
    epoch_steps: int = 0  # 0 for one pass over the examples
    patience: int = 8  # epochs in which the held-out people's ...
    stop_on: str = "error"  # ... error, or loss, does not fall
    batch_size: int = 10
    learning_rate: float = 1e-4
    weight_decay: float = 0.0
    averaging: bool = False  # keep a moving average of the weights
    any_time: float = 0.0  # the share of training cuts that lie anywhere, and not where the benchmarks cut
    mixing: float = 0.0  # features in training are blended with up to this share of another moment's
    seed: int = 0

    def __post_init__(self) -> None:
        for field in fields(self):
            value = _parse(field.name, getattr(self, field.name), field.default)
            object.__setattr__(self, field.name, value)
        if not self.spanning_snippets:
            raise SettingError("spanning_snippets needs at least one number")
        if not self.aggregation and len(self.spanning_snippets) > 1:
            raise SettingError("without aggregation there is one coupling block: give one spanning_snippets")
        if self.anticipates and self.centring:
            raise SettingError("centring looks at the whole video, so anticipation cannot use it")
        if self.u_net and self.task != "segment":
            raise SettingError(f"u_net is for the task segment, not {self.task}")
        if not self.anticipates and self.input not in ("auto", "features"):
            raise SettingError(f"the task {self.task} finds the labels, so its input is features, not {self.input}")

    @property
    def anticipates(self) -> bool:
        return self.task in ("next", "dense")

    @property
    def reads_labels(self) -> bool:
        return self.input != "features"

    @property
    def reads_features(self) -> bool:
        return self.input not in ("labels", "segmentation")

    @property
    def reads_segmentation(self) -> bool:
        return self.input.startswith("segmentation")

    @property
    def u_net_count(self) -> int:
        return self.members if self.u_net else 0

    def changed(self, **changes: Any) -> "ActionSettings":
        """Return a copy with other values. They may be text, with commas between the numbers of a list."""
        return replace(self, **check_names(changes))


def check_names(changes: dict[str, Any]) -> dict[str, Any]:
    """Return `changes`, or raise SettingError if a name is not that of a setting."""
    names = [field.name for field in fields(ActionSettings) if field.name != "task"]
    if unknown := sorted(changes.keys() - set(names)):
        raise SettingError(f"there is no setting {unknown[0]!r}; there are {', '.join(names)}")
    return changes


def _parse(name: str, value: Any, default: Any) -> Any:
    """Return the value in the type of its default, or raise SettingError if it is not allowed."""
    if isinstance(default, bool):
        return _parse_choice(name, value, ("true", "false")) == "true"
    if isinstance(default, str):
        return _parse_choice(name, value, CHOICES[name])
    if isinstance(default, tuple):
        return _parse_scales(name, value)
    return _parse_number(name, value, type(default))


def _parse_choice(name: str, value: Any, choices: tuple[str, ...]) -> str:
    choice = str(value).lower()
    if choice not in choices:
        raise SettingError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return choice


def _parse_scales(name: str, value: Any) -> tuple[float, ...]:
    scales = value if isinstance(value, tuple | list) else str(value).split(",")
    if len(scales) > MOST_SCALES:
        raise SettingError(f"{name} takes at most {MOST_SCALES} numbers, not {len(scales)}")
    number_type = float if name.endswith("_s") else int
    return tuple(_parse_number(name, scale, number_type) for scale in scales)


def _parse_number(name: str, value: Any, number_type: type) -> Any:
    low, high = RANGES[name]
    with suppress(ValueError):
        number = number_type(str(value))
        if low <= number <= high:
            return number
    kind = "whole number" if number_type is int else "number"
    raise SettingError(f"{name} must be a {kind} from {low:g} to {high:g}, not {value!r}")
