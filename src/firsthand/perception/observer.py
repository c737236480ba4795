"""From frames to observations, one stretch at a time."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from firsthand.base.geometry import Box, area, clipped, iou
from firsthand.base.observation import CHUNK_S, Candidate, Hand, Observation, Thumbnail, unit
from firsthand.importers.detections.given import GivenDetections, GivenHand
from firsthand.perception.adaptive_sampling import AdaptiveSampler, paced
from firsthand.perception.batching import ahead, queue_of
from firsthand.perception.decode import DetectedHand, HeldObject, box_cells
from firsthand.perception.detector import Detector
from firsthand.perception.features import Projections, describe_object, describe_place, foreground
from firsthand.perception.heads import MASK_CELLS
from firsthand.perception.motion import camera_motion
from firsthand.perception.network import PerceivedFrame, patch_cover
from firsthand.perception.thumbnails import ThumbnailPicker
from firsthand.perception.tracker import Tracker
from firsthand.video.frame import TIME_TOLERANCE_S, Frame

WEAKEST_TRACKED = 0.5
AGREEING_IOU = 0.5


@dataclass
class Chunk:
    observations: list[Observation] = field(default_factory=list)
    thumbnails: list[Thumbnail] = field(default_factory=list)
    end_s: float | None = None  # None for the last one, which ends with the video


def observe(
    frames: Iterable[Frame], detector: Detector, given: GivenDetections | None = None, is_paced: bool = False
) -> Generator[Chunk]:
    stretch, watcher = Chunk(), FrameObserver(detector.projections)
    with queue_of(detector.network) as queue:
        if is_paced and not given:
            seen = paced(frames, queue, AdaptiveSampler(detector.projections))
        else:
            seen = ((frame, queue.add(frame.picture)) for frame in frames)
        for frame, coming in ahead(seen, queue.depth):
            view = coming()
            if watcher.is_due(frame) and stretch.observations:
                yield replace(stretch, end_s=watcher.end_s)
                stretch = Chunk()
            observation, thumbnails = watcher.see(
                frame, _with_given_hands(view, given.at(frame.time_s)) if given else view
            )
            stretch.observations.append(observation)
            stretch.thumbnails += thumbnails
    yield stretch


class FrameObserver:
    """Give it the frames in order. It forgets them all at the end of each stretch."""

    def __init__(self, projections: Projections) -> None:
        self._projections, self.end_s = projections, 0.0

    def is_due(self, frame: Frame) -> bool:
        return frame.time_s + TIME_TOLERANCE_S >= self.end_s

    def see(self, frame: Frame, view: PerceivedFrame) -> tuple[Observation, list[Thumbnail]]:
        if self.is_due(frame):
            self.end_s = ((frame.time_s + TIME_TOLERANCE_S) // CHUNK_S + 1) * CHUNK_S
            self._observer, self._photographer = _Observer(self._projections), ThumbnailPicker()
        observation = self._observer.observe(frame, view)
        return observation, self._photographer.thumbnails(observation, frame.picture)


def _with_given_hands(view: PerceivedFrame, hands: list[GivenHand]) -> PerceivedFrame:
    """Boxes become masks with the help of our own: the object's where it agrees, and never the hands'."""
    shape = view.tokens.shape[0] * MASK_CELLS, view.tokens.shape[1] * MASK_CELLS
    not_skin = 1 - np.max([np.zeros(shape, np.float32), *(hand.mask for hand in view.hands)], axis=0)
    ours = [held for hand in view.hands for held in hand.objects]

    def held(score: float, box: Box) -> HeldObject:
        agreeing = next((one.mask for one in ours if iou(one.box, box) >= AGREEING_IOU), not_skin)
        return HeldObject(score, box, (agreeing + 0.01) * box_cells(box, *shape).numpy())

    def detected(hand: GivenHand) -> DetectedHand:
        objects, mask = tuple(held(*one) for one in hand.objects), box_cells(hand.box, *shape).float().numpy()
        return DetectedHand(hand.side, hand.score, hand.box, float(hand.holding), objects, mask)

    return replace(view, hands=[detected(hand) for hand in hands])


class _Observer:
    def __init__(self, projections: Projections) -> None:
        self._projections = projections
        self._tracker = Tracker()
        self._previous: tuple[float, Tensor] | None = None

    @torch.inference_mode()
    def observe(self, frame: Frame, view: PerceivedFrame) -> Observation:
        tokens, covered, motion = F.normalize(view.tokens, dim=-1), foreground(view), None
        if self._previous:
            then_s, before = self._previous
            aspect = frame.picture.width / frame.picture.height
            motion = camera_motion(before, tokens, covered < 0.2, frame.time_s - then_s, aspect)
        self._previous = frame.time_s, tokens

        candidates, detected = [], []
        for hand in view.hands:
            for held in hand.objects:
                cover = patch_cover(held.mask)
                feature = self._projections.objects(describe_object(view, cover))
                candidates.append(Candidate(hand.side, held.score, held.box, feature))
                if min(hand.score, held.score) >= WEAKEST_TRACKED:
                    detected.append((held.box, cover))
        for sighting in self._tracker.update(tokens, detected, *((motion.dx, motion.dy) if motion else (0, 0))):
            if area(box := clipped(sighting.box)):
                feature = self._projections.objects(describe_object(view, sighting.cover))
                candidates.append(Candidate(None, sighting.score, box, feature))
        return Observation(
            frame.time_s,
            tuple(Hand(hand.side, hand.score, hand.box, hand.holding) for hand in view.hands),
            tuple(candidates),
            self._projections.places(describe_place(view, covered)),
            unit(view.class_token.numpy()),
            motion,
        )
