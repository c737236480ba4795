"""Other people's detections: firsthand's JSON, or the hand-object files of EPIC-KITCHENS."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from firsthand.base.errors import InputError, SettingError
from firsthand.base.geometry import Box, area, clipped, side_named
from firsthand.importers.detections.given import GivenDetections, GivenHand
from firsthand.importers.json_shapes import to_shape

SUFFIXES = (".json", ".pkl")
LATE_S = 1.0  # by which an entry may lie past the video's end


@dataclass
class _ObjectEntry:
    box: list[int | float]
    score: float | None = None


@dataclass
class _HandEntry:
    side: str
    box: list[int | float]
    score: float | None = None
    objects: list[_ObjectEntry] | None = None
    object_box: list[int | float] | None = None  # short for one object without a score


@dataclass
class _TimeEntry:
    time_s: float
    hands: list[_HandEntry] | None


def read_detections(path: Path, video: Path, duration_s: float) -> GivenDetections:
    """Read the detections of a recording that begins with `video` and lasts `duration_s`.

    `path` is their file, or a folder with a file named after the video.
    """
    if path.is_dir():
        found = detections_file(path, video)
        if found is None:
            raise InputError(f"{path}: it holds neither {video.stem}.json nor {video.stem}.pkl")
        path = found
    try:
        if path.suffix.lower() == ".pkl":
            from firsthand.importers.detections.epic import read_epic_detections

            return read_epic_detections(path, duration_s)
        return _from_json(json.loads(path.read_bytes()), duration_s)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except KeyError as error:
        raise InputError(f"{path}: not detections, {error} is missing") from error
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f"{path}: not usable as detections: {error}") from error


def detections_file(folder: Path, video: Path) -> Path | None:
    """Return the file in `folder` that is named after `video`, and lies under the most of its folders' names."""
    names = video.absolute().with_suffix("").parts[1:]
    for first in range(len(names)):
        for suffix in SUFFIXES:
            file = folder.joinpath(*names[first:-1], names[-1] + suffix)
            if os.access(file, os.F_OK):
                return file
    return None


def check_detections(path: Path, videos: Sequence[Path]) -> None:
    """Raise SettingError if one file of detections would serve several recordings. `videos` has each one's first."""
    if not path.is_dir():
        if len(videos) > 1:
            raise SettingError("detections for several recordings must be a folder, with a file named after each")
        return
    served: dict[Path, Path] = {}
    for video in videos:
        file = detections_file(path, video)
        other = served.setdefault(file, video) if file else video
        if other.resolve() != video.resolve():
            raise SettingError(f"{file} fits both {other} and {video}; put each one's file in folders named as its own")


def _from_json(entries: Any, duration_s: float) -> GivenDetections:
    if not isinstance(entries, list) or not entries:
        raise ValueError("expected a list with an entry for each time")
    hands: dict[float, list[GivenHand]] = {}
    for entry in to_shape(entries, list[_TimeEntry]):
        time_s = entry.time_s
        if not 0 <= time_s <= (duration_s or time_s) + LATE_S:
            raise ValueError(f"time_s {time_s:g} is outside the video's {duration_s:.1f} s")
        hands.setdefault(time_s, []).extend(map(_hand, entry.hands or ()))
    times_s = sorted(hands)
    return GivenDetections(times_s, lambda index: hands[times_s[index]])


def _hand(hand: _HandEntry) -> GivenHand:
    listed = hand.objects or []
    if not listed and hand.object_box:
        listed = [_ObjectEntry(hand.object_box)]
    objects = tuple((_score(held.score), _box(held.box)) for held in listed)
    return GivenHand(side_named(hand.side), _score(hand.score), _box(hand.box), bool(objects), objects)


def _score(score: float | None) -> float:
    if score is None:
        return 1.0
    if not 0 <= score <= 1:
        raise ValueError(f"the score {score:g} is not in 0..1")
    return score


def _box(corners: list[float]) -> Box:
    # Detectors overshoot the picture a little. Much more is pixels.
    if len(corners) != 4 or not all(-0.5 <= value <= 1.5 for value in corners) or not area(clipped(corners)):
        raise ValueError(f"the box {corners} is not [x0, y0, x1, y1] in 0..1")
    return clipped(corners)
