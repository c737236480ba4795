"""Observations as the rows that an action model reads. A row depends on nothing later than its own frame."""

import math
from collections.abc import Sequence

import numpy as np

from firsthand.base.errors import ModelError
from firsthand.base.geometry import SIDES
from firsthand.base.observation import SURE_HAND, Observation
from firsthand.fold.fold import LONGEST_GAP_S
from firsthand.fold.sides import SteadySides
from firsthand.fold.timed_observation import TimedObservation
from firsthand.store.reader import Reader
from firsthand.video.frame import slot_of

MODALITIES = ("scene", "hands", "place")
LONGEST_CONTEXT_S = 600.0  # so that a live prediction costs the same in the tenth hour as in the first
Row = dict[str, np.ndarray]


def named(modality: str, reader: Reader) -> str:
    """A modality carries the id of the models that saw the video, so that no model reads another's features."""
    return f"{modality}@{reader.meta('features')}"


def modalities_of(names: Sequence[str], reader: Reader) -> list[str]:
    """Those of a trained model, which must fit this memory."""
    modalities = [name.partition("@")[0] for name in names]
    for name, modality in zip(names, modalities, strict=True):
        if "@" not in name or modality not in MODALITIES:
            raise ModelError(f"the model was trained on a data set's own features ({name!r}), and not on a memory")
        if name != named(modality, reader):
            raise ModelError("the model was trained on a memory from another backbone or other heads; train it again")
    return modalities


class Describer:
    """Give it one recording's observations in order. It gives rows at an even rate."""

    def __init__(self, rate_hz: float) -> None:
        self._rate_hz, self.rows_given = rate_hz, 0
        self._sides = SteadySides(SURE_HAND)
        self._last: Row | None = None
        self._hands: dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]] = {}
        self._motion = np.zeros(3)

    def rows(self, observation: Observation) -> list[Row]:
        """Those for any slots without a frame, and then its own."""
        slot = slot_of(observation.time_s, self._rate_hz)
        if slot < self.rows_given:
            return []
        row = self._row(observation, steps=1 + (slot > self.rows_given))
        before = self.held_until(slot, row)
        self._last, self.rows_given = row, slot + 1
        return [*before, row]

    def held_until(self, slot: int, like: Row) -> list[Row]:
        """Rows for the slots without a frame before this one: the last row again, and after a while blank ones."""
        blank, count = {name: np.zeros_like(values) for name, values in like.items()}, slot - self.rows_given
        held_on = [self._last or blank] * min(count, round(LONGEST_GAP_S * self._rate_hz))
        return held_on + [blank] * (count - len(held_on))

    def _row(self, observation: Observation, steps: int) -> Row:
        """`steps` is 2 after a sample that was left out, in which time the hands have moved further."""
        time_s = observation.time_s
        observation = self._sides.corrected(
            TimedObservation(observation, time_s, time_s + 1 / self._rate_hz)
        ).observation
        if motion := observation.motion:
            self._motion = np.array([math.log1p(motion.speed), abs(motion.dx), abs(motion.dy)])
        row = {
            "scene": np.concatenate([observation.class_token, self._motion]),
            "hands": np.concatenate([self._hand(observation, side, steps) for side in SIDES]),
            "place": observation.scene,
        }
        return {name: values.astype(np.float16) for name, values in row.items()}

    def _hand(self, observation: Observation, side: str, steps: int) -> np.ndarray:
        """Whether it is seen and holds something, where both are, how both moved, and how the thing looks."""
        hand = next((one for one in observation.hands if one.side == side and one.score >= SURE_HAND), None)
        held = next((one for one in observation.candidates if hand and one.hand == side), None)
        hand_box, held_box = (np.array(one.box if one else (0.0,) * 4) for one in (hand, held))
        look = held.score * held.feature if held else np.zeros_like(observation.scene)
        now = hand_box, held_box, look
        before, self._hands[side] = self._hands.get(side, now), now
        hand_move, held_move, turn = (np.abs(a - b) * (a.any() and b.any()) for a, b in zip(now, before, strict=True))
        hand_move, held_move = hand_move / steps, held_move / steps
        flags = [bool(hand), hand.holding if hand else 0, held.score if held else 0, np.linalg.norm(turn)]
        sizes = np.sqrt(np.concatenate([box[2:] - box[:2] for box in (hand_box, held_box)]).clip(0))
        return np.concatenate([flags, hand_box, held_box, sizes, np.sqrt(hand_move), np.sqrt(held_move), look])
