"""Where a recording, or one of its files, lies on the timelines, by what a table of labels calls it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from firsthand.errors import SettingError
from firsthand.memory.records import Recording
from firsthand.query.names import file_names, plain_path


class Extent(NamedTuple):
    recording: int
    offset_s: float
    length_s: float


class Extents:
    def __init__(self, recordings: Sequence[Recording]) -> None:
        self.recordings = {one.id: one for one in recordings}
        self._named = defaultdict[str, set[Extent]](set)
        for recording in recordings:
            self._named[str(recording.id)].add(Extent(recording.id, 0.0, recording.duration_s))
            for part in recording.parts:
                length_s = part.duration_s if recording.parts[1:] else recording.duration_s
                for name in file_names(part.path):
                    self._named[name].add(Extent(recording.id, part.offset_s, length_s))

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._named

    def find(self, name: str) -> Extent:
        if name not in self:
            raise SettingError(f"the recording {name!r} is not among the videos")
        if len(extents := self._named[_key(name)]) > 1:
            raise SettingError(f"the recording {name!r} fits several files; give more of its path")
        return next(iter(extents))


def _key(name: str) -> str:
    return plain_path(name).removesuffix(".0")  # a spreadsheet may save the id 1 as 1.0
