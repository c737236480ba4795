"""From what a user names to recordings: folders are searched, parts are put together, and copies are left out."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from pathlib import Path

from firsthand.base.errors import InputError
from firsthand.video.cameras import SceneName, extra_kind, scene_name
from firsthand.video.decoding.file import VideoFile, comment_of
from firsthand.video.discovery.folders import search_folder
from firsthand.video.playback.encoding import SIGNATURE

# Names give the time in whole seconds, and a camera needs longer than this to stop and start again.
FOLLOWS_ON_S = 1.5
MOST_MISSING_NAMED = 20


@dataclass(frozen=True)
class DiscoveredRecording:
    """The files of one recording. Of `chapters`, one that is bad or `missing` does not fail the rest."""

    paths: Sequence[Path]
    chapters: bool = False
    missing: Sequence[str] = ()
    error: str | None = None  # why there is nothing to open


@dataclass(frozen=True)
class Discovery:
    """The recordings among the inputs, and the files that were left out, by what they are."""

    recordings: list[DiscoveredRecording]
    left_out: dict[str, list[Path]]


def find_recordings(inputs: Sequence[Path], join: bool = False, has_fps: bool = False) -> Discovery:
    """Return the recordings in the order of the inputs. With `join` they are all one.

    A small copy, an eye video or an export is a recording only if the inputs name nothing but such files.
    """
    left_out: dict[Path, str] = {}
    footage = {path: _footage_in(path, has_fps, left_out) for path in inputs}
    extras = _extras_among([path for paths in footage.values() for path in paths])
    if not all(path in extras for path in inputs):
        left_out |= extras

    kept = {path: [file for file in files if file not in left_out] for path, files in footage.items()}
    empty = [_nothing_in(path) for path, files in kept.items() if not files and path.is_dir()]
    if join:
        groups = [found for path in inputs for found in _group_parts(kept[path], whole=path.is_dir())]
        paths = [path for found in groups for path in found.paths]
        missing = [line for found in groups for line in found.missing]
        recordings = empty or [DiscoveredRecording(paths, missing=missing)]
    else:
        paths = [file for path in inputs for file in kept[path]]
        recordings = _group_parts(paths, whole=any(path.is_dir() for path in inputs)) + empty

    by_kind = defaultdict(list)
    for path, what in left_out.items():
        by_kind[what].append(path)
    return Discovery(recordings, dict(by_kind))


def _footage_in(path: Path, has_fps: bool, left_out: dict[Path, str]) -> list[Path]:
    """Return a folder's videos and folders of frames. Opening judges anything else, and says why it cannot be read."""
    if not path.is_dir():
        return [path]
    contents = search_folder(path, has_fps)
    left_out |= contents.left_out
    return contents.videos + contents.frame_folders + contents.unreadable


def _nothing_in(folder: Path) -> DiscoveredRecording:
    return DiscoveredRecording([folder], error=f"{folder}: the folder holds no videos and no images to index")


def _extras_among(paths: Sequence[Path]) -> dict[Path, str]:
    """Return the files that are no recordings, with what each is."""
    names = {path: scene_name(path) for path in paths}
    recordings = {name.recording for name in names.values() if name}
    extras = {}
    for path, name in names.items():
        if what := extra_kind(path, recordings):
            extras[path] = what
        elif path.suffix.lower() == ".thm":
            extras[path] = "a preview picture"
        elif name is None and path.suffix.lower() == ".mp4" and comment_of(path) == SIGNATURE:
            extras[path] = "a video that firsthand exported"
    return extras


def _group_parts(paths: Sequence[Path], whole: bool) -> list[DiscoveredRecording]:
    """Group the parts of each recording. With `whole`, the paths are all there is, so a lone part 2 lacks part 1."""
    groups: dict[object, dict[int, SceneName] | Path] = {}  # a camera's parts by their number, or else a lone file
    for position, path in enumerate(paths):
        name = scene_name(path)
        parts = groups.setdefault(name.recording, {}) if name else None
        if name and isinstance(parts, dict) and name.part not in parts:
            parts[name.part] = name
        else:
            groups[position] = path

    recordings = []
    for group in groups.values():
        if isinstance(group, Path):
            recordings.append(DiscoveredRecording([group]))
            continue
        in_order = [group[part] for part in sorted(group)]
        for names in _unbroken_runs(in_order):
            missing = _missing_parts(names) if whole or len(names) > 1 else []
            recordings.append(DiscoveredRecording([name.path for name in names], len(names) > 1, missing))
    return recordings


def _unbroken_runs(names: list[SceneName]) -> list[list[SceneName]]:
    """Divide files into recordings, for a camera whose names alone do not."""
    start_format = names[0].camera.start_format
    if start_format is None:
        return [names]
    runs = [[names[0]]]
    for earlier, later in pairwise(names):
        if _follows_on(earlier, later, start_format):
            runs[-1].append(later)
        else:
            runs.append([later])
    return runs


def _follows_on(earlier: SceneName, later: SceneName, start_format: str) -> bool:
    """Return whether `later` has the next number, and begins when `earlier` ends."""
    if later.part != earlier.part + 1:
        return False
    try:
        earlier_start, later_start = (datetime.strptime(name.match["start"], start_format) for name in (earlier, later))
        duration_s = VideoFile(earlier.path, None).duration_s
    except (ValueError, OSError, InputError):
        return False
    return abs((later_start - earlier_start).total_seconds() - duration_s) <= FOLLOWS_ON_S


def _missing_parts(names: list[SceneName]) -> list[str]:
    """Return a line for each part that should lie before the last of `names`, and is not there."""
    last = names[-1]
    first_part = last.camera.first_part
    numbers = {name.part for name in names}
    if first_part is None:
        first_part = names[0].part

    lines = []
    for part in range(first_part, min(last.part, first_part + len(names) + MOST_MISSING_NAMED)):
        if part not in numbers:
            lines.append(f"{last.sibling(part)}: chapter {part - first_part + 1} is missing")
    return lines
