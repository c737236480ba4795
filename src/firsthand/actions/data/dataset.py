"""Videos, their features and their labels, as every reader gives them and every task takes them."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from firsthand.base.errors import InputError

MOST_FRAMES = 50_000_000  # in one video: 19 days at 30 frames a second
MOST_FEATURES = 65_536
MOST_CLASSES = 20_000
UNLABELLED = -1


class Features(Protocol):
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
    """Frame i lasts from i / fps to (i + 1) / fps. Time that no segment covers is unlabelled; segments may overlap."""

    name: str
    fps: float
    features: Mapping[str, Features] = field(default_factory=dict)  # by modality, each [frames, width]
    segments: Sequence[Segment] = ()
    group: str | None = None  # the person or kitchen, which is held out as a whole; by default the video itself
    activity: str | None = None  # what the whole video shows; a training target, never an input
    frames: int = -1  # by default, as many as the features have, or else up to the end of the last segment

    def __post_init__(self) -> None:
        if not 0 < self.fps < math.inf:
            raise InputError(f"{self.name}: the frame rate must be above 0, not {self.fps}")
        for one in self.segments:
            if not 0 <= one.start_s < one.end_s < math.inf:
                raise InputError(f"{self.name}: {one.label!r} cannot last from {one.start_s} s to {one.end_s} s")
        object.__setattr__(self, "segments", tuple(sorted(self.segments, key=lambda one: one.start_s)))
        if self.frames < 0:
            lengths = [rows.shape[0] for rows in self.features.values() if rows.shape]
            ends = [self.span(one)[1] for one in self.segments]
            object.__setattr__(self, "frames", max(lengths or ends, default=0))
        if self.frames > MOST_FRAMES:
            raise InputError(f"{self.name}: {self.frames} frames are more than the limit of {MOST_FRAMES}")
        if self.segments and self.span(last := self.segments[-1])[0] > self.frames:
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
        return [one for one in self.segments if one.label is not None]

    def frames_before(self, time_s: float) -> int:
        """How many frames are over by then."""
        return min(max(math.floor(time_s * self.fps + 1e-6), 0), self.frames)

    def span(self, segment: Segment) -> tuple[int, int]:
        """The segment in frames, of which it has at least one."""
        start = round(segment.start_s * self.fps)
        return start, max(round(segment.end_s * self.fps), start + 1)

    def frame_labels(self, classes: Sequence[str]) -> np.ndarray:
        """Each frame's place in `classes`, or UNLABELLED. Where segments overlap, the later one counts."""
        numbers = {name: number for number, name in enumerate(classes)}
        labels = np.full(self.frames, UNLABELLED)
        for one in self.labelled:
            labels[slice(*self.span(one))] = numbers[str(one.label)]
        return labels


@dataclass(frozen=True, eq=False)
class Dataset:
    videos: Sequence[Video]
    classes: Sequence[str] = ()  # by default, the labels that occur, sorted
    verbs_and_nouns: Mapping[str, tuple[int, int]] = field(default_factory=dict)  # for every class, or for none
    subsets: Mapping[str, frozenset[str]] = field(default_factory=dict)  # segment ids that are also scored apart
    split: int | None = None  # the fold that this is a part of
    sources: tuple[Path, ...] = ()  # the files and folders that it was read from, which no output may replace

    def __post_init__(self) -> None:
        if not self.videos:
            raise InputError("the data set has no videos")
        if repeated := [name for name, count in Counter(video.name for video in self.videos).items() if count > 1]:
            raise InputError(f"two videos have the name {repeated[0]!r}")
        used = {str(one.label): video.name for video in self.videos for one in video.labelled}
        object.__setattr__(self, "classes", tuple(self.classes or sorted(used)))
        if len(self.classes) > MOST_CLASSES:
            raise InputError(f"{len(self.classes)} classes are more than the limit of {MOST_CLASSES}")
        if unknown := sorted(used.keys() - set(self.classes)):
            raise InputError(f"{used[unknown[0]]}: the label {unknown[0]!r} is not one of the classes")
        if self.verbs_and_nouns and (missing := sorted(set(self.classes) - self.verbs_and_nouns.keys())):
            raise InputError(f"the class {missing[0]!r} has no verb and noun")

    @property
    def widths(self) -> dict[str, int]:
        """The width of each modality, as the first video has them."""
        return {name: int(rows.shape[1]) for name, rows in self.videos[0].features.items()}

    @property
    def typical_s(self) -> float:
        """The median length of a labelled segment."""
        return float(np.median([one.end_s - one.start_s for video in self.videos for one in video.labelled]))

    def hold_out(self, part: int = 0, parts: int = 5) -> tuple["Dataset", "Dataset"]:
        """What to train on, and one of `parts` shares of the groups to score it on.

        The videos of a single group are shared out in its place, and the segments of a single video, in time order.
        """
        videos = [video for video in self.videos if video.labelled]
        if sum(len(video.labelled) for video in videos) < 2:
            raise InputError("at least two labelled segments are needed: one to train on, and one to hold out")
        for keys in ([video.group or video.name for video in videos], [video.name for video in videos]):
            if len(groups := sorted(set(keys))) > 1:
                count = min(parts, len(groups))
                held = set(groups[part % count :: count])
                pairs = list(zip(videos, keys, strict=True))
                return self._of(v for v, key in pairs if key not in held), self._of(
                    v for v, key in pairs if key in held
                )
        segments = videos[0].labelled
        count = min(parts, len(segments))
        first, last = (len(segments) * (part % count + step) // count for step in (0, 1))
        kept, held_segments = segments[:first] + segments[last:], segments[first:last]
        return self._of([replace(videos[0], segments=kept)]), self._of([replace(videos[0], segments=held_segments)])

    def _of(self, videos: Iterable[Video]) -> "Dataset":
        return replace(self, videos=list(videos))


def runs(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The start, end and label of each stretch of equal labels."""
    edges = np.flatnonzero(np.r_[True, labels[1:] != labels[:-1], True]) if len(labels) else np.zeros(1, int)
    return edges[:-1], edges[1:], labels[edges[:-1]]


def segments_of(labels: np.ndarray, classes: Sequence[str], fps: float, first_frame: int = 0) -> list[Segment]:
    """The inverse of `Video.frame_labels`."""
    return [
        Segment(int(first_frame + start) / fps, int(first_frame + end) / fps, classes[label])
        for start, end, label in zip(*runs(labels), strict=True)
        if label != UNLABELLED
    ]
