"""Observations as the features that an action model reads. A frame's features depend on nothing later than it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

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
FrameFeatures = dict[str, np.ndarray]  # a float16 vector for each modality


def qualified_name(modality: str, reader: Reader) -> str:
    """Return the modality with the id of the models that saw the video, so that no model reads another's features."""
    return f"{modality}@{reader.meta('features')}"


def model_modalities(qualified_names: Sequence[str], reader: Reader) -> list[str]:
    """Return the modalities that a trained model reads. Raise ModelError unless this memory has the same features."""
    modalities = []
    for name in qualified_names:
        modality = name.partition("@")[0]
        if "@" not in name or modality not in MODALITIES:
            raise ModelError(f"the model was trained on a data set's own features ({name!r}), and not on a memory")
        if name != qualified_name(modality, reader):
            raise ModelError(
                "the model was trained on features from another backbone or other heads, "
                "in another memory or before `rebuild --from-video`; train it again"
            )
        modalities.append(modality)
    return modalities


class _HandState(NamedTuple):
    """One hand in one frame. What is not seen is all zeros."""

    hand_box: np.ndarray  # (4,)
    object_box: np.ndarray  # (4,)
    appearance: np.ndarray  # the held object's feature, scaled by its score


class FeatureExtractor:
    """Takes one recording's observations in order, and gives features for frames at the even rate `rate_hz`."""

    def __init__(self, rate_hz: float) -> None:
        self._rate_hz = rate_hz
        self._next_slot = 0
        self._sides = SteadySides(SURE_HAND)
        self._last_features: FrameFeatures | None = None
        self._last_hands: dict[str, _HandState] = {}
        self._camera_motion = np.zeros(3)

    def update(self, observation: Observation) -> list[FrameFeatures]:
        """Return features for any frames that had no observation, and then for this one's frame, unless it has some."""
        slot = slot_of(observation.time_s, self._rate_hz)
        if slot < self._next_slot:
            return []
        # After a sample that was left out, the hands have had twice the time to move.
        elapsed_samples = 2 if slot > self._next_slot else 1
        features = self._features(observation, elapsed_samples)
        padding = self.padding_until(slot, features)
        self._last_features = features
        self._next_slot = slot + 1
        return [*padding, features]

    def padding_until(self, slot: int, example: FrameFeatures) -> list[FrameFeatures]:
        """Return features for the frames before `slot` that have none: the last ones again, and after a while zeros."""
        zeros = {modality: np.zeros_like(vector) for modality, vector in example.items()}
        missing = slot - self._next_slot
        repeated = [self._last_features or zeros] * min(missing, round(LONGEST_GAP_S * self._rate_hz))
        return repeated + [zeros] * (missing - len(repeated))

    def _features(self, observation: Observation, elapsed_samples: int) -> FrameFeatures:
        timed = TimedObservation(observation, observation.time_s, observation.time_s + 1 / self._rate_hz)
        observation = self._sides.corrected(timed).observation
        if motion := observation.motion:
            self._camera_motion = np.array([math.log1p(motion.speed), abs(motion.dx), abs(motion.dy)])
        features = {
            "scene": np.concatenate([observation.class_token, self._camera_motion]),
            "hands": np.concatenate([self._hand_features(observation, side, elapsed_samples) for side in SIDES]),
            "place": observation.scene,
        }
        return {modality: vector.astype(np.float16) for modality, vector in features.items()}

    def _hand_features(self, observation: Observation, side: str, elapsed_samples: int) -> np.ndarray:
        """Return one hand's vector: 4 scores, 2 boxes, their sizes, how they moved, and the object's appearance."""
        hand = next((hand for hand in observation.hands if hand.side == side and hand.score >= SURE_HAND), None)
        held = None
        if hand:
            held = next((candidate for candidate in observation.candidates if candidate.hand == side), None)
        current = _HandState(
            hand_box=np.array(hand.box) if hand else np.zeros(4),
            object_box=np.array(held.box) if held else np.zeros(4),
            appearance=held.score * held.feature if held else np.zeros_like(observation.scene),
        )
        previous = self._last_hands.get(side, current)
        self._last_hands[side] = current

        hand_movement = _change(current.hand_box, previous.hand_box) / elapsed_samples
        object_movement = _change(current.object_box, previous.object_box) / elapsed_samples
        appearance_change = np.linalg.norm(_change(current.appearance, previous.appearance))
        scores = [bool(hand), hand.holding if hand else 0, held.score if held else 0, appearance_change]
        boxes = (current.hand_box, current.object_box)
        sizes = np.concatenate([box[2:] - box[:2] for box in boxes]).clip(0)
        return np.concatenate(
            [scores, *boxes, np.sqrt(sizes), np.sqrt(hand_movement), np.sqrt(object_movement), current.appearance]
        )


def _change(current: np.ndarray, previous: np.ndarray) -> np.ndarray:
    """Return the absolute difference, or zeros where the thing is missing from either frame."""
    is_seen_in_both = current.any() and previous.any()
    return np.abs(current - previous) * is_seen_in_both
