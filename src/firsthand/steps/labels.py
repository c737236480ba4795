"""The labelled actions of a memory's recordings: those in label files, and those that the memory holds."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from firsthand.base.names import Spellings
from firsthand.base.records import Action
from firsthand.base.spans import grouped
from firsthand.corrections.actions import uncovered
from firsthand.importers.labels.actions import read_actions
from firsthand.query.label_videos import label_videos
from firsthand.store.reader import reading


def read_label_files(path: Path, files: Sequence[Path], tier: str | None) -> list[Action]:
    """Return the actions in label files, on the timelines of the recordings of the memory at `path`."""
    with reading(path) as reader:
        videos = label_videos(reader.recordings())
        predictions = reader.actions(predicted=True) if files else []
    return read_actions(files, videos, tier, predictions)


def known_actions(
    path: Path, from_files: Sequence[Action] = (), with_predicted: bool = False
) -> dict[int, list[Action]]:
    """Return each recording's actions, in order and without overlap. A recording with none has an empty list.

    Where they overlap, those that a user labelled in the memory come first, then those `from_files`, and last the
    predicted ones.
    """
    with reading(path) as reader:
        stored = reader.actions()
    sources = [[action for action in stored if not action.predicted], from_files]
    if with_predicted:
        sources.append([action for action in stored if action.predicted])

    spellings = Spellings()
    known: dict[int, list[Action]] = defaultdict(list)
    for source in sources:
        for recording, actions in by_recording(source).items():
            added = uncovered(respelled(actions, spellings), known[recording])
            known[recording] = sorted([*known[recording], *added], key=lambda action: action.start_s)
    return known


def by_recording(actions: Iterable[Action]) -> dict[int, list[Action]]:
    return grouped(actions, lambda action: action.recording)


def respelled(actions: Iterable[Action], spellings: Spellings) -> list[Action]:
    return [replace(action, label=spellings.of(action.label)) for action in actions]
