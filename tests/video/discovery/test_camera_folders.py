"""Folders as head cameras and eye trackers leave them."""

import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import greys, write_video

from firsthand import InputError, Recording
from firsthand.base.records import RecordedFile
from firsthand.query.footage import footage
from firsthand.video.discovery.recordings import find_recordings
from firsthand.video.source import Source

INSTA = "VID_20260302_101500"
# Each camera's recordings, and the files beside them that are none.
CARDS = {
    "GoPro looping": ([["GHAA0007.MP4", "GHAA0008.MP4"], ["GHAB0010.MP4"]], ["GLAA0007.LRV"]),
    "old GoPro looping": ([["G0010007.MP4", "G0010008.MP4"], ["G0020009.MP4"]], []),
    "GoPro MAX": ([["GS010007.360", "GS020007.360"]], ["GS010007.LRV"]),
    "GoPro Fusion": ([["100GFRNT/GPFR0007.MP4", "100GFRNT/GF010007.MP4"]], ["100GBACK/GPBK0007.MP4"]),
    "DJI": ([["DJI_0007_001.MP4", "DJI_0007_002.MP4"], ["DJI_0008.MP4"]], ["DJI_0008.LRF"]),
    "Insta360": (
        [[f"{INSTA}_00_004.insv", f"{INSTA}_00_005.insv"], ["VID_20260302_110000_10_006.mp4"]],
        [f"{INSTA}_10_004.insv", "LRV_20260302_101500_11_004.insv", "PRO_LRV_20260302_110000_01_006.mp4"],
    ),
    "Pupil Core": (
        [["000/world.mp4", "000/world_001.mp4"], ["001/world.mp4"]],
        ["000/eye0.mp4", "000/eye1_001.mjpeg", "000/audio.mp4", "000/exports/000/world.mp4"],
    ),
    "Pupil Invisible": ([["PI world v1 ps1.mp4", "PI world v1 ps2.mp4"]], ["PI left v1 ps1.mjpeg"]),
    "Neon": ([["Neon Scene Camera v1 ps1.mp4"]], ["Neon Sensor Module v1 ps1.mp4", "neon_player/world.mp4"]),
    "Tobii 2": (
        [["a/segments/1/fullstream.mp4", "a/segments/2/fullstream.mp4"], ["b/segments/1/fullstream.mp4"]],
        ["a/segments/1/eyesstream.mp4"],
    ),
    "Tobii 3": ([["a/scenevideo.mp4"]], ["a/eyevideo.mp4", "a/snap0.jpg"]),
    "no camera": ([["audio.mp4"], ["exports/000/talk.mp4"], ["eye.mp4"]], []),
}
SYSTEM_FILES = ["._a.mp4", ".Trashes/501/a.mp4", "$RECYCLE.BIN/S-1/$R1.mp4", "@eaDir/a.mp4/SYNOPHOTO_FILM_M.mp4"]


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def discovered(folder, *inputs, **options):
    """Return the recordings and the files left out, as paths within `folder`."""
    discovery = find_recordings([folder / name for name in inputs or ["."]], **options)
    recordings = [[path.relative_to(folder).as_posix() for path in found.paths] for found in discovery.recordings]
    left_out = {path.relative_to(folder).as_posix() for paths in discovery.left_out.values() for path in paths}
    return recordings, left_out


def reel_of(source):
    list(source.frames(0.01))
    offsets_s = np.cumsum([0, *(part.duration_s for part in source.parts)]).tolist()
    parts = tuple(
        RecordedFile(str(part.path), fingerprint, offset_s, part.duration_s, source.fps)
        for part, fingerprint, offset_s in zip(source.parts, source.fingerprints, offsets_s, strict=False)
    )
    return footage(Recording(1, source.files, source.duration_s, True, parts=parts))


def number(picture):
    return round(np.asarray(picture).mean() / 5)


@pytest.mark.parametrize("camera", CARDS)
def test_a_card_gives_its_true_recordings(tmp_path, camera):
    recordings, extras = CARDS[camera]
    touch(tmp_path, *(name for parts in recordings for name in parts), *extras, *SYSTEM_FILES)
    assert discovered(tmp_path) == (recordings, set(extras))
    assert not any(found.missing for found in find_recordings([tmp_path]).recordings)


def test_a_missing_part_is_named(tmp_path):
    touch(tmp_path, "GHAA0007.MP4", "GHAA0009.MP4", "GP010003.MP4", "segments/2/fullstream.mp4")
    missing = [line for found in find_recordings([tmp_path]).recordings for line in found.missing]
    assert missing == [
        f"{tmp_path / 'GHAA0008.MP4'}: chapter 2 is missing",
        f"{tmp_path / 'GOPR0003.MP4'}: chapter 1 is missing",
        f"{tmp_path / 'segments/1/fullstream.mp4'}: chapter 1 is missing",
    ]


def test_dji_files_are_one_recording_if_one_begins_as_the_other_ends(tmp_path):
    names = ["DJI_20260302101500_0001_D.MP4", "DJI_20260302101505_0002_D.MP4", "DJI_20260302101515_0003_D.MP4"]
    for name in names:
        write_video(tmp_path / name, greys(50))
    assert discovered(tmp_path)[0] == [names[:2], names[2:]]


def test_an_export_is_a_recording_only_if_it_is_named_alone(tmp_path):
    reel_of(Source([write_video(tmp_path / "a.mp4", greys(5))])).write_mp4(tmp_path / "clip.mp4", 0, 1)
    assert discovered(tmp_path) == discovered(tmp_path, "a.mp4", "clip.mp4") == ([["a.mp4"]], {"clip.mp4"})
    assert discovered(tmp_path, "clip.mp4") == ([["clip.mp4"]], set())


def test_frames_beside_a_video_are_a_recording_and_photos_are_not(tmp_path):
    series = [f"{folder}{count:04d}.jpg" for folder in ("take/", "a_frames/", "DCIM/100/GOPR") for count in range(12)]
    touch(tmp_path, "a.mp4", "few/1.png", "few/2.png", *series)
    assert discovered(tmp_path) == ([["a.mp4"], ["take"]], {"a_frames/*.jpg", "DCIM/100/*.jpg", "few/*.png"})
    assert discovered(tmp_path, has_fps=True)[0] == [["a.mp4"], ["few"], ["take"]]


def test_a_video_with_an_unknown_suffix_is_named(tmp_path):
    shutil.copy(write_video(tmp_path / "a.mp4", greys(2)), tmp_path / "b.cam")
    assert discovered(tmp_path) == ([["a.mp4"]], {"b.cam"})


def test_an_unreadable_folder_fails_when_it_is_opened(tmp_path, monkeypatch):
    touch(tmp_path, "a.mp4", "locked/b.mp4", "lost+found/c.mp4")
    iterdir = Path.iterdir

    def refuse(folder):
        if folder != tmp_path:
            raise PermissionError(13, "Permission denied")
        return iterdir(folder)

    monkeypatch.setattr(Path, "iterdir", refuse)
    assert discovered(tmp_path)[0] == [["a.mp4"], ["locked"]]
    with pytest.raises(InputError, match="locked: Permission denied"):
        Source([tmp_path / "locked"])


@pytest.mark.parametrize("name", ["world.mp4", "world.h264", "PI world v1 ps1.mp4"])
def test_frames_take_their_times_from_the_file_of_timestamps(tmp_path, name):
    rng = random.Random(name)
    times_s = np.cumsum([0] + [rng.choice([0.05, 0.05, 0.05, 0.4]) for _ in range(39)])
    video = write_video(tmp_path / name, greys(40), 30)
    np.save(tmp_path / "world_timestamps.npy", 5210.25 + times_s)
    (1772446500 * 10**9 + np.rint(times_s * 1e9).astype("<u8")).tofile(tmp_path / "PI world v1 ps1.time")

    source = Source([video])
    frames = list(source.frames(1000))
    assert [frame.time_s for frame in frames] == pytest.approx(times_s)
    assert (source.duration_s, source.faults) == (pytest.approx(times_s[-1] + 0.05), [])
    reel = reel_of(source)
    assert [number(reel.picture_at(time_s + 0.02)) for time_s in times_s[::6]] == list(range(0, 40, 6))
    assert reel.browser_type(0) is None
    assert source.measure()
    later = [frame.time_s for frame in source.frames(4) if frame.time_s >= 2 - 1e-3]
    assert [frame.time_s for frame in source.excerpt(4, 2).frames()] == later


def test_the_pause_between_an_eye_trackers_parts_is_kept(tmp_path):
    for stem, start_s in (("world", 100), ("world_001", 105)):
        write_video(tmp_path / f"{stem}.mp4", greys(10))
        np.save(tmp_path / f"{stem}_timestamps.npy", start_s + np.arange(10) / 5)
    source = Source(find_recordings([tmp_path]).recordings[0].paths)
    assert [frame.time_s for frame in source.frames(1)] == pytest.approx([0, 1, 5, 6])
    assert source.duration_s == pytest.approx(7)


@pytest.mark.parametrize("stamps", [np.array([{}, {}]), np.array([0, np.nan]), np.zeros(5), np.zeros(0), np.eye(2)])
def test_a_bad_file_of_timestamps_is_refused(tmp_path, stamps):
    np.save(tmp_path / "world_timestamps.npy", stamps)
    with pytest.raises(InputError, match=r"world_timestamps\.npy"):
        Source([write_video(tmp_path / "world.mp4", greys(5))])


def test_too_few_timestamps_are_a_fault(tmp_path):
    np.save(tmp_path / "world_timestamps.npy", np.arange(10) / 5)
    source = Source([write_video(tmp_path / "world.mp4", greys(30))])
    assert len(list(source.frames(1000))) == 30
    assert "30 frames" in source.faults[0]


def save_frames(folder, names):
    for name, picture in zip(names, greys(len(names)), strict=True):
        picture.save(folder / f"{name}.png")


@pytest.mark.parametrize(
    ("name", "fps"),
    [
        (lambda time_s: f"take_Color_{1772446500000.25 + time_s * 1e3:.14f}", 30),
        (lambda time_s: f"{1772446500000 + round(time_s * 1e3)}", None),
        (lambda time_s: f"{round(time_s * 30)}_{1772446500 * 10**6 + round(time_s * 1e6)}_left", 30),
        (lambda time_s: f"{1772446500 * 10**9 + round(time_s * 1e9)}", 1e9),
        (lambda time_s: f"{round(1772446500 + time_s, 4)}", None),
        (lambda time_s: f"{1772446500 + int(time_s)}_{round(time_s % 1 * 1e9):09d}", None),
        (lambda time_s: f"{5000 + round(time_s * 1e3)}", 30),
        (lambda time_s: f"{round(time_s * 1e6)}", 30),
        (lambda time_s: f"{round(time_s, 3)}", 30),
        (lambda time_s: f"{round(time_s * 30)}", 30),
    ],
)
def test_names_that_are_times_give_the_times(tmp_path, name, fps):
    times_s = [count / 30 for count in (*range(8), *range(40, 46))]
    save_frames(tmp_path, [name(time_s) for time_s in times_s])
    frames = list(Source([tmp_path], fps).frames(1000))
    assert [frame.time_s for frame in frames] == pytest.approx(times_s, abs=1e-3)
    assert [number(frame.picture) for frame in frames] == list(range(14))


def test_depth_images_are_no_frames(tmp_path):
    save_frames(
        tmp_path, [f"a_{kind}_{1772446500000 + 100 * step}" for kind in ("Color", "Depth") for step in range(3)]
    )
    assert [number(frame.picture) for frame in Source([tmp_path]).frames(1000)] == [0, 1, 2]


def test_numbers_that_may_be_milliseconds_or_frames_are_refused(tmp_path):
    save_frames(tmp_path, [0, 40, 80])
    with pytest.raises(InputError, match="milliseconds"):
        Source([tmp_path], 25)
    assert Source([tmp_path], 1000).duration_s == pytest.approx(0.12)
    assert Source([tmp_path], 40).duration_s == 3


def with_matrix(path, x_to_x, x_to_y, y_to_x, y_to_y):
    """Write a video whose stored picture has a red top left quarter and a green top right one."""
    stored = Image.new("RGB", (64, 48))
    stored.paste((220, 0, 0), (0, 0, 32, 24))
    stored.paste((0, 220, 0), (32, 0, 64, 24))
    matrix = [value << 16 for value in (x_to_x, x_to_y, 0, y_to_x, y_to_y, 0, 0, 0)] + [1 << 30]
    write_video(path, [stored] * 3, prepare=lambda stream: stream.set_display_matrix(matrix))
    return np.asarray(stored, float)


def is_like(picture, expected):
    return np.shape(picture) == expected.shape and np.abs(np.asarray(picture) - expected).mean() < 8


SIGNS = [(first, second) for first in (1, -1) for second in (1, -1)]
MATRICES = [(first, 0, 0, second) for first, second in SIGNS] + [(0, first, second, 0) for first, second in SIGNS]


@pytest.mark.parametrize("matrix", MATRICES)
def test_the_whole_display_matrix_is_applied(tmp_path, matrix):
    video = tmp_path / "a.mp4"
    stored = with_matrix(video, *matrix)
    x_to_x, x_to_y, y_to_x, y_to_y = matrix
    expected = stored[::y_to_y, ::x_to_x] if x_to_x else stored.transpose(1, 0, 2)[::x_to_y, ::y_to_x]

    reel = reel_of(Source([video]))
    reel.write_mp4(tmp_path / "clip.mp4", 0, 1)
    assert is_like(reel.picture_at(0.1), expected)
    for file in video, tmp_path / "clip.mp4":
        assert is_like(next(Source([file]).frames(4)).picture, expected)
    if shutil.which("ffmpeg"):
        subprocess.run(["ffmpeg", "-v", "error", "-i", video, "-frames:v", "1", tmp_path / "shown.png"], check=True)
        with Image.open(tmp_path / "shown.png") as shown:
            assert is_like(shown.convert("RGB"), expected)


def test_footage_that_was_indexed_plainly_is_shown_plainly(tmp_path):
    """Version 0.3.0 read all footage so, and its boxes and times must still fit."""
    mirrored = tmp_path / "a.mp4"
    stored = with_matrix(mirrored, -1, 0, 0, 1)
    assert is_like(reel_of(Source([mirrored], plain=[mirrored])).picture_at(0), stored[::-1, ::-1])

    world = write_video(tmp_path / "world.mp4", greys(20))
    np.save(tmp_path / "world_timestamps.npy", np.arange(20) / 5)
    assert number(reel_of(Source([world], plain=[world])).picture_at(1)) == 10
    assert number(reel_of(Source([world])).picture_at(1)) == 5
