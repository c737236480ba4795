"""MS-TCN's layout: mapping.txt, groundTruth/NAME.txt, features/NAME.npy and splits/PART.splitN.bundle."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import groupby
from pathlib import Path, PureWindowsPath
from tokenize import TokenError

import numpy as np

from firsthand.actions.data.dataset import Dataset, Segment, Video
from firsthand.actions.data.line_files import entries, person_of, read_lines
from firsthand.base.errors import InputError

FPS = 15.0  # the layout does not state it; this is the rate of Breakfast and GTEA
MISMATCH_FRAMES = 16  # an extractor's window makes features up to this much longer or shorter than the labels
MISMATCH_SHARE = 0.005  # ... and rounding a frame rate this much


class NpyFeatures:
    """A .npy file that is open only while it is read, since a data set has more videos than a process may map.

    It has as many frames as its labels: the last one repeats if it has too few.
    """

    def __init__(self, path: Path, frames: int, width: int, transposed: bool) -> None:
        self.source, self.shape, self._transposed = path, (frames, width), transposed

    def __getitem__(self, rows: slice) -> np.ndarray:
        array = _mapped(self.source).T if self._transposed else _mapped(self.source)
        return array[np.arange(*rows.indices(self.shape[0])).clip(max=len(array) - 1)].astype(np.float32)


def mstcn_splits(folder: Path) -> list[int]:
    found = (re.fullmatch(r"train\.split(\d+)\.bundle", one.name) for one in folder.glob("splits/*"))
    return sorted(int(one[1]) for one in found if one)


def read_mstcn(folder: Path, part: str, split: int | None, fps: float, wanted: Callable[[str], bool]) -> Dataset:
    """The videos of one part of a split, or all of them. Each folder features_NAME is a further modality."""
    names = _listed(folder, part, split) if split else None
    names = names or sorted(one.stem for one in folder.glob("groundTruth/[!.]*.txt"))
    mapping = folder / "mapping.txt"
    classes = _classes(mapping) if mapping.exists() else None
    labels = [_labels(folder / "groundTruth" / f"{name}.txt", classes) for name in names]
    lengths = [ends[-1][0] for ends in labels]
    folders = [one for one in sorted(folder.glob("features*")) if wanted(one.name) and any(one.glob("*.npy"))]
    modalities = {one.name: _features([one / f"{name}.npy" for name in names], lengths) for one in folders}
    activities = _activities(names)
    videos = []
    for number, (name, ends) in enumerate(zip(names, labels, strict=True)):
        features = {modality: files[number] for modality, files in modalities.items()}
        spans = zip([0, *(end for end, _ in ends)], ends, strict=False)
        segments = [Segment(start / fps, end / fps, label) for start, (end, label) in spans]
        videos.append(Video(name, fps, features, segments, person_of(name), activities[number]))
    return Dataset(videos, classes or ())


def _listed(folder: Path, part: str, split: int) -> list[str]:
    bundle = folder / "splits" / f"{part}.split{split}.bundle"
    names = [re.sub(r"(?i)\.(txt|npy)$", "", PureWindowsPath(line).name) for _, line in entries(bundle)]
    if not names:
        raise InputError(f"{bundle}: lists no video")
    return list(dict.fromkeys(names))


def _classes(mapping: Path) -> list[str]:
    """Lines of a number and a name, perhaps under a title."""
    names: dict[int, str] = {}
    for line, text in entries(mapping):
        if found := re.fullmatch(r'(\d+)[\s,;|"]+(.+)', text):
            if int(found[1]) in names or found[2] in names.values():
                raise InputError(f"{mapping}, line {line}: {text!r} repeats an earlier number or name")
            names[int(found[1])] = found[2]
        elif names:
            raise InputError(f"{mapping}, line {line}: expected a number and a name, not {text!r}")
    if not names:
        raise InputError(f"{mapping}: has no line with a number and a name")
    return [names[number] for number in sorted(names)]


def _labels(path: Path, classes: list[str] | None) -> list[tuple[int, str]]:
    """The end frame and the class of each run of lines."""
    spellings = {name.casefold(): name for name in classes or ()} | {name: name for name in classes or ()}
    ends: list[tuple[int, str]] = []
    line, frames = 1, 0
    for text, run in groupby(read_lines(path)):
        count, label = len(list(run)), text.strip(' \t"')
        if label and not label.startswith("#"):
            name = spellings.get(label) or spellings.get(label.casefold()) if classes else label
            if not name:
                raise InputError(f"{path}, line {line}: the label {label[:60]!r} is not in mapping.txt")
            if ends and ends[-1][1] == name:
                ends.pop()
            frames += count
            ends.append((frames, name))
        line += count
    if not ends:
        raise InputError(f"{path}: has no labels")
    return ends


def _features(paths: list[Path], lengths: list[int]) -> list[NpyFeatures]:
    """Either axis may be time. The width is the size that is left over in most files."""
    files = [(path, _mapped(path).shape, frames) for path, frames in zip(paths, lengths, strict=True)]

    def fits(size: int, frames: int) -> bool:
        return abs(size - frames) <= max(MISMATCH_FRAMES, MISMATCH_SHARE * frames)

    for path, shape, frames in files:
        if not any(fits(size, frames) for size in shape):
            raise InputError(f"{path}: has the shape {shape}, but its video has {frames} labelled frames")
    widths = Counter(shape[1 - axis] for _, shape, frames in files for axis in (1, 0) if fits(shape[axis], frames))
    width = max(widths, key=widths.__getitem__)
    squares_transposed = sum((shape[0] == width) - (shape[1] == width) for _, shape, _ in files) >= 0
    features = []
    for path, shape, frames in files:
        transposed = squares_transposed if shape[0] == shape[1] else shape[0] == width
        if shape[not transposed] != width or not fits(shape[transposed], frames):
            raise InputError(f"{path}: has the shape {shape}, not {width} features by about {frames} frames")
        features.append(NpyFeatures(path, frames, width, transposed))
    return features


def _mapped(path: Path) -> np.ndarray:
    try:
        array = np.lib.format.open_memmap(path, "r")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, EOFError, SyntaxError, TokenError) as error:
        raise InputError(f"{path}: not a whole .npy file of numbers") from error
    if array.ndim != 2 or not array.size or array.dtype.kind not in "fiub":
        raise InputError(f"{path}: holds {array.dtype} of shape {array.shape}, not a matrix of numbers")
    return array


def _activities(names: list[str]) -> list[str | None]:
    """The last word of each name, as in P03_cam01_P03_tea, if the names share a few such words."""
    words = [next((word for word in reversed(re.split("[_ -]", name)) if word.isalpha()), None) for name in names]
    return words if 2 * len(set(words)) <= len(words) else [None] * len(names)
