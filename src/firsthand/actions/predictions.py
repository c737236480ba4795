"""Predicted timelines as text files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from firsthand.actions.data import Segment, Video
from firsthand.base.outputs import make_folder, save_file
from firsthand.errors import OutputError


def write_predictions(folder: Path, videos: Sequence[Video], timelines: Mapping[str, Sequence[Segment]]) -> None:
    """NAME.txt with a label a frame, like MS-TCN's ground truth. A frame with no prediction has an empty line."""
    if folder.resolve().name == "groundTruth":
        raise OutputError(f"{folder}: holds the true labels, which are not overwritten")
    make_folder(folder)
    for video in videos:
        if video.name in timelines:
            if Path(video.name).name != video.name:
                raise OutputError(f"the video {video.name!r} cannot give its name to a file")
            classes = sorted({str(one.label) for one in timelines[video.name]})
            lines = [f"{name}\n" for name in (*classes, "")]
            labels = replace(video, segments=timelines[video.name]).frame_labels(classes)
            save_file(folder / f"{video.name}.txt", "".join(lines[label] for label in labels).encode())
