"""Recordings as the videos that an action model takes."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from firsthand.actions import Segment, Video
from firsthand.base.errors import InputError
from firsthand.base.records import Action, Recording
from firsthand.steps.features import FeatureExtractor, FrameFeatures, qualified_name
from firsthand.store.reader import observations_of, reading


def video_of(
    path: Path,
    recording: Recording,
    modalities: Sequence[str],
    rate_hz: float,
    actions: Sequence[Action] = (),
    until_s: float = math.inf,
) -> Video:
    """Return a recording of the memory at `path` as a video, with `actions` as its segments.

    Each modality is a float16 array of shape (frames, width), at `rate_hz`. Nothing from `until_s` on is read.
    """
    until_s = min(until_s, recording.duration_s)
    with reading(path) as reader:
        modality_by_name = {qualified_name(modality, reader): modality for modality in modalities}
        first_observation = next(reader.observations(recording.id), None)
    if first_observation is None:
        raise InputError(f"recording {recording.id} has no frames yet")

    frame_count = max(math.ceil(until_s * rate_hz - 1e-6), 1)
    example = FeatureExtractor(rate_hz).update(first_observation)[-1]
    features = {
        name: np.zeros((frame_count, len(example[modality])), np.float16) for name, modality in modality_by_name.items()
    }

    def frames() -> Iterator[FrameFeatures]:
        extractor = FeatureExtractor(rate_hz)
        for observation in observations_of(path, recording.id, until_s):
            yield from extractor.update(observation)
        yield from extractor.padding_until(frame_count, example)

    if modalities:
        for number, frame in zip(range(frame_count), frames(), strict=False):
            for name, modality in modality_by_name.items():
                features[name][number] = frame[modality]

    segments = [Segment(action.start_s, action.end_s, action.label) for action in actions if action.start_s < until_s]
    video_name = f"{recording.name} ({recording.parts[0].fingerprint[-8:]})"
    return Video(video_name, rate_hz, features, segments, frames=frame_count)


def video_from_frames(frames: Sequence[FrameFeatures], modality_by_name: Mapping[str, str], rate_hz: float) -> Video:
    """Return the latest frames of live video as a video without segments."""
    features = {name: np.stack([frame[modality] for frame in frames]) for name, modality in modality_by_name.items()}
    return Video("live", rate_hz, features)
