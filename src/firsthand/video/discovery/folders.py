"""Searching a folder for videos and for folders of frames."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from firsthand.base.file_kinds import is_video
from firsthand.video.cameras import CAMERA_SUFFIXES, PROXY_SUFFIXES, is_still
from firsthand.video.decoding.frame_names import natural_key
from firsthand.video.images import IMAGE_SUFFIXES

VIDEO_SUFFIXES = {
    *(".3gp", ".asf", ".avi", ".dv", ".flv", ".m2t", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg"),
    *(".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m"),
    *CAMERA_SUFFIXES,
}
RAW_SUFFIXES = {".264", ".265", ".h264", ".h265", ".hevc", ".mjpeg", ".mjpg"}
# These may begin as a video does, and are none.
LOOKALIKE_SUFFIXES = {".avif", ".bin", ".cr3", ".heic", ".heif", ".ico", ".m4a", ".raw", ".time", ".time_aux", ".ttf"}
# What operating systems and network drives keep, besides names that begin with a dot. In lower case.
SYSTEM_NAMES = {
    *("$recycle.bin", "recycler", "recycled", "system volume information", "found.000"),
    *("__macosx", "network trash folder", "temporary items", "lost+found", "lost.dir"),
    *("@eadir", "@recycle", "@recently-snapshot", "#recycle", "#snapshot"),
}
# Among videos, fewer numbered images than this are taken for frames only if the user gave a frame rate.
FEWEST_FRAMES = 10


@dataclass
class FolderContents:
    """What a folder holds at any depth, in natural order."""

    videos: list[Path] = field(default_factory=list)
    frame_folders: list[Path] = field(default_factory=list)
    unreadable: list[Path] = field(default_factory=list)
    left_out: dict[Path, str] = field(default_factory=dict)  # with what each is


def search_folder(root: Path, has_fps: bool) -> FolderContents:
    """Return the footage under `root`. `has_fps` says that the user gave a frame rate, and so expects frames."""
    contents = FolderContents()
    images: dict[Path, list[Path]] = defaultdict(list)
    for file in _files(root, set(), contents.unreadable):
        suffix = file.suffix.lower()
        if suffix in VIDEO_SUFFIXES or suffix in RAW_SUFFIXES or suffix in PROXY_SUFFIXES:
            contents.videos.append(file)
        elif suffix in IMAGE_SUFFIXES:
            images[file.parent].append(file)
        elif what := _other_footage(file):
            contents.left_out[file] = what

    video_names = {video.with_suffix("") for video in contents.videos}
    for folder, files in images.items():
        if contents.videos:
            what = _why_not_frames(folder, files, video_names, has_fps)
        else:
            is_cover = folder == root and len(images) > 1 and _longest_series(files) == 1
            what = "single images" if is_cover else None
        if what:
            contents.left_out[files[0] if len(files) == 1 else folder / f"*{files[0].suffix}"] = what
        else:
            contents.frame_folders.append(folder)
    return contents


def _files(folder: Path, visited: set[Path], unreadable: list[Path]) -> list[Path]:
    """Return the files under `folder`, and add the folders that cannot be listed to `unreadable`."""
    if folder.resolve() in visited:  # a link that leads back
        return []
    visited.add(folder.resolve())
    try:
        entries = [(path, path.is_dir()) for path in folder.iterdir() if not _belongs_to_system(path)]
    except OSError:
        unreadable.append(folder)
        return []

    files = []
    for path, is_folder in sorted(entries, key=lambda entry: (natural_key(entry[0]), entry[0].name)):
        files += _files(path, visited, unreadable) if is_folder else [path]
    return files


def _belongs_to_system(path: Path) -> bool:
    return path.name.startswith(".") or path.name.lower() in SYSTEM_NAMES


def _other_footage(file: Path) -> str | None:
    """Return what a file with an unknown suffix is, if it may be footage."""
    if not file.exists():
        return "a link that leads nowhere"
    try:
        looks_like_video = file.suffix.lower() not in LOOKALIKE_SUFFIXES and is_video(file)
    except OSError:
        return "a file that cannot be read"
    return "perhaps a video, with an unknown suffix" if looks_like_video else None


def _why_not_frames(folder: Path, images: list[Path], video_names: set[Path], has_fps: bool) -> str | None:
    """Return what the images of a folder among videos are, unless they are a recording."""
    frames = [image for image in images if not is_still(image)]
    if _longest_series(frames) < (2 if has_fps else FEWEST_FRAMES):
        return "photos or single images"
    if folder.parent / re.sub(r"[ _.-]frames$", "", folder.name) in video_names:
        return "the frames of the video of that name"
    return None


def _longest_series(images: list[Path]) -> int:
    """Return the most images whose names differ only in their numbers."""
    series = Counter(re.sub("[0-9]+", "0", image.name) for image in images)
    return max(series.values(), default=0)
