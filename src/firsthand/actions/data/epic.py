"""Segments with verbs and nouns: RU-LSTM's CSVs, and the official ones of EPIC-KITCHENS-100."""

from collections import Counter
from collections.abc import Callable, Mapping
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from firsthand.actions.data.dataset import Dataset, Segment, Video, person_of
from firsthand.actions.data.epic_tables import NamedCells, parse_rows, timestamp_s, whole_number
from firsthand.actions.data.line_files import read_entries
from firsthand.actions.data.lmdb_features import LmdbFeatures, open_database
from firsthand.base.spans import grouped

FPS = 30.0  # of RU-LSTM's frame numbers and features
OVERRUN_S = 2.0  # the last segment may end this long after the features
RULSTM_FILES = {"train": "training", "test": "validation", "challenge": "test_timestamps"}
RULSTM_COLUMNS = ("id", "video", "start", "end")
RULSTM_LABEL_COLUMNS = ("verb", "noun", "action")
RULSTM_SUBSETS = {
    "unseen": "unseen_participants",
    "tail:verb": "tail_verbs",
    "tail:noun": "tail_nouns",
    "tail:action": "tail_actions",
}
OFFICIAL_FILES = {"train": "train", "test": "validation", "challenge": "test_timestamps"}
OFFICIAL_COLUMNS = ("narration_id", "video_id", "start_timestamp", "stop_timestamp")
OFFICIAL_LABEL_COLUMNS = ("verb_class", "noun_class")

VerbAndNoun = tuple[int, int]


class ListedSegment(NamedTuple):
    """One row of a table of segments."""

    video: str
    segment: Segment


def rulstm_splits(folder: Path) -> list[int]:
    return sorted(int(path.stem[-1]) for path in folder.glob("training[1-9].csv"))


def read_rulstm(folder: Path, part: str, split: int | None, fps: float, is_wanted: Callable[[str], bool]) -> Dataset:
    """Read one part of RU-LSTM's layout, with the modalities whose name `is_wanted`."""
    actions = _read_rulstm_actions(folder / "actions.csv")
    has_labels = part != "challenge"

    def parse_label(cells: NamedCells) -> str | None:
        label, pair = actions.get(whole_number(cells, "action"), (None, None))
        if pair != (whole_number(cells, "verb"), whole_number(cells, "noun")):
            raise ValueError(
                f"actions.csv has no action {cells['action']} of verb {cells['verb']} and noun {cells['noun']}"
            )
        return label

    def parse_segment(cells: NamedCells) -> ListedSegment:
        start_s = whole_number(cells, "start") / fps
        end_s = whole_number(cells, "end") / fps
        label = parse_label(cells) if has_labels else None
        return ListedSegment(cells["video"], _checked_segment(start_s, end_s, label, cells["id"]))

    columns = RULSTM_COLUMNS + RULSTM_LABEL_COLUMNS if has_labels else RULSTM_COLUMNS
    path = folder / f"{RULSTM_FILES[part]}{split or ''}.csv"
    listed = parse_rows(path, columns, parse_segment, without_header=columns)
    subsets = _read_rulstm_subsets(folder) if part == "test" else {}
    pairs = dict(actions.values())
    return Dataset(_videos(folder, listed, fps, is_wanted), list(pairs), pairs, subsets)


def read_official(folder: Path, part: str, fps: float, is_wanted: Callable[[str], bool]) -> Dataset:
    """Read one part of the official layout, with the modalities whose name `is_wanted`.

    The classes are the pairs of a verb and a noun that the training or the validation table has.
    """
    paths = {name: folder / f"EPIC_100_{file}.csv" for name, file in OFFICIAL_FILES.items()}
    verbs = _read_official_words(folder / "EPIC_100_verb_classes.csv")
    nouns = _read_official_words(folder / "EPIC_100_noun_classes.csv")

    def parse_action(cells: NamedCells) -> tuple[str, VerbAndNoun]:
        verb = whole_number(cells, "verb_class")
        noun = whole_number(cells, "noun_class")
        if verb not in verbs or noun not in nouns:
            raise ValueError(f"verb {verb} or noun {noun} is not in the tables of classes")
        return f"{verbs[verb]} {nouns[noun]}", (verb, noun)

    def parse_segment(cells: NamedCells, label: str | None = None) -> ListedSegment:
        start_s = timestamp_s(cells, "start_timestamp")
        end_s = timestamp_s(cells, "stop_timestamp")
        return ListedSegment(cells["video_id"], _checked_segment(start_s, end_s, label, cells["narration_id"]))

    pairs: dict[str, VerbAndNoun] = {}

    def parse_labelled_segment(cells: NamedCells) -> ListedSegment:
        label, pair = parse_action(cells)
        pairs[label] = pair
        return parse_segment(cells, label)

    labelled_columns = OFFICIAL_COLUMNS + OFFICIAL_LABEL_COLUMNS
    for other_part in ("train", "test"):
        if other_part != part and paths[other_part].exists():
            pairs.update(parse_rows(paths[other_part], labelled_columns, parse_action))
    if part == "challenge":
        listed = parse_rows(paths[part], OFFICIAL_COLUMNS, parse_segment)
    else:
        listed = parse_rows(paths[part], labelled_columns, parse_labelled_segment)

    subsets = _read_official_subsets(folder, listed, pairs) if part == "test" else {}
    sorted_pairs = dict(sorted(pairs.items(), key=itemgetter(1)))
    return Dataset(_videos(folder, listed, fps, is_wanted), list(sorted_pairs), sorted_pairs, subsets)


def _read_rulstm_actions(path: Path) -> dict[int, tuple[str, VerbAndNoun]]:
    """Return each action's name, verb and noun by its id. A name that several actions have gets the id added."""

    def parse_action(cells: NamedCells) -> tuple[int, str, VerbAndNoun]:
        # EGTEA's table has no header, and joins verb and noun as 3_10.
        joined = cells.get("pair", "").split("_")
        cells = dict(zip(("verb", "noun"), joined, strict=False)) | cells
        return whole_number(cells, "id"), cells["action"], (whole_number(cells, "verb"), whole_number(cells, "noun"))

    rows = sorted(parse_rows(path, ("id", "action"), parse_action, without_header=("id", "pair", "action")))
    uses = Counter(name for _, name, _ in rows)
    actions = {}
    for number, name, pair in rows:
        unique_name = name if uses[name] == 1 else f"{name} #{number}"
        actions[number] = (unique_name, pair)
    return actions


def _read_rulstm_subsets(folder: Path) -> dict[str, frozenset[str]]:
    subsets = {}
    for name, file in RULSTM_SUBSETS.items():
        path = folder / f"validation_{file}_ids.csv"
        if path.exists():
            subsets[name] = frozenset(segment_id for _, segment_id in read_entries(path))
    return subsets


def _read_official_words(path: Path) -> dict[int, str]:
    return dict(parse_rows(path, ("id", "key"), lambda cells: (whole_number(cells, "id"), cells["key"])))


def _read_official_subsets(
    folder: Path, listed: list[ListedSegment], pairs: Mapping[str, VerbAndNoun]
) -> dict[str, frozenset[str]]:
    """Return the ids of the segments of unseen participants, and of those with a rare verb or noun."""

    def read_column(file: str, column: str) -> set[str]:
        path = folder / f"EPIC_100_{file}.csv"
        if not path.exists():
            return set()
        return set(parse_rows(path, [column], itemgetter(column), may_be_empty=True))

    unseen_people = read_column("unseen_participant_ids_validation", "participant_id")
    subsets = {"unseen": frozenset(str(segment.id) for video, segment in listed if person_of(video) in unseen_people)}
    for position, kind in enumerate(("verb", "noun")):
        tail = read_column(f"tail_{kind}s", kind)
        tail_labels = {label for label, pair in pairs.items() if str(pair[position]) in tail}
        subsets[f"tail:{kind}"] = frozenset(str(segment.id) for _, segment in listed if segment.label in tail_labels)
    subsets["tail:action"] = subsets["tail:verb"] | subsets["tail:noun"]
    return subsets


def _videos(folder: Path, listed: list[ListedSegment], fps: float, is_wanted: Callable[[str], bool]) -> list[Video]:
    """Group the segments into videos. Each LMDB in a folder of its own is a modality."""
    lmdb_folders = [file.parent for file in sorted(folder.glob("*/data.mdb"))]
    databases = {path.name: open_database(path) for path in lmdb_folders if is_wanted(path.name)}
    videos = []
    for name, rows in grouped(listed, lambda row: row.video).items():
        segments = [row.segment for row in rows]
        needed_s = max(max(segment.start_s, segment.end_s - OVERRUN_S) for segment in segments)
        least_frames = round(fps * needed_s)
        features = {modality: LmdbFeatures(database, name, least_frames) for modality, database in databases.items()}
        frames = min((stored.shape[0] for stored in features.values()), default=-1)
        videos.append(Video(name, fps, features, segments, person_of(name), frames=frames))
    return videos


def _checked_segment(start_s: float, end_s: float, label: str | None, segment_id: str) -> Segment:
    if end_s < start_s:
        raise ValueError(f"it ends at {end_s:g} s, before its start at {start_s:g} s")
    return Segment(start_s, max(end_s, start_s + 0.001), label, segment_id)
