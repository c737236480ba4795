"""From what a user names to recordings: folders are searched, and a GoPro's chapters are put together."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from firsthand.video.images import IMAGE_SUFFIXES, natural_key

VIDEO_SUFFIXES = {f".{one}" for one in "3gp asf avi flv m2ts m4v mkv mov mp4 mpeg mpg mts mxf ogv ts webm wmv".split()}  # noqa: SIM905
RAW_SUFFIXES = {".264", ".265", ".h264", ".h265", ".hevc", ".mjpeg"}
SIDECAR_SUFFIXES = {".lrv", ".thm"}  # a GoPro's small copies of each video
# GX020017 is chapter 2 of video 17. Older cameras begin with GOPR0017, and go on with GP010017.
CHAPTER = re.compile(r"(?P<family>G[HX]|GP)(?P<chapter>\d\d)(?P<video>\d{4})|GOPR(?P<first>\d{4})", re.IGNORECASE)


class Found(NamedTuple):
    """The files of one recording. Of `chapters`, one that is bad or `missing` does not fail the rest."""

    paths: Sequence[Path]
    chapters: bool = False
    missing: Sequence[str] = ()


def find_recordings(inputs: Sequence[Path], join: bool) -> list[Found]:
    named = [one for one in inputs if one.suffix.lower() not in SIDECAR_SUFFIXES] or inputs
    if join:
        found = [own for path in named for own in _put_together(_within(path), whole=path.is_dir())]
        missing = [line for one in found for line in one.missing]
        return [Found([path for one in found for path in one.paths], missing=missing)]
    return _put_together([path for one in named for path in _within(one)], whole=any(map(Path.is_dir, named)))


def _within(path: Path) -> list[Path]:
    """A folder's videos at any depth, or else its folders of frames. Anything else is left for opening to judge."""
    if not path.is_dir():
        return [path]
    files = list(_files(path, set()))
    if videos := [one for one in files if one.suffix.lower() in VIDEO_SUFFIXES | RAW_SUFFIXES]:
        return videos
    folders = list(dict.fromkeys(one.parent for one in files if one.suffix.lower() in IMAGE_SUFFIXES))
    return [path] if path in folders or not folders else folders


def _files(folder: Path, visited: set[Path]) -> Iterator[Path]:
    if folder.resolve() in visited:  # a link that leads back
        return
    visited.add(folder.resolve())
    with suppress(PermissionError):  # such as a card's lost+found
        for path in sorted((one for one in folder.iterdir() if one.name[0] != "."), key=natural_key):
            yield from _files(path, visited) if path.is_dir() else [path]


def _put_together(paths: Sequence[Path], whole: bool) -> list[Found]:
    """With `whole`, the paths are all that there is, so even a lone later chapter lacks its first."""
    groups: dict[object, dict[int, Path]] = {}
    for index, path in enumerate(paths):
        if path.suffix.lower() == ".mp4" and (name := CHAPTER.fullmatch(path.stem)):
            family = (name["family"] or "GP").upper()
            number = int(name["chapter"] or 0) + (family == "GP")
            groups.setdefault((path.parent, family, name["video"] or name["first"]), {})[number] = path
        else:
            groups[index] = {1: path}
    found = []
    for chapters in groups.values():
        files = [chapters[number] for number in sorted(chapters)]
        absent = [number for number in range(1, max(chapters)) if number not in chapters and (whole or files[1:])]
        missing = [f"{_chapter_name(files[-1], number)}: chapter {number} is missing" for number in absent]
        found.append(Found(files, len(files) > 1, missing))
    return found


def _chapter_name(later: Path, number: int) -> Path:
    family, video = later.stem[:2], later.stem[4:]
    if family.upper() == "GP":
        return later.with_stem(f"GOPR{video}" if number == 1 else f"{family}{number - 1:02d}{video}")
    return later.with_stem(f"{family}{number:02d}{video}")
