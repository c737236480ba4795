"""Recordings as the videos that Temporal Aggregates takes."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from firsthand.actions import Segment, Video
from firsthand.base.errors import InputError
from firsthand.base.records import Action, Recording
from firsthand.steps.features import Describer, Row, named
from firsthand.store.reader import observations_of, reading


def video_of(
    path: Path,
    recording: Recording,
    modalities: Sequence[str],
    rate_hz: float,
    actions: Sequence[Action] = (),
    until_s: float = math.inf,
) -> Video:
    """Nothing from `until_s` on is read."""
    until_s, describer = min(until_s, recording.duration_s), Describer(rate_hz)
    with reading(path) as reader:
        names = {named(modality, reader): modality for modality in modalities}
        first = next(reader.observations(recording.id), None)
    if first is None:
        raise InputError(f"recording {recording.id} has no frames yet")
    frames = max(math.ceil(until_s * rate_hz - 1e-6), 1)
    example = Describer(rate_hz).rows(first)[-1]
    features = {name: np.zeros((frames, len(example[modality])), np.float16) for name, modality in names.items()}

    def rows() -> Iterator[Row]:
        for observation in observations_of(path, recording.id, until_s):
            yield from describer.rows(observation)
        yield from describer.held_until(frames, example)

    for number, row in zip(range(frames if names else 0), rows(), strict=False):
        for name, modality in names.items():
            features[name][number] = row[modality]
    segments = [Segment(one.start_s, one.end_s, one.label) for one in actions if one.start_s < until_s]
    return Video(
        f"{recording.name} ({recording.parts[0].fingerprint[-8:]})", rate_hz, features, segments, frames=frames
    )


def video_from(rows: Sequence[Row], names: Mapping[str, str], rate_hz: float) -> Video:
    return Video("live", rate_hz, {name: np.stack([row[own] for row in rows]) for name, own in names.items()})
