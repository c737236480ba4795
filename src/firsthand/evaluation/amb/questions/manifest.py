"""videos.json, which a generated benchmark has beside its questions: the files of each video, and its true spans."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from firsthand.base.errors import InputError
from firsthand.evaluation.amb.ground_truth import TRACKS, TrueSpan
from firsthand.evaluation.amb.json_files import read_json

MANIFEST = "videos.json"


class VideoListing(NamedTuple):
    """Where a benchmark's video is, and how its frames are counted."""

    files: list[Path]  # joined in this order
    frame_rate: float  # at which the crops' frames are counted
    fps: float | None = None  # of files that carry no times
    spans: tuple[TrueSpan, ...] = ()


class _ManifestVideo(msgspec.Struct):
    files: list[str]
    frame_rate: float
    spans: list[tuple[str, float, float, Any]]
    fps: float | None = None


class _Manifest(msgspec.Struct):
    videos: dict[str, _ManifestVideo]
    root: str = ""


def manifest_text(listings: Mapping[str, VideoListing]) -> str:
    """Return the manifest, with the files relative to their common folder, so that they can be moved together."""
    root = os.path.commonpath([file.parent for listing in listings.values() for file in listing.files])
    videos = {}
    for name, listing in listings.items():
        files = [file.relative_to(root).as_posix() for file in listing.files]
        videos[name] = listing._asdict() | {"files": files}
    return json.dumps({"root": root, "videos": videos})


def read_manifest(folder: Path, root: Path | None) -> dict[str, VideoListing]:
    """Return the videos by name, or none for the official benchmark. `root` is where they have moved to."""
    file = folder / MANIFEST
    if not file.exists():
        return {}
    try:
        manifest = msgspec.convert(read_json(file), _Manifest, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{file}: it is not laid out as expected ({error})") from error
    if not root and not manifest.root:
        raise InputError(f"{file}: it has no 'root'")

    video_folder = root.absolute() if root else folder / manifest.root
    listings = {}
    for name, video in manifest.videos.items():
        files = [video_folder / path for path in video.files]
        spans = tuple(TrueSpan(track, start_s, end_s, str(label)) for track, start_s, end_s, label in video.spans)
        spans_are_sound = all(span.track in TRACKS and span.start_s < span.end_s for span in spans)
        if not (files and video.frame_rate > 0 and spans_are_sound):
            raise InputError(f"{file}: {name} has no files, a frame rate that is not above 0, or a span that is none")
        listings[name] = VideoListing(files, video.frame_rate, video.fps or None, spans)
    return listings
