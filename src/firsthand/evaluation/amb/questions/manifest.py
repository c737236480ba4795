"""videos.json, which a generated benchmark has beside its questions: the files of each video, and its truth."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from firsthand.base.errors import InputError
from firsthand.evaluation.amb.ground_truth import TRACKS, TrueSpan
from firsthand.evaluation.amb.questions.files import MALFORMED, cause_of, read_json

MANIFEST = "videos.json"


class Listing(NamedTuple):
    files: list[Path]  # joined in this order
    frame_rate: float  # at which the crops' frames are counted
    fps: float | None = None  # of files that carry no times
    spans: tuple[TrueSpan, ...] = ()


def manifest_text(listings: Mapping[str, Listing]) -> str:
    root = os.path.commonpath([file.parent for one in listings.values() for file in one.files])
    videos = {
        name: one._asdict() | {"files": [file.relative_to(root).as_posix() for file in one.files]}
        for name, one in listings.items()
    }
    return json.dumps({"root": root, "videos": videos})


def read_manifest(folder: Path, root: Path | None) -> dict[str, Listing]:
    """Empty for the official benchmark. `root` is where the videos have moved to."""
    if not (file := folder / MANIFEST).exists():
        return {}
    try:
        manifest, listings = read_json(file), {}
        for name, one in manifest["videos"].items():
            files = [folder / (root.absolute() if root else manifest["root"]) / path for path in one["files"]]
            rate, fps = float(one["frame_rate"]), one.get("fps")
            spans = tuple(TrueSpan(track, float(a), float(b), str(label)) for track, a, b, label in one["spans"])
            if not (files and rate > 0 and all(span.track in TRACKS and span.start_s < span.end_s for span in spans)):
                raise ValueError(f"{name} has no files, a frame rate that is not above 0, or a span that is none")
            listings[name] = Listing(files, rate, float(fps) if fps else None, spans)
    except MALFORMED as error:
        raise InputError(f"{file}: {cause_of(error)}") from error
    return listings
