"""Predicted timelines as text files."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from firsthand.actions.data.dataset import Segment, Video
from firsthand.base.errors import OutputError
from firsthand.base.outputs import save_files


def prediction_path(folder: Path, video: Video) -> Path:
    """Return the file for a video's prediction, or raise OutputError if its name would lead out of the folder."""
    if Path(video.name).name != video.name:
        raise OutputError(f"the video {video.name!r} cannot give its name to a file")
    return folder / f"{video.name}.txt"


def write_predictions(
    folder: Path,
    videos: Sequence[Video],
    timelines: Mapping[str, Sequence[Segment]],
    *,
    overwrite: bool = False,
    inputs: Collection[Path] = (),
) -> None:
    """Write NAME.txt with a label a frame, like MS-TCN's ground truth. A frame with no prediction has an empty line."""
    writers = {}
    for video in videos:
        if video.name in timelines:
            predicted = replace(video, segments=timelines[video.name])
            writers[prediction_path(folder, video)] = partial(_write_frame_labels, predicted)
    save_files(writers, overwrite=overwrite, inputs=inputs, make_folders=True)


def _write_frame_labels(video: Video, path: Path) -> None:
    classes = sorted({str(segment.label) for segment in video.segments})
    lines = [f"{name}\n" for name in (*classes, "")]  # UNLABELLED is -1, and so takes the last
    path.write_bytes("".join(lines[label] for label in video.frame_labels(classes)).encode("utf-8"))
