"""How Label Studio gets at the videos without serving a whole disk or a home folder.

It serves files from "local storages", each of which must be a folder strictly inside its "document root".
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePath, PurePosixPath

from firsthand.base.folders import is_broad
from firsthand.base.records import Recording
from firsthand.base.spans import grouped

LOOSE_VIDEOS = "videos"


@dataclass(frozen=True)
class ServedFiles:
    """The videos' place under a document root."""

    root: PurePath | None  # None where no existing folder is narrow enough, so that the user makes one of links
    sources: dict[PurePosixPath, PurePath]  # the folder or video that each name under the root stands for
    addresses: dict[PurePath, PurePosixPath]  # of each video, under the root

    def instructions(self) -> list[str]:
        """Return the lines that tell a user how to set Label Studio up."""
        if not self.sources:
            return []
        if self.root:
            (folder,) = self.sources.values()
            return [f"Label Studio's document root: {self.root}", f"Its local storage: {folder}"]
        storages = dict.fromkeys(name.parts[0] for name in self.sources)
        return [
            "Make an empty folder for Label Studio's document root, and link, mount or copy into it:",
            *(f"  {source} as {name}" for name, source in self.sources.items()),
            f"Its local storage, in that folder: {', '.join(storages)}",
        ]


def served_files(recordings: Sequence[Recording]) -> ServedFiles:
    """Return where the recordings' videos are to be served."""
    return plan_serving([Path(file) for recording in recordings for file in recording.files])


def plan_serving(videos: Sequence[PurePath]) -> ServedFiles:
    """Put the videos under their common folder or, where that is too broad, under several narrower ones."""
    sources: dict[PurePosixPath, PurePath] = {}
    addresses: dict[PurePath, PurePosixPath] = {}
    taken: set[str] = set()
    for source, source_videos in _narrow_sources(sorted(set(videos))):
        is_loose = source_videos == [source]
        name = _free_name(PurePosixPath(LOOSE_VIDEOS if is_loose else "", source.name), taken)
        taken.add(str(name).casefold())
        if is_loose:
            taken.add(LOOSE_VIDEOS)
        sources[name] = source
        addresses |= {video: name.joinpath(*video.relative_to(source).parts) for video in source_videos}

    parents = [source.parent for source in sources.values()]
    has_root = len(parents) == 1 and not is_broad(parents[0])
    return ServedFiles(parents[0] if has_root else None, sources, addresses)


def _narrow_sources(videos: list[PurePath]) -> Iterator[tuple[PurePath, list[PurePath]]]:
    """Yield each video that lies loose in a broad folder, and then each folder to serve, each with its videos."""
    yield from ((video, [video]) for video in videos if is_broad(video.parent))
    in_folders = (video for video in videos if not is_broad(video.parent))
    for neighbours in grouped(in_folders, _top_narrow_folder).values():
        yield _common_folder(neighbours), neighbours


def _common_folder(videos: list[PurePath]) -> PurePath:
    return next(folder for folder in videos[0].parents if all(video.is_relative_to(folder) for video in videos))


def _top_narrow_folder(video: PurePath) -> PurePath:
    return next(folder for folder in reversed(video.parents) if not is_broad(folder))


def _free_name(name: PurePosixPath, taken: set[str]) -> PurePosixPath:
    numbered = (name.with_stem(f"{name.stem}-{number}") if number > 1 else name for number in count(1))
    return next(candidate for candidate in numbered if str(candidate).casefold() not in taken)
