"""MS-TCN's layout: mapping.txt, groundTruth/NAME.txt, features/NAME.npy and splits/PART.splitN.bundle."""

import re
from collections.abc import Callable
from itertools import groupby
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from firsthand.actions.data.dataset import Dataset, Segment, Video, person_of
from firsthand.actions.data.line_files import read_entries, read_lines
from firsthand.actions.data.npy_features import open_npy_features
from firsthand.base.errors import InputError
from firsthand.base.names import name_key

FPS = 15.0  # the layout does not state it; this is the rate of Breakfast and GTEA


class LabelRun(NamedTuple):
    """Neighbouring frames with one label."""

    start: int
    end: int
    label: str


def mstcn_splits(folder: Path) -> list[int]:
    matches = (re.fullmatch(r"train\.split(\d+)\.bundle", path.name) for path in folder.glob("splits/*"))
    return sorted(int(match[1]) for match in matches if match)


def read_mstcn(folder: Path, part: str, split: int | None, fps: float, is_wanted: Callable[[str], bool]) -> Dataset:
    """Read the videos of one part of a split, or all of them. Each folder features_NAME is a further modality."""
    if split:
        names = _read_bundle(folder / "splits" / f"{part}.split{split}.bundle")
    else:
        names = sorted(path.stem for path in folder.glob("groundTruth/[!.]*.txt"))
    mapping = folder / "mapping.txt"
    classes = _read_mapping(mapping) if mapping.exists() else []
    label_runs = [_read_frame_labels(folder / "groundTruth" / f"{name}.txt", classes) for name in names]
    frame_counts = [runs[-1].end for runs in label_runs]

    modalities = {}
    for feature_folder in sorted(folder.glob("features*")):
        if is_wanted(feature_folder.name) and any(feature_folder.glob("*.npy")):
            paths = [feature_folder / f"{name}.npy" for name in names]
            modalities[feature_folder.name] = open_npy_features(paths, frame_counts)

    activities = _guess_activities(names)
    videos = []
    for number, name in enumerate(names):
        features = {modality: files[number] for modality, files in modalities.items()}
        segments = [Segment(run.start / fps, run.end / fps, run.label) for run in label_runs[number]]
        videos.append(Video(name, fps, features, segments, person_of(name), activities[number]))
    return Dataset(videos, classes)


def _read_bundle(path: Path) -> list[str]:
    """Return the names of the videos, each once, without their folders and endings."""
    files = [PureWindowsPath(entry).name for _, entry in read_entries(path)]
    if not files:
        raise InputError(f"{path}: lists no video")
    return list(dict.fromkeys(re.sub(r"(?i)\.(txt|npy)$", "", file) for file in files))


def _read_mapping(path: Path) -> list[str]:
    """Return the classes in order, from lines of a number and a name, perhaps under a title."""
    names: dict[int, str] = {}
    for line, text in read_entries(path):
        if match := re.fullmatch(r'(\d+)[\s,;|"]+(.+)', text):
            number = int(match[1])
            name = match[2]
            if number in names or name in names.values():
                raise InputError(f"{path}, line {line}: {text!r} repeats an earlier number or name")
            names[number] = name
        elif names:
            raise InputError(f"{path}, line {line}: expected a number and a name, not {text!r}")
    if not names:
        raise InputError(f"{path}: has no line with a number and a name")
    return [names[number] for number in sorted(names)]


def _read_frame_labels(path: Path, classes: list[str]) -> list[LabelRun]:
    """Read a label a line. If there are `classes`, each label must be one of them, in any letter case."""
    class_by_key = {name_key(name): name for name in classes}
    runs: list[LabelRun] = []
    next_line = 1
    for text, equal_lines in groupby(read_lines(path)):
        line = next_line
        count = len(list(equal_lines))
        next_line += count
        label = text.strip(' \t"')
        if not label or label.startswith("#"):
            continue
        if classes and label not in classes:
            if name_key(label) not in class_by_key:
                raise InputError(f"{path}, line {line}: the label {label[:60]!r} is not in mapping.txt")
            label = class_by_key[name_key(label)]

        start = runs[-1].end if runs else 0
        end = start + count
        if runs and runs[-1].label == label:
            start = runs.pop().start
        runs.append(LabelRun(start, end, label))
    if not runs:
        raise InputError(f"{path}: has no labels")
    return runs


def _guess_activities(names: list[str]) -> list[str | None]:
    """Return the last word of each name, as in P03_cam01_P03_tea, if the names share a few such words."""
    last_words = [_last_word(name) for name in names]
    if 2 * len(set(last_words)) <= len(names):
        return last_words
    return [None] * len(names)


def _last_word(name: str) -> str | None:
    words = [word for word in re.split("[_ -]", name) if word.isalpha()]
    return words[-1] if words else None
