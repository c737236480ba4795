import json
import shutil
from dataclasses import replace

import av
import numpy as np
import pandas
import pytest
from support import HAND_BOXES, during, greys, memory_of, observations, thing, write_video

import firsthand
from firsthand import EpisodeOptions, OutputError, SettingError
from firsthand.base.records import NameGuess, Object
from firsthand.exporters.episodes.cutting import Episode
from firsthand.store.writer import writing
from firsthand.video.source import Source

VIDEO_KEY = "observation.images.head"


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    """A mug goes from the right hand to the left, from 2 s to 6 s. Another thing is still held at the end, at 10 s."""
    folder = tmp_path_factory.mktemp("episodes")
    seen = observations(
        during(2, right=[]),
        during(2, left=[], right=[thing(1)]),
        during(2, left=[thing(1)], right=[]),
        during(2, left=[], right=[]),
        during(2, right=[thing(2)]),
    )
    memory = memory_of(folder / "a.firsthand", seen)
    video = write_video(folder / "a.mp4", greys(50), fps=5)
    (part,) = memory.recordings()[0].parts
    with writing(memory.path) as writer:
        writer.set_files(1, [replace(part, path=str(video), fingerprint=Source([video]).fingerprints[0])])
        writer.set_meta("sample_hz", 4)
        writer.commit()
    memory.rename("mug", object=1)
    return memory


def tables(folder):
    """The episodes and the frames."""
    return [pandas.read_parquet(folder / name / "chunk-000" / "file-000.parquet") for name in ("meta/episodes", "data")]


def video(folder, episode):
    """The frames' times and pixels."""
    with av.open(str(folder / "videos" / VIDEO_KEY / "chunk-000" / f"file-{episode:03d}.mp4")) as container:
        frames = list(container.decode(video=0))
    return [frame.time for frame in frames], np.stack([frame.to_ndarray(format="rgb24") for frame in frames])


def test_an_episode_runs_from_grasp_to_release_with_margins(memory, tmp_path):
    memory.export(tmp_path, "lerobot")
    episodes, frames = tables(tmp_path)
    columns = ["start_s", "end_s", "length", "grasp_frame", "release_frame", "start_seen", "end_seen", "name_source"]
    assert episodes[columns].values.tolist() == [
        [1, 7, 30, 5, 24, True, True, "person"],
        [7, 10, 15, 5, 14, True, False, "none"],
    ]
    tasks = pandas.read_parquet(tmp_path / "meta" / "tasks.parquet")
    assert tasks.task_index.to_dict() == {"Pick up the mug and put it down": 0, "Pick up the object": 1}
    assert episodes[["dataset_from_index", "dataset_to_index"]].values.tolist() == [[0, 30], [30, 45]]
    assert frames["index"].tolist() == list(range(45))

    first = {key: np.stack(values) for key, values in frames[:30].items()}
    assert first["observation.state"][:, 4:].tolist() == [[0, 0]] * 5 + [[0, 1]] * 10 + [[1, 0]] * 10 + [[0, 0]] * 5
    assert first["seen"].sum(axis=0).tolist() == [25, 30, 20]
    assert np.allclose(first["box.object"][5:25], thing(1)[1], atol=0.01) and not first["box.object"][:5].any()
    assert np.allclose(first["box.right_hand"], HAND_BOXES["right"], atol=0.01)
    assert np.allclose(first["observation.state"][:, :4], [0.25, 0.8, 0.75, 0.8], atol=0.01)
    assert np.array_equal(first["action"][:-1], first["observation.state"][1:])


@pytest.mark.parametrize("fps", [None, 2, 7])
def test_each_row_has_its_own_picture(memory, tmp_path, fps):
    memory.export(tmp_path, "lerobot", object="mug", episodes=EpisodeOptions(margin_s=0.5, fps=fps))
    _, frames = tables(tmp_path)
    times_s, pixels = video(tmp_path, 0)
    assert times_s == pytest.approx(frames.timestamp.tolist(), abs=1e-4)  # LeRobot's tolerance
    assert pixels.mean(axis=(1, 2, 3)) / 5 == pytest.approx(np.floor(frames.recording_time_s * 5 + 1e-6), abs=0.49)

    info = json.loads((tmp_path / "meta" / "info.json").read_text("utf-8"))
    assert (info["fps"], info["total_frames"]) == (fps or 5, len(pixels))
    assert set(info["features"]) == {*frames, VIDEO_KEY}
    statistics = json.loads((tmp_path / "meta" / "stats.json").read_text("utf-8"))
    assert statistics["action"]["std"] == pytest.approx(np.stack(frames.action).std(axis=0), abs=1e-5)
    for name in ("mean", "std", "min", "max"):
        expected = np.full((3, 1, 1), getattr(pixels, name)() / 255)
        assert np.array(statistics[VIDEO_KEY][name]) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    ("name", "guessed_label", "task", "source"),
    [
        (None, "red cup?", "Put down the cup (guessed)", "guess"),
        (None, None, "Put down the object", "none"),
        ("Ann's mug", "red cup?", "Put down Ann's mug", "person"),
    ],
)
def test_a_task_says_where_its_name_is_a_guess(name, guessed_label, task, source):
    object = Object(1, name, (NameGuess("cup", 0.6),), guessed_label)
    episode = Episode(None, object, [], None, None, start_seen=False, end_seen=True)
    assert (episode.task, episode.name_source) == (task, source)


def test_a_hand_filter_does_not_turn_a_hand_over_into_a_grasp(memory, tmp_path):
    memory.export(tmp_path, "lerobot", hand="left")
    episodes, _ = tables(tmp_path)
    assert episodes[["start_s", "end_s", "hands"]].values.tolist() == [[1, 7, "left; right"]]


def test_cut_off_episodes_can_be_left_out(run, memory, tmp_path):
    command = ["export", memory.path, "--format", "lerobot", "--skip-cut-off", "--margin", "0", "-o"]
    assert run(*command, tmp_path / "a").exit_code == 0
    assert pandas.read_csv(tmp_path / "a" / "episodes.csv")[["start_s", "end_s"]].values.tolist() == [[2, 6]]
    refused = run(*command, tmp_path / "b", "--object", "2")
    assert refused.exit_code == 2 and "every episode is cut off" in refused.stderr


def test_videos_of_other_shapes_and_rates_make_one_data_set(memory, tmp_path):
    mixed = firsthand.open(shutil.copy(memory.path, tmp_path))
    videos = [write_video(tmp_path / "wide.mp4", greys(20, (128, 64)), fps=4)]
    videos.append(write_video(tmp_path / "square.mp4", greys(50, (32, 32))))
    (part,) = mixed.recordings()[0].parts
    files = [
        replace(part, path=str(path), fingerprint=fingerprint, duration_s=5)
        for path, fingerprint in zip(videos, Source(videos).fingerprints, strict=True)
    ]
    with writing(mixed.path) as writer:
        writer.set_files(1, files)
        writer.commit()

    mixed.export(tmp_path / "out", "lerobot", object="mug")
    _, frames = tables(tmp_path / "out")
    _, pixels = video(tmp_path / "out", 0)
    assert pixels.shape == (24, 64, 128, 3)
    assert pixels[-1, 32, [10, 64, 118], 0] == pytest.approx([0, 85, 0], abs=4)
    assert frames["box.right_hand"][0] == pytest.approx([0.6, 0.6, 0.9, 1], abs=0.01)
    assert frames["box.right_hand"][23] == pytest.approx([0.55, 0.6, 0.7, 1], abs=0.01)


def test_a_data_set_is_never_mixed_with_an_earlier_one(memory, tmp_path):
    assert memory.export(tmp_path, "lerobot") == memory.export(tmp_path, "lerobot")
    with pytest.raises(OutputError, match="another data set"):
        memory.export(tmp_path, "lerobot", object="mug", overwrite=True)
    (tmp_path / "meta" / "info.json").write_text("{}", "utf-8")
    with pytest.raises(OutputError, match="has changed"):
        memory.export(tmp_path, "lerobot")


@pytest.mark.parametrize("options", [{"margin_s": -1}, {"margin_s": float("nan")}, {"fps": 29.97}, {"longest_side": 0}])
def test_impossible_options_are_refused(options):
    with pytest.raises(SettingError, match="must be"):
        EpisodeOptions(**options)
