"""The thresholds of the fold. None of them needs another pass over the video."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any

from firsthand.base.errors import SettingError
from firsthand.base.observation import SURE_HAND, SURE_OBJECT


@dataclass(frozen=True)
class Settings:
    """The thresholds and switches that turn observations into interactions, objects, visits and places.

    Durations are seconds, and similarities are cosines. The paper's symbols are in brackets.
    """

    hand_score: float = SURE_HAND
    object_score: float = SURE_OBJECT

    hindsight: bool = True  # decide each recording again when it ends

    # Interactions
    start_s: float = 0.75  # detected for this long [s_o] ...
    start_window_s: float = 1.75  # ... within this long [w_s], a thing starts an interaction
    rival_s: float = 0.75  # both are this much longer while the hand has an interaction already
    free_s: float = 1.25  # an interaction ends once the hand is seen free for this long [e_o] ...
    replaced_s: float = 1.5  # ... or seen holding only something else for this long [e_o]
    unseen_s: float = 20.0  # ... or stays out of view for this long
    match_iou: float = 0.3  # a detection continues a tracklet if they overlap this much ...
    match_similarity: float = 0.4  # ... and look this alike,
    follow_similarity: float = 0.5  # or look this alike, wherever they are
    use_tracker: bool = True
    wait_for_hand: bool = True  # misses count only while the hand is in view
    end_when_last_held: bool = True  # and not when the hand comes back without the object
    steady_sides: bool = True  # decide a hand's side over time, not frame by frame

    # Objects
    object_similarity: float = 0.6  # [theta]
    elsewhere_similarity: float = 0.8  # needed of an object from another recording, ...
    room_similarity: float = 0.81  # ... unless the frames in which it was held are this like the present ones
    seen_together_differ: bool = True
    rejoin_s: float = 0.3  # one hand's interactions with one object are joined across a shorter gap; 0 for never

    # Visits
    still_speed: float = 0.77  # picture widths a second
    visit_start_s: float = 0.75  # [s_l]
    visit_end_s: float = 0.5  # [e_l]
    need_still_camera: bool = True
    need_hands: bool = True
    leave_similarity: float = 0.5  # a frame less like the visit than this does not continue it
    return_s: float = 6.0  # coming back to the same view within this long continues a visit

    # Places
    place_similarity: float = 0.64  # [tau]

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            low, high = _range_of(field.name)
            if field.type is bool:
                if not isinstance(value, bool):
                    raise SettingError(f"{field.name} must be true or false, not {value!r}")
            elif isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
                raise SettingError(f"{field.name} must be a number from {low:g} to {high:g}, not {value!r}")
        if self.start_s > self.start_window_s:
            raise SettingError(f"start_s ({self.start_s}) cannot exceed start_window_s ({self.start_window_s})")

    def changed(self, **changes: Any) -> "Settings":
        """Return a copy with some settings changed. An unknown name or a value out of range is a `SettingError`."""
        names = [field.name for field in fields(self)]
        unknown = changes.keys() - set(names)
        if unknown:
            raise SettingError(f"there is no setting {unknown.pop()!r}; there are {', '.join(names)}")
        return replace(self, **changes)


def _range_of(name: str) -> tuple[float, float]:
    """Return the lowest and highest value of a setting, which the end of its name tells."""
    if name.endswith("_similarity"):
        return -1.0, 1.0
    if name.endswith(("_score", "_iou")):
        return 0.0, 1.0
    return 0.0, math.inf


# The published thresholds, with their frame counts read at 60 frames a second.
PAPER = Settings(
    hand_score=0.5,
    object_score=0.5,
    hindsight=False,
    start_s=20 / 60,
    start_window_s=30 / 60,
    rival_s=0.0,
    free_s=20 / 60,
    replaced_s=20 / 60,
    unseen_s=math.inf,
    match_iou=0.5,
    match_similarity=-1.0,
    follow_similarity=1.0,
    end_when_last_held=False,
    steady_sides=False,
    object_similarity=0.6,
    elsewhere_similarity=-1.0,
    room_similarity=-1.0,
    seen_together_differ=False,
    rejoin_s=0.0,
    still_speed=0.77,
    visit_start_s=5 / 60,
    visit_end_s=5 / 60,
    leave_similarity=-1.0,
    return_s=0.0,
    place_similarity=0.5,
)
METHODS = {"default": Settings(), "paper": PAPER}
