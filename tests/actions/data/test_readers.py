import sys
from dataclasses import replace

import numpy as np
import pytest
from action_samples import (
    ALL_EPIC_VIDEOS,
    FPS,
    cooking,
    epic_features,
    tiny_model,
    write_lmdb,
    write_mstcn,
    write_official,
    write_rulstm,
)

from firsthand.actions import Segment, evaluate, read_dataset
from firsthand.base.errors import InputError

LABELS = "groundTruth/P01_tea.txt"
FEATURES = "features/P01_tea.npy"


def contents(data):
    videos = [
        (
            video.name,
            video.group,
            video.activity,
            video.segments,
            [rows[: video.frames].tolist() for rows in video.features.values()],
        )
        for video in data.videos
    ]
    return list(data.classes), dict(data.verbs_and_nouns), videos


def change(folder, pattern, edit):
    paths = list(folder.glob(pattern))
    assert paths
    for path in paths:
        if path.suffix == ".npy":
            np.save(path, edit(np.load(path)))
        else:
            path.write_bytes(edit(path.read_text(encoding="utf-8")).encode())


@pytest.mark.parametrize(
    ("pattern", "edit"),
    [
        ("mapping.txt", str),
        ("features/*", np.transpose),
        (FEATURES, np.transpose),
        ("features/*", lambda rows: np.pad(rows, ((0, 0), (0, 8))).astype(float)),
        ("**/*.txt", lambda text: "\ufeff" + text.replace("\n", "\r\n")),
        ("**/*.txt", str.rstrip),
        ("**/*.txt", lambda text: text.replace("\n", " \n") + "\n\n"),
        ("groundTruth/*", str.upper),
        ("mapping.txt", lambda text: "id,name\n" + text.replace(" ", ",")),
        ("splits/*", lambda text: "#bundle\r\n" + text.replace("P0", "./data/groundTruth/P0")),
        ("splits/*", lambda text: text.replace(".txt", "")),
    ],
)
def test_mstcn_folders_as_people_save_them(tmp_path, pattern, edit):
    change(write_mstcn(tmp_path), pattern, edit)
    assert contents(read_dataset(tmp_path, fps=FPS)) == contents(cooking().hold_out(0, 6)[0])


def test_slightly_short_features_repeat_their_last_frame(tmp_path):
    change(write_mstcn(tmp_path), FEATURES, lambda rows: rows[:, :-3])
    video = read_dataset(tmp_path, fps=FPS).videos[0]
    whole = cooking().videos[2]
    assert (video.frames, video.segments) == (whole.frames, whole.segments)
    assert np.array_equal(video.features["features"][-5:], whole.features["features"][[-5, -4, -4, -4, -4]])


@pytest.mark.parametrize("stored", [np.transpose, np.asarray])
def test_a_square_matrix_lies_as_the_other_files_do(tmp_path, stored):
    data = cooking()
    rng = np.random.default_rng(0)
    width = data.videos[2].frames
    videos = [
        replace(video, features={"features": rng.random((video.frames, width), np.float32)}) for video in data.videos
    ]
    data = replace(data, videos=videos)
    change(write_mstcn(tmp_path, data), "features/*", stored)
    assert contents(read_dataset(tmp_path, fps=FPS)) == contents(data.hold_out(0, 6)[0])


def with_nan(rows):
    rows[3, 40] = np.nan
    return rows


@pytest.mark.parametrize(
    ("pattern", "edit", "words"),
    [
        (FEATURES, lambda rows: rows[:, ::2], r"P01_tea.npy: has the shape \(12, \d+\), but its video has \d+"),
        (FEATURES, lambda rows: rows[1:], "P01_tea.npy: .* not 12 features"),
        (FEATURES, with_nan, "P01_tea.npy: frame 40, feature 3 is nan"),
        (FEATURES, lambda rows: rows.astype(object), "P01_tea.npy: not a whole .npy file of numbers"),
        (FEATURES, np.ravel, "not a matrix"),
        (LABELS, lambda text: "background\n\njuggle\n" + text, "P01_tea.txt, line 3: the label 'juggle'"),
        (LABELS, lambda text: "", "P01_tea.txt: has no labels"),
        ("mapping.txt", lambda text: text + "3 again\n", "mapping.txt, line 9"),
        ("splits/*", lambda text: text + "absent.txt\n", "absent.txt: No such file"),
    ],
)
def test_a_bad_mstcn_folder_is_refused_with_the_place(tmp_path, pattern, edit, words):
    change(write_mstcn(tmp_path), pattern, edit)
    with pytest.raises(InputError, match=words):
        tiny_model("segment", read_dataset(tmp_path))


@pytest.mark.parametrize("write", [write_rulstm, write_official])
@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t"),
        lambda text: "\ufeffKitchen study\r\n\r\n" + text.replace(",", ", ").replace("\n", "\r\n\r\n"),
        lambda text: text.replace("video_id", "Video ID").replace("00:00:", "0:") + ",,,\n",
    ],
)
def test_epic_tables_as_people_save_them(tmp_path, write, edit):
    clean = read_dataset(write(tmp_path))
    assert clean.videos[0].segments[1] == Segment(1.5, 2.5, clean.classes[1], "P01_01_1")
    change(tmp_path, "*.csv", edit)
    assert contents(read_dataset(tmp_path)) == contents(clean)


@pytest.mark.parametrize(
    ("write", "old", "new", "words"),
    [
        (write_rulstm, "45,75,0,1,1", "45,75,0,1,9", "training.csv, line 2: actions.csv has no action 9"),
        (write_rulstm, "45,75", "45,7.5", "line 2: the end is '7.5'"),
        (write_rulstm, "45,75", "75,45", "line 2: it ends at 1.5 s, before"),
        (write_rulstm, "45,75,0,1,1", "45,75", "line 2: no verb"),
        (write_official, "00:00:01.50", "1:30", "train.csv, line 3: the time '1:30'"),
        (write_official, "start_timestamp", "begin", "no header with the columns"),
    ],
)
def test_a_bad_epic_table_is_refused_with_the_line(tmp_path, write, old, new, words):
    change(write(tmp_path), "*train*.csv", lambda text: text.replace(old, new))
    with pytest.raises(InputError, match=words):
        read_dataset(tmp_path)


def test_both_epic_layouts_score_alike(tmp_path):
    rulstm = write_rulstm(tmp_path / "a")
    official = write_official(tmp_path / "b")
    model = tiny_model("next", read_dataset(rulstm))
    figures = evaluate(model, read_dataset(rulstm, "test")).figures
    others = evaluate(model, read_dataset(official, "test")).figures
    assert "top5_recall_tail" in figures["verb"] and "top5_recall_tail" not in figures["noun"]
    for key in ("verb", "noun", "accuracy"):
        assert figures[key] == others[key]


def test_lmdb_frames_count_from_one(tmp_path):
    data = read_dataset(write_rulstm(tmp_path, ["rgb", "flow"]))
    assert data.widths == {"flow": 6, "rgb": 6}
    for seed, video in enumerate(data.videos):
        assert np.array_equal(video.features["rgb"][:], epic_features(seed))
    assert read_dataset(tmp_path, "challenge", modalities=["rgb"]).widths == {"rgb": 6}


@pytest.mark.parametrize(
    ("videos", "key"), [(ALL_EPIC_VIDEOS, "P02_01_frame_0000000077.jpg"), (["P01_011"], "P01_01_frame_0000000001.jpg")]
)
def test_a_missing_key_is_never_zeros(tmp_path, videos, key):
    write_lmdb(write_rulstm(tmp_path) / "rgb", videos, without=key)
    with pytest.raises(InputError, match=f"rgb: has no key {key}"):
        tiny_model("next", read_dataset(tmp_path))


def test_a_cut_lmdb_and_a_missing_package_get_a_message(tmp_path, monkeypatch):
    file = write_rulstm(tmp_path, ["rgb"]) / "rgb" / "data.mdb"
    file.write_bytes(file.read_bytes()[:40_000])
    with pytest.raises(InputError, match="cut short"):
        read_dataset(tmp_path)
    monkeypatch.setitem(sys.modules, "lmdb", None)
    with pytest.raises(InputError, match=r'pip install "firsthand\[lmdb\]"'):
        read_dataset(tmp_path)
