"""Videos, their features and their labels, as every reader gives them and every task takes them."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from firsthand.base.errors import InputError
from firsthand.base.spans import length_s

MOST_FRAMES = 50_000_000  # in one video: 19 days at 30 frames a second
MOST_FEATURES = 65_536
MOST_CLASSES = 20_000
UNLABELLED = -1
BACKGROUND = "background"


class FeatureRows(Protocol):
    """One row a frame. A NumPy array will do, and so will anything that reads its rows only when sliced."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: slice, /) -> np.ndarray: ...


@dataclass(frozen=True)
class Segment:
    """One action, over the half-open span from `start_s` to `end_s`."""

    start_s: float
    end_s: float
    label: str | None  # None where the label is withheld, as in a challenge's test set
    id: str | None = None


@dataclass(frozen=True, eq=False)
class Video:
    """A video's features and labels.

    Frame i lasts from i / fps to (i + 1) / fps. Time that no segment covers is unlabelled, and segments may overlap.
    """

    name: str
    fps: float
    features: Mapping[str, FeatureRows] = field(default_factory=dict)  # by modality, each [frames, width]
    segments: Sequence[Segment] = ()
    group: str | None = None  # the person or kitchen, which is held out as a whole; by default the video itself
    activity: str | None = None  # what the whole video shows; a training target, never an input
    frames: int = -1  # by default, as many as the features have, or else up to the end of the last segment

    def __post_init__(self) -> None:
        if not 0 < self.fps < math.inf:
            raise InputError(f"{self.name}: the frame rate must be above 0, not {self.fps}")
        for segment in self.segments:
            if not 0 <= segment.start_s < segment.end_s < math.inf:
                raise InputError(
                    f"{self.name}: {segment.label!r} cannot last from {segment.start_s} s to {segment.end_s} s"
                )
        object.__setattr__(self, "segments", tuple(sorted(self.segments, key=lambda segment: segment.start_s)))
        if self.frames < 0:
            lengths = [rows.shape[0] for rows in self.features.values() if rows.shape]
            ends = [self.span(segment)[1] for segment in self.segments]
            object.__setattr__(self, "frames", max(lengths or ends, default=0))
        if self.frames > MOST_FRAMES:
            raise InputError(f"{self.name}: {self.frames} frames are more than the limit of {MOST_FRAMES}")
        if self.segments:
            last = self.segments[-1]
            if self.span(last)[0] > self.frames:
                raise InputError(
                    f"{self.name}: lasts {self.duration_s:g} s, but {last.label!r} starts at {last.start_s:g} s"
                )
        for modality, rows in self.features.items():
            if len(rows.shape) != 2 or rows.shape[0] < self.frames or not 0 < rows.shape[1] <= MOST_FEATURES:
                expected = f"{self.frames} frames by 1 to {MOST_FEATURES} numbers"
                raise InputError(f"{self.name}: {modality!r} has the shape {rows.shape}, not {expected}")

    @property
    def duration_s(self) -> float:
        return self.frames / self.fps

    @property
    def labelled(self) -> list[Segment]:
        return [segment for segment in self.segments if segment.label is not None]

    def frames_before(self, time_s: float) -> int:
        """Return how many frames are over by then."""
        return min(max(math.floor(time_s * self.fps + 1e-6), 0), self.frames)

    def span(self, segment: Segment) -> tuple[int, int]:
        """Return the first frame and the end of a segment, which has at least one frame."""
        start = round(segment.start_s * self.fps)
        return start, max(round(segment.end_s * self.fps), start + 1)

    def frame_labels(self, classes: Sequence[str]) -> np.ndarray:
        """Return each frame's position in `classes`, or UNLABELLED. Where segments overlap, the later one counts."""
        number_of_class = number_names(classes)
        labels = np.full(self.frames, UNLABELLED)
        for segment in self.labelled:
            start, end = self.span(segment)
            labels[start:end] = number_of_class[str(segment.label)]
        return labels


@dataclass(frozen=True, eq=False)
class Dataset:
    """Videos to train on or to score, and their classes."""

    videos: Sequence[Video]
    classes: Sequence[str] = ()  # by default, the labels that occur, sorted
    verbs_and_nouns: Mapping[str, tuple[int, int]] = field(default_factory=dict)  # for every class, or for none
    subsets: Mapping[str, frozenset[str]] = field(default_factory=dict)  # segment ids that are also scored apart
    split: int | None = None  # the fold that this is a part of
    sources: tuple[Path, ...] = ()  # the files and folders that it was read from, which no output may replace

    def __post_init__(self) -> None:
        if not self.videos:
            raise InputError("the data set has no videos")
        name_counts = Counter(video.name for video in self.videos)
        repeated = [name for name, count in name_counts.items() if count > 1]
        if repeated:
            raise InputError(f"two videos have the name {repeated[0]!r}")
        video_with_label = {str(segment.label): video.name for video in self.videos for segment in video.labelled}
        object.__setattr__(self, "classes", tuple(self.classes or sorted(video_with_label)))
        if len(self.classes) > MOST_CLASSES:
            raise InputError(f"{len(self.classes)} classes are more than the limit of {MOST_CLASSES}")
        if unknown := sorted(video_with_label.keys() - set(self.classes)):
            raise InputError(f"{video_with_label[unknown[0]]}: the label {unknown[0]!r} is not one of the classes")
        missing = sorted(set(self.classes) - self.verbs_and_nouns.keys())
        if self.verbs_and_nouns and missing:
            raise InputError(f"the class {missing[0]!r} has no verb and noun")

    @property
    def widths(self) -> dict[str, int]:
        """The width of each modality, as the first video has them."""
        return {name: int(rows.shape[1]) for name, rows in self.videos[0].features.items()}

    @property
    def typical_s(self) -> float:
        """The median length of a labelled segment."""
        return float(np.median([length_s(segment) for video in self.videos for segment in video.labelled]))

    def hold_out(self, part: int = 0, parts: int = 5) -> tuple["Dataset", "Dataset"]:
        """Return what to train on, and one of `parts` shares of the groups to score it on.

        The videos of a single group are shared out in its place, and the segments of a single video, in time order.
        """
        videos = [video for video in self.videos if video.labelled]
        if sum(len(video.labelled) for video in videos) < 2:
            raise InputError("at least two labelled segments are needed: one to train on, and one to hold out")
        for video_keys in ([video.group or video.name for video in videos], [video.name for video in videos]):
            if len(set(video_keys)) > 1:
                kept, held_out = _split_videos(videos, video_keys, part, parts)
                break
        else:
            kept, held_out = _split_segments(videos[0], part, parts)
        return replace(self, videos=kept), replace(self, videos=held_out)


def _split_videos(videos: list[Video], keys: list[str], part: int, parts: int) -> tuple[list[Video], list[Video]]:
    """Return the videos to keep, and those of every `parts`-th key."""
    distinct_keys = sorted(set(keys))
    parts = min(parts, len(distinct_keys))
    held_out_keys = set(distinct_keys[part % parts :: parts])
    kept = [video for video, key in zip(videos, keys, strict=True) if key not in held_out_keys]
    held_out = [video for video, key in zip(videos, keys, strict=True) if key in held_out_keys]
    return kept, held_out


def _split_segments(video: Video, part: int, parts: int) -> tuple[list[Video], list[Video]]:
    """Return the video without some consecutive segments, and the video with only those."""
    segments = video.labelled
    parts = min(parts, len(segments))
    start = len(segments) * (part % parts) // parts
    end = len(segments) * (part % parts + 1) // parts
    kept = replace(video, segments=segments[:start] + segments[end:])
    held_out = replace(video, segments=segments[start:end])
    return [kept], [held_out]


def person_of(video_name: str) -> str:
    """Return a video's name up to the end of its first number: P03, S1 or rgb-01."""
    return re.split(r"(?<=\d)(?!\d)", video_name)[0]


def number_names(names: Sequence[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(names)}


def background_classes(classes: Sequence[str]) -> list[int]:
    """Return the classes whose runs are not counted as segments."""
    return [number for number, name in enumerate(classes) if name == BACKGROUND]


def span_ious(starts: np.ndarray, ends: np.ndarray, other_starts: np.ndarray, other_ends: np.ndarray) -> np.ndarray:
    """Return the intersection over union of spans of frames, with broadcasting. It is negative across a gap."""
    intersection = np.minimum(ends, other_ends) - np.maximum(starts, other_starts)
    return intersection / (np.maximum(ends, other_ends) - np.minimum(starts, other_starts))


def runs(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the start, the end and the label of each run of equal labels."""
    edges = np.flatnonzero(np.r_[True, labels[1:] != labels[:-1], True]) if len(labels) else np.zeros(1, int)
    return edges[:-1], edges[1:], labels[edges[:-1]]


def segments_of(labels: np.ndarray, classes: Sequence[str], fps: float, first_frame: int = 0) -> list[Segment]:
    """Return frame labels as segments. This is the inverse of `Video.frame_labels`."""
    return [
        Segment(int(first_frame + start) / fps, int(first_frame + end) / fps, classes[label])
        for start, end, label in zip(*runs(labels), strict=True)
        if label != UNLABELLED
    ]
