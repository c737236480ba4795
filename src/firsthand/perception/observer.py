"""From frames to observations, one chunk at a time."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass, field, replace

import torch
from torch import Tensor
from torch.nn import functional as F

from firsthand.base.geometry import area, clipped
from firsthand.base.observation import CHUNK_S, Candidate, Hand, Motion, Observation, Thumbnail, unit
from firsthand.importers.detections.given import GivenDetections
from firsthand.perception.adaptive_sampling import AdaptiveSampler, sample_adaptively
from firsthand.perception.batching import batch_queue, read_ahead
from firsthand.perception.detector import Detector
from firsthand.perception.features import Projections, describe_object, describe_place, foreground
from firsthand.perception.given_hands import with_given_hands
from firsthand.perception.motion import camera_motion
from firsthand.perception.network import PerceivedFrame, patch_cover
from firsthand.perception.thumbnails import ThumbnailPicker
from firsthand.perception.tracker import Tracker
from firsthand.video.frame import TIME_TOLERANCE_S, Frame

WEAKEST_TRACKED = 0.5
BACKGROUND_BELOW = 0.2  # the foreground's cover of a patch that counts towards the camera's motion


@dataclass
class Chunk:
    """What was observed between two multiples of CHUNK_S. It does not depend on any frame outside them."""

    observations: list[Observation] = field(default_factory=list)
    thumbnails: list[Thumbnail] = field(default_factory=list)
    end_s: float | None = None  # None for the last one, which ends with the video


def observe(
    frames: Iterable[Frame], detector: Detector, given: GivenDetections | None = None, is_paced: bool = False
) -> Generator[Chunk]:
    """Yield the observations and thumbnails of sampled frames, in chunks.

    `given` detections replace the detector's. Without them, `is_paced` leaves out samples while the hands are steady.
    """
    chunk = Chunk()
    observer = FrameObserver(detector.projections)
    with batch_queue(detector.network) as queue:
        if is_paced and not given:
            queued = sample_adaptively(frames, queue, AdaptiveSampler(detector.projections))
        else:
            queued = ((frame, queue.add(frame.picture)) for frame in frames)
        for frame, wait_for_result in read_ahead(queued, queue.depth):
            perceived = wait_for_result()
            if observer.starts_chunk(frame) and chunk.observations:
                yield replace(chunk, end_s=observer.end_s)
                chunk = Chunk()
            if given:
                perceived = with_given_hands(perceived, given.at(frame.time_s))
            observation, thumbnails = observer.observe(frame, perceived)
            chunk.observations.append(observation)
            chunk.thumbnails += thumbnails
    yield chunk


class FrameObserver:
    """Makes an observation and thumbnails of each frame, in order. It forgets them all at the end of each chunk."""

    def __init__(self, projections: Projections) -> None:
        self._projections = projections
        self.end_s = 0.0  # of the present chunk
        self._forget()

    def starts_chunk(self, frame: Frame) -> bool:
        """Return whether a frame lies beyond the present chunk."""
        return frame.time_s + TIME_TOLERANCE_S >= self.end_s

    def observe(self, frame: Frame, perceived: PerceivedFrame) -> tuple[Observation, list[Thumbnail]]:
        """Return the observation of a frame, given the network's output for it, and any thumbnails worth keeping."""
        if self.starts_chunk(frame):
            self.end_s = ((frame.time_s + TIME_TOLERANCE_S) // CHUNK_S + 1) * CHUNK_S
            self._forget()
        observation = self._observation(frame, perceived)
        return observation, self._picker.thumbnails(observation, frame.picture)

    def _forget(self) -> None:
        self._tracker = Tracker()
        self._picker = ThumbnailPicker()
        self._previous: tuple[float, Tensor] | None = None  # the last frame's time and unit tokens

    @torch.inference_mode()
    def _observation(self, frame: Frame, perceived: PerceivedFrame) -> Observation:
        tokens = F.normalize(perceived.tokens, dim=-1)
        covered = foreground(perceived)
        motion = self._motion(frame, tokens, covered < BACKGROUND_BELOW)
        return Observation(
            time_s=frame.time_s,
            hands=tuple(Hand(hand.side, hand.score, hand.box, hand.holding) for hand in perceived.hands),
            candidates=tuple(self._candidates(perceived, tokens, motion)),
            scene=self._projections.places(describe_place(perceived, covered)),
            class_token=unit(perceived.class_token.numpy()),
            motion=motion,
        )

    def _motion(self, frame: Frame, tokens: Tensor, background: Tensor) -> Motion | None:
        """Return the camera's motion since the previous frame, and make this frame the previous one."""
        previous = self._previous
        self._previous = (frame.time_s, tokens)
        if previous is None:
            return None
        previous_s, previous_tokens = previous
        aspect = frame.picture.width / frame.picture.height
        return camera_motion(previous_tokens, tokens, background, frame.time_s - previous_s, aspect)

    def _candidates(self, perceived: PerceivedFrame, tokens: Tensor, motion: Motion | None) -> list[Candidate]:
        """Return what the hands hold, and then the lately held things that the tracker finds, with their features."""
        candidates = []
        to_track = []
        for hand in perceived.hands:
            for held in hand.objects:
                cover = patch_cover(held.mask)
                feature = self._projections.objects(describe_object(perceived, cover))
                candidates.append(Candidate(hand.side, held.score, held.box, feature))
                if min(hand.score, held.score) >= WEAKEST_TRACKED:
                    to_track.append((held.box, cover))
        dx, dy = (motion.dx, motion.dy) if motion else (0, 0)
        for tracked in self._tracker.update(tokens, to_track, dx, dy):
            box = clipped(tracked.box)
            if area(box):
                feature = self._projections.objects(describe_object(perceived, tracked.cover))
                candidates.append(Candidate(None, tracked.score, box, feature))
        return candidates
