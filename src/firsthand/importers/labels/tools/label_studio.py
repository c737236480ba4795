"""Label Studio's JSON export. Frames count from 1, and a range includes its end."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import msgspec

from firsthand.base.errors import InputError
from firsthand.base.names import PREDICTED_ACTION
from firsthand.base.tables.files import convert_json
from firsthand.importers.labels.annotation import (
    OTHER_OWN_TIERS,
    Annotation,
    VideoReference,
    located,
    own_tier,
)
from firsthand.importers.labels.columns import read_fps
from firsthand.importers.labels.times import Time
from firsthand.importers.labels.videos import VIDEO_NAME

UPLOAD_PREFIX = re.compile(r"^/data/upload/(?:\d+/)?(?:[0-9a-f]{8}-)?")


class _Range(msgspec.Struct):
    start: float
    end: float


class _Value(msgspec.Struct):
    ranges: list[_Range] = []
    timelinelabels: list[str] = []
    start: Any = None  # a region of the sound track has seconds; in a text, these are other things
    end: Any = None
    labels: list[str] = []


class _Result(msgspec.Struct):
    from_name: str = ""
    value: _Value = msgspec.field(default_factory=_Value)


class _TaskAnnotation(msgspec.Struct):
    result: list[_Result] = []
    was_cancelled: bool = False


class _Task(msgspec.Struct):
    data: dict[str, Any]
    annotations: list[_TaskAnnotation] = []
    predictions: list[_TaskAnnotation | int] = []  # an export may hold only their ids


def read_tasks(path: Path, document: Any) -> Iterator[Annotation]:
    for number, task in enumerate(convert_json(path, document, list[_Task], "Label Studio"), 1):
        where = f"{path}, task {number}"
        video = _video(task)
        codings = [coding for coding in task.annotations if not coding.was_cancelled]
        for position, coding in enumerate(codings, 1):
            for result in coding.result:
                for start, end, label in _spans(where, task, result.value):
                    yield Annotation(where, video, start, end, label, result.from_name, (f"annotation {position}",))

        predictions = [coding for coding in task.predictions if isinstance(coding, _TaskAnnotation)]
        for result in (result for coding in predictions for result in coding.result):
            if own_tier(result.from_name) not in OTHER_OWN_TIERS:
                for start, end, label in _spans(where, task, result.value):
                    yield Annotation(where, video, start, end, label, PREDICTED_ACTION)


def _video(task: _Task) -> VideoReference:
    texts = [value for value in (task.data.get("video"), *task.data.values()) if isinstance(value, str)]
    paths = [unquote(text.rpartition("?d=")[2].partition("?")[0]) for text in texts]
    names = [UPLOAD_PREFIX.sub("", path) for path in paths if VIDEO_NAME.search(path)]
    return VideoReference(tuple(names[:1] or paths[:1]))


def _spans(where: str, task: _Task, value: _Value) -> Iterator[tuple[Time, Time, str]]:
    if value.ranges:
        with located(where):
            fps = read_fps(str(task.data.get("fps") or task.data.get("frameRate") or task.data.get("framerate")))
        if fps is None:
            # The player counts by the labelling config's rate, which is 24 unless set, and is not exported.
            raise InputError(f'{where}: its frames have no rate; add the config\'s frameRate to its data, as "fps"')
        for frames in value.ranges:
            for label in value.timelinelabels:
                label = label.replace("\N{FULLWIDTH DOLLAR SIGN}", "$")  # as firsthand's export escapes it
                yield Time((frames.start - 1) / fps), Time(frames.end / fps), label
    elif isinstance(value.start, int | float) and isinstance(value.end, int | float):
        for label in value.labels:
            yield Time(float(value.start)), Time(float(value.end)), label
