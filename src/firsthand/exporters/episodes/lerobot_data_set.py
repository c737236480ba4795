"""Episodes in the files of a LeRobot data set, version 3.0. Importing this loads pyarrow and the video decoder."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
from pyarrow import parquet

from firsthand.base.geometry import SIDES
from firsthand.base.outputs import Write
from firsthand.base.progress import Progress
from firsthand.exporters.episodes.camera import LEVELS, choose_camera
from firsthand.exporters.episodes.cutting import Episode
from firsthand.exporters.episodes.frames import episode_frames
from firsthand.exporters.job import ExportJob
from firsthand.exporters.text import csv_text, legible
from firsthand.store.reader import reading

VIDEO_KEY = "observation.images.head"
DATA_PATH = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
VIDEO_PATH = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"
FILES_IN_A_CHUNK = 1000
QUANTILES = {"q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}

STATE = ["left_x", "left_y", "right_x", "right_y", "left_holds", "right_holds"]
THINGS = ["left_hand", "right_hand", "object"]
ELEMENT_NAMES = {
    "observation.state": STATE,
    "action": STATE,
    "seen": THINGS,
    **{f"box.{thing}": ["x0", "y0", "x1", "y1"] for thing in THINGS},
}
# LeRobot reads the tasks with pandas, and looks for the sentences in the table's index.
TASK_AS_INDEX = {
    "index_columns": ["task"],
    "columns": [
        {
            "name": "task_index",
            "field_name": "task_index",
            "pandas_type": "int64",
            "numpy_type": "int64",
            "metadata": None,
        },
        {"name": "task", "field_name": "task", "pandas_type": "unicode", "numpy_type": "object", "metadata": None},
    ],
}

FeatureColumns = dict[str, np.ndarray]  # each is [frames] or [frames, elements]


class LeRobotDataSet:
    """Works out every frame's features when it is made, and gives a writer for each file."""

    def __init__(self, job: ExportJob, episodes: Sequence[Episode]) -> None:
        self._job = job
        self._episodes = episodes
        self._camera = choose_camera(episodes, job.episodes)
        tasks = dict.fromkeys(episode.task for episode in episodes)
        self._task_indexes = {task: index for index, task in enumerate(tasks)}
        self._columns: list[FeatureColumns] = []
        self._descriptions: list[dict[str, Any]] = []
        self._first_frames = [0]  # of each episode in the whole data set, and then the total
        self._colour_counts: dict[int, np.ndarray] = {}
        for index, episode in enumerate(episodes):
            self._add(index, episode)

    def writers(self) -> dict[str, Write]:
        """Return the writers by file name. They must run in this order: the statistics come from the videos."""
        videos: dict[str, Write] = {
            VIDEO_PATH.format(video_key=VIDEO_KEY, **_video_position(index)): partial(self._write_video, index)
            for index in range(len(self._episodes))
        }
        return videos | {
            DATA_PATH.format(chunk_index=0, file_index=0): self._write_frames,
            "meta/episodes/chunk-000/file-000.parquet": self._write_episodes,
            "meta/tasks.parquet": self._write_tasks,
            "meta/stats.json": self._write_statistics,
            "meta/info.json": self._write_info,
            "episodes.csv": self._write_listing,
        }

    def _add(self, index: int, episode: Episode) -> None:
        with reading(self._job.memory_path) as reader:
            frames = episode_frames(reader, episode, self._camera.fps, self._job.sample_step_s)
        boxes = self._camera.placed_boxes(episode.recording, frames.times_s, frames.boxes).astype(np.float32)
        paths = [_path(boxes[:, hand]) for hand in range(len(SIDES))]
        state = np.hstack([*paths, frames.holding]).astype(np.float32)
        numbers = np.arange(len(state), dtype=np.int64)
        self._columns.append(
            {
                "observation.state": state,
                "action": np.vstack([state[1:], state[-1:]]),
                **{f"box.{thing}": np.nan_to_num(boxes[:, column]) for column, thing in enumerate(THINGS)},
                "seen": ~np.isnan(boxes[:, :, 0]),
                "recording_time_s": frames.times_s,
                "timestamp": (numbers / self._camera.fps).astype(np.float32),
                "frame_index": numbers,
                "episode_index": np.full_like(numbers, index),
                "index": self._first_frames[-1] + numbers,
                "task_index": np.full_like(numbers, self._task_indexes[episode.task]),
            }
        )
        self._first_frames.append(self._first_frames[-1] + len(numbers))
        self._descriptions.append(
            {
                "episode_index": index,
                "length": len(numbers),
                "grasp_frame": frames.grasp_frame,
                "release_frame": frames.release_frame,
                "start_seen": episode.start_seen,
                "end_seen": episode.end_seen,
                "hands": "; ".join(sorted({str(hold.hand) for hold in episode.holds})),
                "object": episode.object.id,
                "name_source": episode.name_source,
                "recording": episode.recording.id,
                "recording_name": legible(episode.recording.name),
                "start_s": episode.shown.start_s,
                "end_s": episode.shown.end_s,
            }
        )

    def _write_video(self, index: int, draft: Path) -> None:
        times_s = self._columns[index]["recording_time_s"]
        self._colour_counts[index] = self._camera.write_video(draft, self._episodes[index].recording, times_s)
        fps = self._camera.fps
        self._job.progress(Progress(("episodes",), self._first_frames[index + 1] / fps, self._first_frames[-1] / fps))

    def _write_frames(self, draft: Path) -> None:
        schema = _as_table(self._columns[0]).schema
        with draft.open("wb") as file, parquet.ParquetWriter(file, schema) as writer:
            for columns in self._columns:  # a row group for each episode, so that one can be read alone
                writer.write_table(_as_table(columns))

    def _write_episodes(self, draft: Path) -> None:
        rows = []
        for index, description in enumerate(self._descriptions):
            statistics = self._statistics([index])
            video = _video_position(index) | {
                "from_timestamp": 0.0,
                "to_timestamp": description["length"] / self._camera.fps,
            }
            rows.append(
                {
                    **description,
                    "tasks": [self._episodes[index].task],
                    "dataset_from_index": self._first_frames[index],
                    "dataset_to_index": self._first_frames[index + 1],
                    "data/chunk_index": 0,
                    "data/file_index": 0,
                    "meta/episodes/chunk_index": 0,
                    "meta/episodes/file_index": 0,
                    **{f"videos/{VIDEO_KEY}/{name}": value for name, value in video.items()},
                    **{f"stats/{key}/{name}": value for key in statistics for name, value in statistics[key].items()},
                }
            )
        _write_table(draft, pyarrow.Table.from_pylist(rows))

    def _write_tasks(self, draft: Path) -> None:
        columns = {"task_index": list(self._task_indexes.values()), "task": list(self._task_indexes)}
        _write_table(draft, pyarrow.table(columns, metadata={"pandas": json.dumps(TASK_AS_INDEX)}))

    def _write_statistics(self, draft: Path) -> None:
        draft.write_bytes(json.dumps(self._statistics(range(len(self._episodes)))).encode())

    def _write_info(self, draft: Path) -> None:
        width, height = self._camera.size
        video = {
            "dtype": "video",
            "shape": [height, width, 3],
            "names": ["height", "width", "channels"],
            "info": {
                "video.height": height,
                "video.width": width,
                "video.codec": "h264",
                "video.pix_fmt": "yuv420p",
                "video.is_depth_map": False,
                "video.fps": self._camera.fps,
                "video.channels": 3,
                "has_audio": False,
            },
        }
        features = {
            key: {"dtype": values.dtype.name, "shape": values.shape[1:] or [1], "names": ELEMENT_NAMES.get(key)}
            for key, values in self._columns[0].items()
        }
        info = {
            "codebase_version": "v3.0",
            "robot_type": "human",
            "total_episodes": len(self._episodes),
            "total_frames": self._first_frames[-1],
            "total_tasks": len(self._task_indexes),
            "chunks_size": FILES_IN_A_CHUNK,
            "data_files_size_in_mb": 100,  # these two tell LeRobot when to start a new file, if it adds episodes
            "video_files_size_in_mb": 200,
            "fps": self._camera.fps,
            "splits": {"train": f"0:{len(self._episodes)}"},
            "data_path": DATA_PATH,
            "video_path": VIDEO_PATH,
            "features": {VIDEO_KEY: video, **features},
        }
        draft.write_bytes(json.dumps(info, indent=4).encode())

    def _write_listing(self, draft: Path) -> None:
        described = zip(self._descriptions, self._episodes, strict=True)
        rows = [[*description.values(), episode.task] for description, episode in described]
        draft.write_bytes(csv_text([*self._descriptions[0], "task"], rows).encode())

    def _statistics(self, indexes: Sequence[int]) -> dict[str, dict[str, list[Any]]]:
        """Return the figures by which LeRobot normalises each feature, over some episodes."""
        figures = {}
        for key in self._columns[0]:
            values = np.concatenate([self._columns[index][key] for index in indexes], dtype=np.float64)
            figures[key] = _figures(values.reshape(len(values), -1))
        levels = np.broadcast_to(np.linspace(0, 1, LEVELS).reshape(-1, 1, 1, 1), (LEVELS, 3, 1, 1))
        counts = np.sum([self._colour_counts[index] for index in indexes], axis=0)
        figures[VIDEO_KEY] = _figures(levels, counts.reshape(levels.shape))
        frame_count = sum(self._descriptions[index]["length"] for index in indexes)
        return {key: own | {"count": [frame_count]} for key, own in figures.items()}


def _video_position(episode_index: int) -> dict[str, Any]:
    chunk_index, file_index = divmod(episode_index, FILES_IN_A_CHUNK)
    return {"chunk_index": chunk_index, "file_index": file_index}


def _path(boxes: np.ndarray) -> np.ndarray:
    """Return a hand's centre [frames, 2]. It has no jumps where the hand is unseen, and is 0 if it is never seen."""
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    seen = np.flatnonzero(~np.isnan(centres[:, 0]))
    if not seen.size:
        return np.zeros_like(centres)
    return np.column_stack([np.interp(np.arange(len(boxes)), seen, axis[seen]) for axis in centres.T])


def _figures(values: np.ndarray, counts: np.ndarray | None = None) -> dict[str, list[Any]]:
    """Return the statistics over the first axis of `values`, each of which occurs `counts` times."""
    mean = np.average(values, axis=0, weights=counts)
    variance = np.average((values - mean) ** 2, axis=0, weights=counts)
    shares = {"min": 1e-15, "max": 1.0, **QUANTILES}  # over 0, so that a value with a count of 0 is no minimum
    quantiles = np.quantile(values, list(shares.values()), axis=0, weights=counts, method="inverted_cdf")
    return {
        "mean": mean.tolist(),
        "std": np.sqrt(variance).tolist(),
        **dict(zip(shares, quantiles.tolist(), strict=True)),
    }


def _as_table(columns: FeatureColumns) -> pyarrow.Table:
    arrays = {
        key: values if values.ndim == 1 else pyarrow.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
        for key, values in columns.items()
    }
    return pyarrow.table(arrays)


def _write_table(draft: Path, table: pyarrow.Table) -> None:
    with draft.open("wb") as file:
        parquet.write_table(table, file)
