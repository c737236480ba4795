"""Load an exported data set with LeRobot's own reader, check every frame, and draw some with their boxes.

LeRobot needs torchvision and an older PyAV, so run this in an environment of its own, without firsthand:

    firsthand export my.firsthand -o episodes --format lerobot
    python3.12 -m venv lerobot-env && lerobot-env/bin/pip install "lerobot[dataset]"
    lerobot-env/bin/python benchmarks/lerobot_reader.py episodes sheet.png
"""

import argparse
import tempfile
from importlib.metadata import version
from pathlib import Path

import torch
from lerobot.datasets.dataset_tools import merge_datasets
from lerobot.datasets.lerobot_dataset import LeRobotDataset
from PIL import Image, ImageDraw

VIDEO_KEY = "observation.images.head"
COLOURS = {"left_hand": "dodgerblue", "right_hand": "orange", "object": "lime"}
EPISODES_DRAWN = 5
TILE_WIDTH = 380


def load(folder, **options):
    return LeRobotDataset("local/episodes", root=folder, video_backend="pyav", **options)


def check_every_frame(data_set):
    for episode in data_set.meta.episodes:
        for number in range(episode["length"]):
            frame = data_set[episode["dataset_from_index"] + number]
            assert (frame["episode_index"], frame["frame_index"]) == (episode["episode_index"], number)
            assert [frame["task"]] == episode["tasks"]
            assert frame[VIDEO_KEY].permute(1, 2, 0).shape == data_set.features[VIDEO_KEY]["shape"]
            assert all(value.isfinite().all() for value in frame.values() if torch.is_tensor(value))
            if frame["observation.state"][4:].any():
                assert episode["grasp_frame"] <= number <= episode["release_frame"]


def check_training_batch(folder, fps):
    """Read a shuffled batch with past pictures and future actions, as a policy's training does."""
    windows = {VIDEO_KEY: [-1 / fps, 0], "action": [step / fps for step in range(8)]}
    loader = torch.utils.data.DataLoader(load(folder, delta_timestamps=windows), batch_size=4, shuffle=True)
    batch = next(iter(loader))
    assert batch["action"].shape == (4, 8, 6) and batch[VIDEO_KEY].shape[:3] == (4, 2, 3)


def check_merging(data_set):
    """LeRobot's own tools read more of the metadata than its reader does."""
    with tempfile.TemporaryDirectory() as folder:
        merged = merge_datasets([data_set, data_set], "local/twice", Path(folder) / "twice")
        assert len(merged) == 2 * len(data_set)
        last = load(merged.root)[len(merged) - 1]
        assert torch.equal(last[VIDEO_KEY], data_set[len(data_set) - 1][VIDEO_KEY])


def tile(frame, caption):
    picture = Image.fromarray((frame[VIDEO_KEY].permute(1, 2, 0) * 255).byte().numpy())
    picture.thumbnail((TILE_WIDTH, TILE_WIDTH))
    draw = ImageDraw.Draw(picture)
    for (thing, colour), is_seen in zip(COLOURS.items(), frame["seen"], strict=True):
        if is_seen:
            draw.rectangle((frame[f"box.{thing}"] * torch.tensor(picture.size * 2)).tolist(), outline=colour, width=2)
    draw.text((4, 2), f"{caption}: {frame['task']}", "white", stroke_width=2, stroke_fill="black")
    return picture


def contact_sheet(data_set):
    """Return a row for each of the first episodes."""
    rows = []
    for episode in list(data_set.meta.episodes)[:EPISODES_DRAWN]:
        grasp = episode["grasp_frame"]
        release = episode["release_frame"]
        numbers = {"first": 0, "grasp": grasp, "middle": (grasp + release) // 2, "release": release}
        rows.append([tile(data_set[episode["dataset_from_index"] + number], name) for name, number in numbers.items()])
    width, height = rows[0][0].size
    sheet = Image.new("RGB", (width * len(rows[0]), height * len(rows)))
    for row, pictures in enumerate(rows):
        for column, picture in enumerate(pictures):
            sheet.paste(picture, (column * width, row * height))
    return sheet


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sheet", type=Path)
    arguments = parser.parse_args()

    data_set = load(arguments.folder)
    contact_sheet(data_set).save(arguments.sheet)
    check_every_frame(data_set)
    check_training_batch(arguments.folder, data_set.fps)
    check_merging(data_set)
    print(f"LeRobot {version('lerobot')} read all {len(data_set)} frames of {data_set.num_episodes} episodes")


if __name__ == "__main__":
    main()
