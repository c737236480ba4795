"""Reading a data set from a folder, in whichever of the known layouts it has."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from firsthand.actions.data import epic, mstcn
from firsthand.actions.data.dataset import Dataset
from firsthand.base.errors import InputError, SettingError

PARTS = ("train", "test", "challenge")


def splits_of(folder: Path) -> list[int]:
    """Return the numbers of the folds. A data set with a single division, or none, has none."""
    return mstcn.mstcn_splits(folder) or epic.rulstm_splits(folder)


def states_fps(folder: Path) -> bool:
    """Return whether the layout fixes the frame rate, which MS-TCN's does not."""
    return not (folder / "groundTruth").is_dir()


def read_dataset(
    folder: str | Path,
    part: str = "train",
    split: int | None = None,
    fps: float | None = None,
    modalities: Collection[str] | None = None,
) -> Dataset:
    """Read one part of a fold, by default the first. Features are read only when they are used.

    `part` is train, test (EPIC's validation set) or challenge (EPIC's unlabelled test set). `fps` is by default 15
    for MS-TCN's layout and 30 for EPIC's. `modalities` names the feature folders to use, by default all.
    """
    folder = Path(folder)
    if part not in PARTS:
        raise SettingError(f"the part must be one of {', '.join(PARTS)}, not {part!r}")
    if fps is not None and not 0.001 <= fps <= 10_000:
        raise SettingError(f"the frame rate must be from 0.001 to 10000, not {fps}")
    if not folder.is_dir():
        problem = "not a folder" if folder.exists() else "no such folder"
        raise InputError(f"{folder}: {problem}")
    split = _choose_split(folder, split)

    def is_wanted(name: str) -> bool:
        return modalities is None or name in modalities

    if not states_fps(folder):
        data = mstcn.read_mstcn(folder, part, split, fps or mstcn.FPS, is_wanted)
    elif (folder / "actions.csv").exists():
        data = epic.read_rulstm(folder, part, split, fps or epic.FPS, is_wanted)
    elif any(folder.glob("EPIC_100_*.csv")):
        data = epic.read_official(folder, part, fps or epic.FPS, is_wanted)
    else:
        raise InputError(f"{folder}: not a data set: it has no groundTruth folder, actions.csv or EPIC_100_*.csv")
    if missing := sorted(set(modalities or ()) - data.widths.keys()):
        raise InputError(f"{folder / missing[0]}: no features are there")
    return replace(data, split=split, sources=(folder,))


def _choose_split(folder: Path, split: int | None) -> int | None:
    """Return the fold that was asked for, or else the first. Return None if the data set has no folds."""
    splits = splits_of(folder)
    allowed = splits or [1]
    if split is not None and split not in allowed:
        raise InputError(f"{folder}: has no split {split}, only {', '.join(map(str, allowed))}")
    if not splits:
        return None
    return split or splits[0]
