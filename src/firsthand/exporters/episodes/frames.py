"""An episode at an even frame rate: where the hands and the object are in each frame."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from firsthand.base.geometry import SIDES, Side, clipped
from firsthand.base.records import TimedBox
from firsthand.base.spans import Timed, length_s
from firsthand.exporters.episodes.cutting import Episode
from firsthand.exporters.tracks import LONGEST_GAP_S, BoxTrack, box_tracks
from firsthand.fold.sides import SteadySides
from firsthand.fold.timed_observation import TimedObservation
from firsthand.store.reader import Reader
from firsthand.video.frame import TIME_TOLERANCE_S


@dataclass(frozen=True)
class EpisodeFrames:
    """What is known of each frame. Boxes are in 0..1 of the recording's picture, and NaN where nothing was seen."""

    times_s: np.ndarray  # [frames], in the recording
    boxes: np.ndarray  # [frames, 3, 4]: the left hand, the right hand and the object
    holding: np.ndarray  # [frames, 2]: whether the left hand holds the object, and whether the right does
    grasp_frame: int  # the first frame in which it is held
    release_frame: int  # and the last


def episode_frames(reader: Reader, episode: Episode, fps: int, sample_step_s: float) -> EpisodeFrames:
    count = max(math.ceil((length_s(episode.shown) - TIME_TOLERANCE_S) * fps), 1)
    times_s = episode.shown.start_s + np.arange(count) / fps

    samples = _hand_samples(reader, episode, sample_step_s)
    hand_tracks = [_hand_tracks(samples, side, reader.settings().hand_score) for side in SIDES]
    interactions = [found for hold in episode.holds for found in reader.interactions(id=hold.id)]
    object_tracks = [track for interaction in interactions for track in box_tracks(interaction, sample_step_s)]
    boxes = [_boxes_at(times_s, tracks) for tracks in (*hand_tracks, object_tracks)]

    holding = np.zeros((count, len(SIDES)), bool)
    for interaction in interactions:
        holding[_frames_during(times_s, interaction), SIDES.index(interaction.hand)] = True

    held = _frames_during(times_s, episode.held)
    grasp_frame = min(held.start, count - 1)  # a hold may be shorter than a frame
    release_frame = max(held.stop - 1, grasp_frame)
    return EpisodeFrames(times_s, np.stack(boxes, axis=1), holding, grasp_frame, release_frame)


def _hand_samples(reader: Reader, episode: Episode, sample_step_s: float) -> list[TimedObservation]:
    """Return the samples in and around an episode, with the hands' sides decided over time as for the interactions."""
    settings = reader.settings()
    around_s = max(LONGEST_GAP_S, sample_step_s)
    end_s = episode.shown.end_s + around_s
    observations = list(reader.observations(episode.recording.id, episode.shown.start_s - around_s, end_s))
    ends_s = [*(observation.time_s for observation in observations[1:]), end_s]
    samples = [TimedObservation(seen, seen.time_s, next_s) for seen, next_s in zip(observations, ends_s, strict=False)]
    return list(map(SteadySides(settings.hand_score).corrected, samples)) if settings.steady_sides else samples


def _hand_tracks(samples: Iterable[TimedObservation], side: Side, least_score: float) -> list[BoxTrack]:
    """Return a track for each run of samples that show the hand."""

    def box_in(sample: TimedObservation) -> list[TimedBox]:
        hands = [hand for hand in sample.observation.hands if hand.side == side and hand.score >= least_score]
        return [(sample.start_s, *clipped(hand.box)) for hand in hands[:1]]

    runs = [list(run) for is_seen, run in groupby(samples, lambda sample: bool(box_in(sample))) if is_seen]
    return [BoxTrack([box for sample in run for box in box_in(sample)], run[-1].end_s) for run in runs]


def _boxes_at(times_s: np.ndarray, tracks: Iterable[BoxTrack]) -> np.ndarray:
    """Return boxes [frames, 4], NaN outside the tracks. Where tracks overlap, the first of them counts."""
    boxes = np.full((len(times_s), 4), np.nan)
    for track in reversed(list(tracks)):
        for frame in _frames_during(times_s, track):
            boxes[frame] = track.box_at(times_s[frame])
    return boxes


def _frames_during(times_s: np.ndarray, span: Timed) -> range:
    first, stop = np.searchsorted(times_s + TIME_TOLERANCE_S, [span.start_s, span.end_s])
    return range(first, stop)
