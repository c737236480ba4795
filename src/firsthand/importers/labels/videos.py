"""Finding a memory's video by what a label file says of it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import takewhile
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from firsthand.base.errors import SettingError
from firsthand.base.records import RecordedFile, Recording
from firsthand.importers.labels.annotation import VideoReference

VIDEO_NAME = re.compile(r".\.(mp4|m4v|mov|avi|mkv|webm|mpe?g|mts|m2ts|ts|wmv|insv|lrv|360|flv|3gp|mxf|ogv)$", re.I)
FrameRate = Callable[[RecordedFile], float | None]
PathParts = tuple[str, ...]


class Extent(NamedTuple):
    """Where a recording, or one of its files, lies on that recording's timeline."""

    recording: int
    offset_s: float
    length_s: float


class Videos:
    """The videos of a memory. `frame_rate` is asked only if a label file counts in frames."""

    def __init__(self, recordings: Sequence[Recording], frame_rate: FrameRate = lambda file: file.fps) -> None:
        self.recordings = {recording.id: recording for recording in recordings}
        self.frame_rate = cache(frame_rate)
        self._paths: dict[Extent, PathParts] = {}
        self._by_name = defaultdict[str, list[Extent]](list)
        for recording in recordings:
            for file in recording.parts:
                length_s = file.duration_s if recording.parts[1:] else recording.duration_s
                extent = Extent(recording.id, file.offset_s, length_s)
                self._paths[extent] = path_parts(file.path)
                name = self._paths[extent][-1]
                for key in {name, PurePosixPath(name).stem}:
                    self._by_name[key].append(extent)

    def whole(self, recording: int) -> Extent:
        return Extent(recording, 0.0, self.recordings[recording].duration_s)

    def file(self, extent: Extent) -> RecordedFile:
        return self.recordings[extent.recording].part_at(extent.offset_s)

    def named(self, name: str) -> list[Extent]:
        """Return the files of this name whose folders agree best with it. A path may be another computer's."""
        parts = path_parts(name)
        if parts and parts[-1] not in self._by_name:
            parts = path_parts(unquote(name))
        namesakes = self._by_name.get(parts[-1], []) if parts else []
        depths = {extent: self.shared_depth(parts, extent) for extent in namesakes}
        best = max(depths.values(), default=0)
        return [extent for extent in namesakes if depths[extent] == best and not self._contradicts(parts, extent)]

    def is_name(self, cell: str) -> bool:
        """Return whether a cell is plainly a video's name. A number could be anything."""
        return not cell.isdecimal() and bool(VIDEO_NAME.search(cell) or self.named(cell))

    def with_folder_or_tag(self, hints: Iterable[str]) -> list[Extent]:
        """Return the recordings that have a folder or a tag called after one of `hints`."""
        wanted = set(map(_path_key, hints))
        recordings = {extent.recording for extent in self._paths if wanted & self._folders_and_tags(extent)}
        return [self.whole(recording) for recording in sorted(recordings)]

    def shared_depth(self, parts: PathParts, extent: Extent) -> int:
        """Return how many folders, counted up from the file, a path shares with a video's."""
        folders = zip(reversed(parts[:-1]), reversed(self._paths[extent][:-1]), strict=False)
        return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], folders))

    def find(self, reference: VideoReference) -> Extent | None:
        """Return the video on which all of `reference` agrees, or None if the memory lacks it.

        Raises SettingError if it fits several videos, or contradicts itself.
        """
        if reference.names:
            candidates = self._by_names(reference)
        elif reference.number:
            candidates = self._by_number(reference.number)
        else:
            candidates = self._by_observation(reference.observation)
        for hint in filter(None, (*reference.hints, reference.observation)):
            candidates = self._narrowed(candidates, _path_key(hint))
        if candidates[1:] and reference.names:
            numbered = [extent for extent in candidates if str(extent.recording) == reference.number]
            candidates = numbered or candidates
        if candidates[1:]:
            paths = " and ".join(self.file(extent).path for extent in candidates[:2])
            raise SettingError(f"{describe(reference)!r} fits several files, such as {paths}; name its folder too")
        return candidates[0] if candidates else None

    def _by_names(self, reference: VideoReference) -> list[Extent]:
        found = {name: self.named(name) for name in reference.names}
        # A name without a suffix that fits nothing may be a data set's own id for the same video.
        telling = {name: extents for name, extents in found.items() if extents or VIDEO_NAME.search(name)}
        if not telling or not all(telling.values()):
            return []
        observed = [] if reference.observation.isdecimal() else self.named(reference.observation)
        if observed:
            recordings = {extent.recording for extent in observed}
            if not any(extent.recording in recordings for extents in telling.values() for extent in extents):
                telling[reference.observation] = observed
        agreed = set.intersection(*map(set, telling.values()))
        if not agreed:
            raise SettingError(f"it names different videos: {' and '.join(map(repr, telling))}")
        return sorted(agreed)

    def _by_number(self, number: str) -> list[Extent]:
        by_name = self.named(number)
        by_id = [self.whole(recording) for recording in self.recordings if str(recording) == number]
        return sorted({*by_name, *by_id})

    def _by_observation(self, observation: str) -> list[Extent]:
        """An observation may be called after its video, alone or among other words."""
        words = [word for word in _path_key(observation).split() if not word.isdecimal()]
        return self.named(observation) or sorted({extent for word in words for extent in self.named(word)})

    def _contradicts(self, parts: PathParts, extent: Extent) -> bool:
        """Return whether the two paths part at folders such as p01 and p02."""
        stored = self._paths[extent]
        parting = self.shared_depth(parts, extent) + 2
        return parting <= min(len(parts), len(stored)) and _are_siblings(parts[-parting], stored[-parting])

    def _narrowed(self, candidates: list[Extent], hint: str) -> list[Extent]:
        """Keep the videos with a folder or a tag called `hint`, or else those that are not plainly someone else's."""
        names = {extent: self._folders_and_tags(extent) for extent in candidates}
        if fitting := [extent for extent in candidates if hint in names[extent]]:
            return fitting
        if hint.isdecimal():
            return candidates
        return [extent for extent in candidates if not any(_are_siblings(hint, name) for name in names[extent])]

    def _folders_and_tags(self, extent: Extent) -> set[str]:
        tags = self.recordings[extent.recording].tags
        return {*self._paths.get(extent, ())[-3:-1], *(_path_key(tag.rpartition("=")[2]) for tag in tags)}


def describe(reference: VideoReference) -> str:
    """Return what a message calls the video."""
    name = reference.names[0] if reference.names else reference.number or reference.observation
    return f"{name} ({', '.join(reference.hints)})".strip() if reference.hints else name


def path_parts(name: str) -> PathParts:
    """Split a path of any system, or a URL, into folders and a name, all in lower case."""
    return tuple(part for part in re.split(r"[\\/]", _path_key(name)) if part not in ("", ".", "..", "file:"))


def _are_siblings(first: str, second: str) -> bool:
    """Return whether two names differ only in their numbers."""
    words = [re.split(r"\d+", name) for name in (first, second)]
    numbers = [[digits.lstrip("0") for digits in re.findall(r"\d+", name)] for name in (first, second)]
    return words[0] == words[1] and numbers[0] != numbers[1]


def _path_key(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold().strip()
