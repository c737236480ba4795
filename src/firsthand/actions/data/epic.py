"""Segments with verbs and nouns: RU-LSTM's CSVs, and the official ones of EPIC-KITCHENS-100."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import TypeVar

from firsthand.actions.data.dataset import Dataset, Segment, Video
from firsthand.actions.data.line_files import Row, entries, person_of, read_table, whole_number
from firsthand.actions.data.lmdb_features import LmdbFeatures, open_database
from firsthand.base.errors import InputError

FPS = 30.0  # of RU-LSTM's frame numbers and features
OVERRUN_S = 2.0  # the last segment may end this long after the features
RULSTM_FILES = {"train": "training", "test": "validation", "challenge": "test_timestamps"}
RULSTM_COLUMNS = ("id", "video", "start", "end", "verb", "noun", "action")
RULSTM_SUBSETS = {
    "unseen": "unseen_participants",
    "tail:verb": "tail_verbs",
    "tail:noun": "tail_nouns",
    "tail:action": "tail_actions",
}
OFFICIAL_FILES = {"train": "train", "test": "validation", "challenge": "test_timestamps"}
OFFICIAL_COLUMNS = ("narration_id", "video_id", "start_timestamp", "stop_timestamp")
TIME = re.compile(r"(\d+):([0-5]?\d):([0-5]?\d(?:[.,]\d+)?)|(\d+):([0-5]?\d[.,]\d+)")
Parsed = TypeVar("Parsed")
Pair = tuple[int, int]
Listed = tuple[str, Segment]  # with its video


def rulstm_splits(folder: Path) -> list[int]:
    return sorted(int(one.stem[-1]) for one in folder.glob("training[1-9].csv"))


def read_rulstm(folder: Path, part: str, split: int | None, fps: float, wanted: Callable[[str], bool]) -> Dataset:
    actions = _actions(folder / "actions.csv")
    columns = RULSTM_COLUMNS[:4] if part == "challenge" else RULSTM_COLUMNS

    def segment(row: dict[str, str]) -> Listed:
        start, end, label = whole_number(row, "start"), whole_number(row, "end"), None
        if part != "challenge":
            label, pair = actions.get(whole_number(row, "action"), (None, None))
            if pair != (whole_number(row, "verb"), whole_number(row, "noun")):
                raise ValueError(
                    f"actions.csv has no action {row['action']} of verb {row['verb']} and noun {row['noun']}"
                )
        return row["video"], _segment(start / fps, end / fps, label, row["id"])

    path = folder / f"{RULSTM_FILES[part]}{split or ''}.csv"
    listed = _each(path, read_table(path, columns, columns), segment)
    lists = {name: folder / f"validation_{file}_ids.csv" for name, file in RULSTM_SUBSETS.items() if part == "test"}
    subsets = {name: frozenset(text for _, text in entries(one)) for name, one in lists.items() if one.exists()}
    return _dataset(folder, listed, dict(actions.values()), subsets, fps, wanted)


def read_official(folder: Path, part: str, fps: float, wanted: Callable[[str], bool]) -> Dataset:
    """The classes are the pairs of a verb and a noun that the training or the validation table has."""
    paths = {name: folder / f"EPIC_100_{file}.csv" for name, file in OFFICIAL_FILES.items()}
    labelled = [name for name in ("train", "test") if name == part or paths[name].exists()]
    tables = {name: read_table(paths[name], (*OFFICIAL_COLUMNS, "verb_class", "noun_class")) for name in labelled}
    words = {kind: _words(folder / f"EPIC_100_{kind}_classes.csv") for kind in ("verb", "noun")}

    def action(row: dict[str, str]) -> tuple[str, Pair]:
        verb, noun = (whole_number(row, f"{kind}_class") for kind in words)
        if verb not in words["verb"] or noun not in words["noun"]:
            raise ValueError(f"verb {verb} or noun {noun} is not in the tables of classes")
        return f"{words['verb'][verb]} {words['noun'][noun]}", (verb, noun)

    def segment(row: dict[str, str]) -> Listed:
        start_s, end_s = _seconds(row["start_timestamp"]), _seconds(row["stop_timestamp"])
        return row["video_id"], _segment(
            start_s, end_s, action(row)[0] if part in tables else None, row["narration_id"]
        )

    actions = dict(one for name, rows in tables.items() for one in _each(paths[name], rows, action))
    listed = _each(paths[part], tables.get(part) or read_table(paths[part], OFFICIAL_COLUMNS), segment)
    subsets = _official_subsets(folder, listed, actions) if part == "test" else {}
    return _dataset(folder, listed, dict(sorted(actions.items(), key=lambda one: one[1])), subsets, fps, wanted)


def _official_subsets(folder: Path, listed: list[Listed], actions: Mapping[str, Pair]) -> dict[str, frozenset[str]]:
    def column(file: str, name: str) -> Collection[str]:
        path = folder / f"EPIC_100_{file}.csv"
        return {row[name] for _, row in read_table(path, [name])} if path.exists() else ()

    unseen = column("unseen_participant_ids_validation", "participant_id")
    subsets = {"unseen": frozenset(str(one.id) for video, one in listed if person_of(video) in unseen)}
    for side, kind in enumerate(("verb", "noun")):
        tail = column(f"tail_{kind}s", kind)
        subsets[f"tail:{kind}"] = frozenset(
            str(one.id) for _, one in listed if str(actions[str(one.label)][side]) in tail
        )
    return subsets | {"tail:action": subsets["tail:verb"] | subsets["tail:noun"]}


def _dataset(
    folder: Path,
    listed: list[Listed],
    actions: Mapping[str, Pair],
    subsets: Mapping[str, frozenset[str]],
    fps: float,
    wanted: Callable[[str], bool],
) -> Dataset:
    """Each LMDB in a folder of its own is a modality."""
    databases = {
        one.parent.name: open_database(one.parent)
        for one in sorted(folder.glob("*/data.mdb"))
        if wanted(one.parent.name)
    }
    segments = defaultdict(list)
    for name, one in listed:
        segments[name].append(one)
    videos = []
    for name, own in segments.items():
        least = round(fps * max(max(one.start_s, one.end_s - OVERRUN_S) for one in own))
        features = {modality: LmdbFeatures(database, name, least) for modality, database in databases.items()}
        frames = min((one.shape[0] for one in features.values()), default=-1)
        videos.append(Video(name, fps, features, own, person_of(name), frames=frames))
    return Dataset(videos, list(actions), actions, subsets)


def _each(path: Path, rows: list[Row], parse: Callable[[dict[str, str]], Parsed]) -> list[Parsed]:
    if not rows:
        raise InputError(f"{path}: the table has no rows")
    parsed = []
    for line, row in rows:
        try:
            parsed.append(parse(row))
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    return parsed


def _actions(path: Path) -> dict[int, tuple[str, Pair]]:
    """EGTEA's table has no header, and joins verb and noun as 3_10."""

    def action(row: dict[str, str]) -> tuple[int, str, Pair]:
        row = dict(zip(("verb", "noun"), row.get("pair", "").split("_"), strict=False)) | row
        return whole_number(row, "id"), row["action"], (whole_number(row, "verb"), whole_number(row, "noun"))

    rows = sorted(_each(path, read_table(path, ("id", "action"), ("id", "pair", "action")), action))
    uses = Counter(name for _, name, _ in rows)
    return {number: (name if uses[name] == 1 else f"{name} #{number}", pair) for number, name, pair in rows}


def _words(path: Path) -> dict[int, str]:
    return dict(_each(path, read_table(path, ("id", "key")), lambda row: (whole_number(row, "id"), row["key"])))


def _segment(start_s: float, end_s: float, label: str | None, name: str) -> Segment:
    if end_s < start_s:
        raise ValueError(f"it ends at {end_s:g} s, before its start at {start_s:g} s")
    return Segment(start_s, max(end_s, start_s + 0.001), label, name)


def _seconds(text: str) -> float:
    if not TIME.fullmatch(text):
        raise ValueError(f"the time {text!r} is not like 00:01:02.50")
    return sum(float(part) * 60**power for power, part in enumerate(reversed(text.replace(",", ".").split(":"))))
