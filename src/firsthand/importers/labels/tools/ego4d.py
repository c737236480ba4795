"""Ego4D's annotations of moments and of goal steps. A video is called after its `video_uid`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from firsthand.base.tables.files import convert_json
from firsthand.importers.labels.annotation import Annotation, VideoReference
from firsthand.importers.labels.times import Time


class _Moment(msgspec.Struct):
    video_start_time: float  # its `start_time` counts from the clip's start
    video_end_time: float
    label: str


class _ClipAnnotation(msgspec.Struct):
    labels: list[_Moment] = []


class _Clip(msgspec.Struct):
    annotations: list[_ClipAnnotation] = []


class _Step(msgspec.Struct):
    start_time: float
    end_time: float
    step_category: str = ""
    step_description: str = ""


class _Video(msgspec.Struct):
    video_uid: str
    clips: list[_Clip] = []
    segments: list[_Step] = []


def read_videos(path: Path, document: Any) -> Iterator[Annotation]:
    for video in convert_json(path, document["videos"], list[_Video], "Ego4D"):
        where = f"{path}, video {video.video_uid!r}"
        reference = VideoReference((video.video_uid,))
        for step in video.segments:
            label = step.step_category or step.step_description
            yield Annotation(where, reference, Time(step.start_time), Time(step.end_time), label)
        for clip in video.clips:
            for position, coding in enumerate(clip.annotations, 1):
                for moment in coding.labels:
                    start = Time(moment.video_start_time)
                    end = Time(moment.video_end_time)
                    yield Annotation(where, reference, start, end, moment.label, groups=(f"annotation {position}",))
