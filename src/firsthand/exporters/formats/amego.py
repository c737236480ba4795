"""A memory as the two JSON files for each video that AMEGO's released code writes."""

import json
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from firsthand.base.observation import feature_from
from firsthand.base.outputs import Write
from firsthand.exporters.frame_numbers import FrameNumbers
from firsthand.exporters.job import ExportJob
from firsthand.exporters.text import file_stems
from firsthand.store.kinds import OBJECTS, PLACES, Kind
from firsthand.store.reader import reading
from firsthand.store.spans import spans_of_recording


def amego_files(job: ExportJob) -> dict[str, Write]:
    """Return each recording's file of HOI tracklets and its file of location segments, by relative path."""
    stems = file_stems(job.timeline.recordings)
    jobs = {recording_job.recording.id: recording_job for recording_job in job.by_recording()}

    @lru_cache(1)  # numbering the frames reads the whole video, so a recording's two files share the numbers
    def frame_numbers(recording: int) -> FrameNumbers:
        return FrameNumbers(jobs[recording])

    def write(make_records: Callable[[ExportJob, FrameNumbers], object], recording: int, draft: Path) -> None:
        records = make_records(jobs[recording], frame_numbers(recording))
        draft.write_bytes((json.dumps(records) + "\n").encode())

    files: dict[str, Write] = {}
    for recording in jobs:
        files[f"HOI_AMEGO/{stems[recording]}.json"] = partial(write, _tracklets, recording)
        files[f"LS_AMEGO/{stems[recording]}.json"] = partial(write, _location_segments, recording)
    return files


def _tracklets(job: ExportJob, frames: FrameNumbers) -> list[dict[str, Any]]:
    features = _SpanFeatures(job, OBJECTS)
    tracklets = []
    for interaction in job.timeline.interactions:
        boxes = dict(frames.boxes(interaction))
        frames_during = frames.during(interaction.start_s, interaction.end_s)
        numbers = list(boxes or frames_during)
        tracklets.append(
            {
                "track_id": interaction.id,
                "obj_bbox": [[round(pixels, 1) for pixels in box] for box in boxes.values()],
                "num_frame": numbers,
                "features": [features.of(interaction.id)],
                "cluster": interaction.object,
                "last_frame": frames_during[-1],
                "side": [interaction.hand] * len(numbers),
            }
        )
    return tracklets


def _location_segments(job: ExportJob, frames: FrameNumbers) -> list[dict[str, Any]]:
    features = _SpanFeatures(job, PLACES)
    return [
        {
            "cluster": visit.place,
            "features": [[features.of(visit.id)]],
            "num_frame": list(frames.during(visit.start_s, visit.end_s)),
        }
        for visit in job.timeline.visits
    ]


class _SpanFeatures:
    """The feature of each span of a recording. One that a user drew has none, and gets zeros: AMEGO stacks them all."""

    def __init__(self, job: ExportJob, kind: Kind) -> None:
        with reading(job.memory_path) as reader:
            self._stored = {span.id: span.feature for span in spans_of_recording(reader, kind, job.recording.id)}
        self._zeros = bytes(max(map(len, self._stored.values()), default=0))

    def of(self, span: int) -> list[float]:
        feature = feature_from(self._stored.get(span) or self._zeros)
        return [round(value, 4) for value in feature.tolist()]
