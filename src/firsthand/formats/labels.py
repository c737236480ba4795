"""A user's action labels, from a CSV, from BORIS's aggregated events or from ELAN, on a memory's timelines."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path, PurePosixPath

from firsthand.errors import InputError, SettingError
from firsthand.formats.boris import OWN_BEHAVIOURS
from firsthand.formats.elan_labels import Label, read_eaf
from firsthand.formats.rows import read_rows
from firsthand.memory.records import Action, Recording
from firsthand.query.extents import Extents
from firsthand.query.names import clean_label, plain_path
from firsthand.query.times import seconds

TRIMMED_S = 0.5  # a smaller overlap, or overrun of the video, is a slip of the hand
COLUMNS = {
    "recording": ("video", "file", "file_name", "filename"),
    "start_s": ("start", "start_time", "begin", "begin_time"),
    "end_s": ("stop_s", "end", "stop", "end_time", "stop_time"),
    "label": ("action", "behavior", "behaviour", "step"),
    "kind": ("behavior_type",),
    "observation_id": (),
    "media_file_name": ("media_file",),
}
OPTIONAL = ("recording", "kind", "observation_id", "media_file_name")
NOT_ACTIONS = ("point", "interaction", "visit")  # BORIS's events of no length, and the other rows of our own CSV


def read_labels(paths: Sequence[Path], recordings: Sequence[Recording], tier: str | None = None) -> list[Action]:
    """In order of recording and start, without overlaps. A label has one spelling, whatever its letter case."""
    extents, placed, spellings = Extents(recordings), [], dict[str, str]()
    for path in paths:
        labels = list(read_eaf(path, tier) if path.suffix.lower() == ".eaf" else _from_table(path))
        if not labels:
            raise InputError(f"{path}: it holds no labels")
        for label in labels:
            try:
                action = _placed(label, extents)
            except SettingError as error:
                raise InputError(f"{label.where}: {error}") from None
            if action:
                placed.append(
                    (replace(action, label=spellings.setdefault(action.label.casefold(), action.label)), label)
                )
    placed.sort(key=lambda pair: (pair[0].recording, pair[0].start_s, pair[0].end_s))
    return _apart(list(dict(placed).items()))


def _from_table(path: Path) -> Iterator[Label]:
    for line, row in read_rows(path, COLUMNS, OPTIONAL):
        is_boris = "observation_id" in row
        if row.get("kind", "").lower() in NOT_ACTIONS or (is_boris and row["label"] in OWN_BEHAVIOURS):
            continue
        where, names = (
            f"{path}, line {line}",
            [row.get(one, "") for one in ("recording", "media_file_name", "observation_id")],
        )
        try:
            # BORIS counts from the start of the observation, whichever of its files an event lies in.
            yield Label(where, names, is_boris, seconds(row["start_s"]), seconds(row["end_s"]), row["label"])
        except SettingError as error:
            raise InputError(f"{where}: {error}") from None


def _placed(label: Label, extents: Extents) -> Action | None:
    names = [name for one in label.recordings if one for name in (one, PurePosixPath(plain_path(one)).name)]
    if not names and len(extents.recordings) != 1:
        raise SettingError("it names no recording, and the memory has several")
    name = next((one for one in names if one in extents), names[0]) if names else str(next(iter(extents.recordings)))
    id, offset_s, length_s = extents.find(name)
    duration_s = extents.recordings[id].duration_s
    if label.counts_from_recording or not offset_s:
        offset_s, length_s = 0.0, duration_s
    if label.end_s <= label.start_s:
        raise SettingError(f"it ends at {label.end_s:g} s, which is not after its start at {label.start_s:g} s")
    if label.start_s >= length_s + TRIMMED_S or offset_s + label.end_s >= duration_s + TRIMMED_S:
        raise SettingError(f"it runs to {label.end_s:g} s, but {name} lasts {length_s:.1f} s")
    start_s, end_s = offset_s + label.start_s, min(offset_s + label.end_s, duration_s)
    return Action(0, id, start_s, end_s, clean_label(label.text), False) if start_s < end_s else None


def _apart(placed: list[tuple[Action, Label]]) -> list[Action]:
    actions = [action for action, _ in placed]
    for number, ((first, earlier), (second, later)) in enumerate(pairwise(placed)):
        if first.recording == second.recording and (overlap_s := first.end_s - second.start_s) > 0:
            if overlap_s >= TRIMMED_S:
                raise InputError(
                    f"{later.where}: {second.label!r} starts {overlap_s:.1f} s before {first.label!r} ends "
                    f"({earlier.where.rpartition(', ')[2]}); actions cannot overlap"
                )
            actions[number] = replace(first, end_s=second.start_s)
    return [one for one in actions if one.start_s < one.end_s]
