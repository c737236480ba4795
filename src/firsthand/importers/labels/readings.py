"""Turning a file's times into seconds, by the only reading of them that fits the videos."""

import logging
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from statistics import median

from firsthand.base.errors import InputError, SettingError
from firsthand.base.spans import Interval
from firsthand.importers.labels.annotation import Annotation, located
from firsthand.importers.labels.times import Notation, Time
from firsthand.importers.labels.videos import Extent, Videos

SLIP_S = 0.5  # a smaller overlap, or overrun of the video, is a slip of the hand
SHORTEST_TYPICAL_S = 0.3  # a reading that makes most spans shorter than this is not believed
FAR_PAST_THE_END = 3  # times the video's length. Less may just be the labels of a longer cut of it.
HOUR_S = 3600
Reading = Callable[[Time, Annotation, Extent], float]

logger = logging.getLogger(__name__)


def spans_in_seconds(path: Path, annotations: Sequence[tuple[Annotation, Extent]], videos: Videos) -> list[Interval]:
    """Return each annotation's start and end, in seconds from the start of its extent.

    Times are read as they are written. Only if that puts most of them far past the end are other readings tried.
    """
    clock = _VideoClock(videos)
    written = _read(annotations, clock.as_written)
    overruns = [
        end_s / max(extent.length_s, SLIP_S) for (_, end_s), (_, extent) in zip(written, annotations, strict=True)
    ]
    if not overruns or median(overruns) <= 1 or max(overruns) < FAR_PAST_THE_END:
        return written

    fitting: dict[str, list[Interval]] = {}
    undecided: dict[str, InputError] = {}
    times = [time for annotation, _ in annotations for time in (annotation.start, annotation.end)]
    for name, reading in clock.other_readings(times).items():
        try:
            spans = _read(annotations, reading)
        except InputError as error:
            undecided[name] = error
            continue
        if _fits(spans, [extent for _, extent in annotations]):
            fitting[name] = spans
    if not fitting:
        return written
    if len(fitting) + len(undecided) > 1:
        readings = " or ".join([*fitting, *undecided])
        advice = "name the columns start_ms and end_ms, or start_frame and end_frame"
        raise InputError(f"{path}: its times are not seconds, and could be {readings}; {advice}")
    name, spans = fitting.popitem()
    logger.warning("%s: its times fit the video only as %s, and are read so", path, name)
    return spans


class _VideoClock:
    """The readings of a time, which need a video's frame rate or the time at which it began."""

    def __init__(self, videos: Videos) -> None:
        self._videos = videos

    def other_readings(self, times: Sequence[Time]) -> dict[str, Reading]:
        notations = {time.notation for time in times}
        if notations == {Notation.NUMBER}:
            readings: dict[str, Reading] = {"milliseconds": lambda time, *_: time.seconds / 1000}
            if all(time.seconds.is_integer() for time in times):
                readings["frames"] = self._as_frames
            return readings
        if notations == {Notation.CLOCK}:
            return {"times of day": self._as_time_of_day}
        if notations <= {Notation.TIMECODE, Notation.DROP_FRAME}:
            return {"timecodes from 01:00:00:00": self._from_one_hour}
        return {}

    def as_written(self, time: Time, annotation: Annotation, extent: Extent) -> float:
        if time.date:
            return self._since_start(time.date, extent)
        if time.notation is Notation.TIMECODE and (time.seconds or time.frames):
            # At 29.97 frames a second, a timecode still counts 30 to each of its seconds.
            fps = self._fps(annotation, extent)
            if time.frames >= 2 * round(fps):
                raise SettingError(f"its timecode counts {time.frames:g} frames, but a second has {fps:g}")
            return (time.seconds * round(fps) + time.frames) / fps
        return time.seconds + time.frames / self._fps(annotation, extent) if time.frames else time.seconds

    def _as_frames(self, time: Time, annotation: Annotation, extent: Extent) -> float:
        if time.seconds > 240 * extent.length_s:  # no head camera is as fast, so the video need not be at hand
            return float("inf")
        return time.seconds / self._fps(annotation, extent)

    def _as_time_of_day(self, time: Time, _: Annotation, extent: Extent) -> float:
        started_at = self._videos.file(extent).started_at
        if started_at is None:
            return float("inf")
        midnight = started_at.replace(hour=0, minute=0, second=0, microsecond=0)
        return (time.seconds - (started_at - midnight).total_seconds()) % (24 * HOUR_S)

    def _from_one_hour(self, time: Time, annotation: Annotation, extent: Extent) -> float:
        """Video editors start their timelines there."""
        return self.as_written(time._replace(seconds=time.seconds - HOUR_S), annotation, extent)

    def _since_start(self, date: datetime, extent: Extent) -> float:
        file = self._videos.file(extent)
        if file.started_at is None:
            raise SettingError(f"its times are dates, but it is not known when {file.path} began; see tag --started")
        if date.tzinfo and file.started_at.tzinfo:
            return (date - file.started_at).total_seconds()
        return (date.replace(tzinfo=None) - file.started_at.replace(tzinfo=None)).total_seconds()

    def _fps(self, annotation: Annotation, extent: Extent) -> float:
        file = self._videos.file(extent)
        fps = annotation.fps or self._videos.frame_rate(file)
        if not fps:
            raise SettingError(f"it counts in frames, but {file.path} cannot be read for its rate; add a column fps")
        return fps


def _read(annotations: Sequence[tuple[Annotation, Extent]], reading: Reading) -> list[Interval]:
    spans = []
    for annotation, extent in annotations:
        with located(annotation.where):
            start_s = reading(annotation.start, annotation, extent)
            end_s = reading(annotation.end, annotation, extent)
        spans.append(Interval(start_s, end_s))
    return spans


def _fits(spans: Sequence[Interval], extents: Sequence[Extent]) -> bool:
    pairs = zip(spans, extents, strict=True)
    if not all(0 <= start_s <= end_s < extent.length_s + SLIP_S for (start_s, end_s), extent in pairs):
        return False
    return median(end_s - start_s for start_s, end_s in spans) >= SHORTEST_TYPICAL_S
