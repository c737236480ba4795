"""Chapters and folders of frames are found as recordings."""

import sys
from pathlib import Path

import pytest

from firsthand.video.discovery.recordings import find_recordings


def found(folder, *inputs, join=False):
    recordings = find_recordings([folder / name for name in inputs], join).recordings
    return [
        ([path.name for path in recording.paths], [Path(line).name for line in recording.missing])
        for recording in recordings
    ]


def test_a_memory_card_gives_its_videos_with_chapters_together(tmp_path):
    folder = tmp_path / "DCIM" / "100GOPRO"
    folder.mkdir(parents=True)
    names = "GX010007.MP4 GX010008.MP4 GX020007.MP4 GX040007.MP4 GL010007.LRV GX010007.THM ._GX010007.MP4 GOPR0002.JPG"
    for name in f"{names} GP010001.MP4 GOPR0001.MP4 GH020009.MP4 clip10.mov clip9.MKV notes.txt".split():
        (folder / name).touch()
    assert found(tmp_path, ".") == [
        (["clip9.MKV"], []),
        (["clip10.mov"], []),
        (["GH020009.MP4"], ["GH010009.MP4: chapter 1 is missing"]),
        (["GOPR0001.MP4", "GP010001.MP4"], []),
        (["GX010007.MP4", "GX020007.MP4", "GX040007.MP4"], ["GX030007.MP4: chapter 3 is missing"]),
        (["GX010008.MP4"], []),
    ]
    assert found(folder, "GX020007.MP4", "GL010007.LRV") == [(["GX020007.MP4"], [])]
    assert found(folder, "GX020007.MP4", "GX010007.MP4", join=True) == [(["GX020007.MP4", "GX010007.MP4"], [])]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows lets only administrators make symbolic links")
def test_a_link_that_leads_back_is_not_followed_again(tmp_path):
    (tmp_path / "a.mp4").touch()
    (tmp_path / "loop").symlink_to(tmp_path)
    assert found(tmp_path, ".") == [(["a.mp4"], [])]


def test_folders_of_frames_are_found_too(tmp_path):
    for name in ("P01_02", "P01_01"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "frame_1.jpg").touch()
    assert found(tmp_path, ".") == [(["P01_01"], []), (["P01_02"], [])]
