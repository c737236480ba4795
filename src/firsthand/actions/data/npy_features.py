"""MS-TCN's features: a .npy file for each video, in which either axis may be time."""

from collections import Counter
from pathlib import Path
from tokenize import TokenError

import numpy as np

from firsthand.base.errors import InputError

MISMATCH_FRAMES = 16  # an extractor's window makes features up to this much longer or shorter than the labels
MISMATCH_SHARE = 0.005  # ... and rounding a frame rate this much


class NpyFeatures:
    """A .npy file that is open only while it is read, since a data set has more videos than a process may map.

    It has as many frames as its labels: the last frame repeats if it has too few.
    """

    def __init__(self, path: Path, frames: int, width: int, time_axis: int) -> None:
        self.source = path
        self.shape = (frames, width)
        self._time_axis = time_axis

    def __getitem__(self, rows: slice) -> np.ndarray:
        array = _map_matrix(self.source).swapaxes(0, self._time_axis)
        frames = np.arange(*rows.indices(self.shape[0])).clip(max=len(array) - 1)
        return array[frames].astype(np.float32)


def open_npy_features(paths: list[Path], frame_counts: list[int]) -> list[NpyFeatures]:
    """Return the features of videos with so many labelled frames. The width is the size that most files have left."""
    shapes = [_map_matrix(path).shape for path in paths]
    widths: Counter[int] = Counter()
    for path, shape, frames in zip(paths, shapes, frame_counts, strict=True):
        time_axes = [axis for axis in (1, 0) if _is_about(shape[axis], frames)]
        if not time_axes:
            raise InputError(f"{path}: has the shape {shape}, but its video has {frames} labelled frames")
        widths.update(shape[1 - axis] for axis in time_axes)
    width = widths.most_common(1)[0][0]

    files_with_width_first = sum(shape[0] == width for shape in shapes)
    files_with_width_last = sum(shape[1] == width for shape in shapes)
    usual_time_axis = int(files_with_width_first >= files_with_width_last)

    features = []
    for path, shape, frames in zip(paths, shapes, frame_counts, strict=True):
        time_axis = usual_time_axis if shape[0] == shape[1] else int(shape[0] == width)
        if shape[1 - time_axis] != width or not _is_about(shape[time_axis], frames):
            raise InputError(f"{path}: has the shape {shape}, not {width} features by about {frames} frames")
        features.append(NpyFeatures(path, frames, width, time_axis))
    return features


def _is_about(size: int, frames: int) -> bool:
    return abs(size - frames) <= max(MISMATCH_FRAMES, MISMATCH_SHARE * frames)


def _map_matrix(path: Path) -> np.ndarray:
    try:
        array = np.lib.format.open_memmap(path, "r")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, EOFError, SyntaxError, TokenError) as error:
        raise InputError(f"{path}: not a whole .npy file of numbers") from error
    if array.ndim != 2 or not array.size or array.dtype.kind not in "fiub":
        raise InputError(f"{path}: holds {array.dtype} of shape {array.shape}, not a matrix of numbers")
    return array
