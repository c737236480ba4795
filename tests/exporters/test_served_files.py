import json
import random
from pathlib import Path, PurePosixPath, PureWindowsPath
from urllib.parse import unquote

import pytest

from firsthand.base.folders import is_broad
from firsthand.exporters.served_files import plan_serving


@pytest.mark.parametrize(
    ("videos", "root", "addresses"),
    [
        (["/data/study/P1/a.mp4", "/data/study/P2/a.mp4"], "/data", ["study/P1/a.mp4", "study/P2/a.mp4"]),
        (["/home/ann/study/raw/a.mp4"], "/home/ann/study", ["raw/a.mp4"]),
        (["/home/ann/Videos/a.mp4"], None, ["Videos/a.mp4"]),
        (["/Users/ann/Desktop/x/a.mp4", "/Users/ann/Movies/a.mp4"], None, ["x/a.mp4", "Movies/a.mp4"]),
        (["/home/ann/a.mp4", "/a.mp4", "/videos/a.mp4"], None, ["videos/a-2.mp4", "videos/a.mp4", "videos-2/a.mp4"]),
        (["/Volumes/A/DCIM/a.mp4", "/Volumes/B/DCIM/a.mp4"], None, ["DCIM/a.mp4", "DCIM-2/a.mp4"]),
        ([r"C:\Users\ann\study\a.mp4", r"E:\study\a.mp4"], None, ["study/a.mp4", "study-2/a.mp4"]),
        ([r"\\nas\lab\study\raw\a.mp4"], r"\\nas\lab\study", ["raw/a.mp4"]),
    ],
)
def test_videos_are_referred_to_under_their_common_folder(videos, root, addresses):
    path_type = PurePosixPath if videos[0].startswith("/") else PureWindowsPath
    served = plan_serving([path_type(video) for video in videos])
    assert served.root == (root and path_type(root))
    assert [str(served.addresses[path_type(video)]) for video in videos] == addresses


@pytest.mark.parametrize("seed", range(30))
def test_each_address_leads_to_its_video_and_nothing_broad_is_served(seed):
    rng = random.Random(seed)
    folders = ["home", "ann", "videos", "mnt", "raw"]
    videos = [PurePosixPath("/", *rng.choices(folders, k=rng.randint(0, 4)), "a.mp4") for _ in range(rng.randint(1, 6))]
    served = plan_serving(videos)
    assert not any(is_broad(source) for source in served.sources.values() if source not in videos)
    assert served.root is None or not is_broad(served.root)
    for video in videos:
        address = served.addresses[video]
        (name,) = (name for name in served.sources if address.is_relative_to(name))
        assert served.sources[name] / address.relative_to(name) == video and len(address.parts) > 1


def test_the_command_names_the_root_under_which_the_tasks_find_their_videos(run, study, tmp_path):
    result = run("export", study, "-o", tmp_path / "a.json", "--format", "label-studio")
    root = study.parent.parent
    assert f"document root: {root}\n" in result.stderr
    for task in json.loads((tmp_path / "a.json").read_text("utf-8")):
        address = Path(unquote(task["data"]["video"].removeprefix("/data/local-files/?d=")))
        assert address.parts[0] == study.parent.name and (root / address).is_file()
