"""Finding the files of the videos that questions name."""

import os
import re
from functools import cached_property
from pathlib import Path

from firsthand.base.errors import InputError
from firsthand.base.spans import grouped
from firsthand.evaluation.amb.questions.manifest import VideoListing
from firsthand.evaluation.amb.videos import ODD_RATES, epic_frame_rate, frame_rate, recording_of
from firsthand.video.discovery.folders import VIDEO_SUFFIXES

FIRST_FRAME = "frame_0000000001.jpg"
EPIC_NAME = re.compile(r"P\d\d_\d+")


class VideoFinder:
    """Finds a video by its name: in the manifest's listings, or else anywhere under `root`."""

    def __init__(self, listings: dict[str, VideoListing], root: Path | None, fps: float | None) -> None:
        self._listings = listings
        self._root = root
        self._fps = fps

    def find(self, name: str) -> VideoListing:
        """Return the video's files and frame rate, or raise InputError."""
        if name in self._listings:
            return self._listings[name]
        paths = self._paths_by_name.get(name)
        if not paths:
            raise InputError(f"no video or frame folder of this name is under {self._root}")
        # A video gives sharper crops, but only a frame folder can be read at another rate than it was shot at.
        prefers_folder = name in ODD_RATES
        path = min(paths, key=lambda path: (path.is_dir() != prefers_folder, path))
        if path.is_dir():
            fps = self._fps or epic_frame_rate(name)
            return VideoListing([path], fps, fps)
        return VideoListing([path], frame_rate(recording_of([path], self._fps)), self._fps)

    @cached_property
    def _paths_by_name(self) -> dict[str, list[Path]]:
        if not self._root:
            return {}
        found = []
        visited = set()
        for folder, subfolders, files in os.walk(self._root, followlinks=True):
            here = Path(folder)
            frame_folders = [name for name in subfolders if os.access(here / name / FIRST_FRAME, os.R_OK)]
            found += [here / name for name in files if Path(name).suffix.lower() in VIDEO_SUFFIXES]
            found += [here / name for name in frame_folders]
            # A video's own folder holds a hundred thousand files, and links may form a loop.
            visited.add(here.resolve())
            deeper = [name for name in subfolders if name not in frame_folders and not EPIC_NAME.fullmatch(name)]
            subfolders[:] = [name for name in deeper if (here / name).resolve() not in visited]
        return grouped(found, lambda path: path.stem)
