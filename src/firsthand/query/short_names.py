"""Names that tell recordings apart without saying where their files lie, for what gets passed on to others."""

from collections.abc import Sequence
from pathlib import PurePath, PurePosixPath, PureWindowsPath

from firsthand.base.folders import is_broad
from firsthand.base.records import Recording
from firsthand.base.spans import grouped

MOST_FOLDERS = 2


def short_names(recordings: Sequence[Recording]) -> dict[int, str]:
    """Return each recording's name by id. Namesakes get their last folders, or their ids where those do not help."""
    names: dict[int, str] = {}
    for namesakes in grouped(recordings, lambda recording: _name(recording, 0).casefold()).values():
        for folder_count in range(MOST_FOLDERS + 1):
            tried = {recording.id: _name(recording, folder_count) for recording in namesakes}
            if len({name.casefold() for name in tried.values()}) == len(namesakes):
                names |= tried
                break
        else:
            names |= {recording.id: f"{_name(recording, 0)} #{recording.id}" for recording in namesakes}
    return names


def _name(recording: Recording, folder_count: int) -> str:
    first, *others = recording.files
    path: PurePath = PureWindowsPath(first)  # the memory may come from another system
    if not path.drive:
        path = PurePosixPath(first)
    # A top folder would complete the path, and a home folder is named after its owner.
    folders = [folder.name for folder in path.parents[:-2] if not is_broad(folder)]
    shown = folders[:folder_count] if path.is_absolute() else []  # a stream has an address, not folders
    name = "/".join([*reversed(shown), path.name])
    return f"{name} and {len(others)} more" if others else name
