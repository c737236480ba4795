import os
import random
import sys
import wave
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image
from support import greys, noise, write_video

from firsthand import InputError, SettingError
from firsthand.video.frame import LONGEST_SIDE, Sampler
from firsthand.video.images import read_image
from firsthand.video.source import Source


def times(source, rate_hz=4, start_s=0.0):
    return [round(frame.time_s, 3) for frame in source.frames(rate_hz, start_s)]


def numbers(source, rate_hz=4):
    return [round(np.asarray(frame.picture).mean() / 5) for frame in source.frames(rate_hz)]


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "h264"), ("a.MOV", "h264"), ("a.mkv", "h264"), ("a.ts", "h264"), ("a.avi", "mpeg4")],
)
def test_samples_the_first_frame_at_or_after_each_step(tmp_path, name, codec):
    source = Source([write_video(tmp_path / name, greys(15), codec=codec)])
    assert times(source) == [0, 0.3, 0.5, 0.8, 1.0, 1.3]
    assert numbers(source) == [0, 3, 5, 8, 10, 13]
    assert source.duration_s == pytest.approx(1.5)
    assert not source.faults


def test_follows_uneven_timestamps_from_the_first_frame(tmp_path):
    path = write_video(tmp_path / "a.mkv", greys(6), times_s=[7, 7.1, 7.2, 7.3, 9, 9.1])
    source = Source([path])
    assert times(source) == [0, 0.3, 2.0]
    assert not source.faults


@pytest.mark.parametrize("seed", range(20))
def test_sampling_from_a_boundary_equals_the_rest_of_a_whole_run(seed):
    rng = random.Random(seed)
    rate_hz = rng.choice([1, 2, 4, 7])
    stamps = np.cumsum([rng.uniform(0.001, 0.4) for _ in range(150)])
    whole = list(filter(Sampler(rate_hz).takes, stamps))
    assert list(filter(Sampler(rate_hz, 10).takes, stamps)) == [time_s for time_s in whole if time_s >= 10 - 1e-3]
    assert all(int((a + 1e-3) * rate_hz) < int((b + 1e-3) * rate_hz) for a, b in pairwise(whole))


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotation_metadata_is_applied(tmp_path, degrees):
    upright = Image.new("RGB", (96, 48))
    upright.paste("white", (0, 0, 32, 16))
    stored = [upright.rotate(-degrees, expand=True)] * 3
    path = write_video(tmp_path / "a.mp4", stored, prepare=lambda stream: stream.set_display_rotation(degrees))
    picture = next(Source([path]).frames(4)).picture
    assert picture.size == upright.size
    assert np.abs(np.asarray(picture, float) - upright).mean() < 3


def test_pixels_are_made_square_and_large_pictures_reduced(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    path = write_video(tmp_path / "a.mp4", greys(2, (720, 720)), prepare=widen)
    assert next(Source([path]).frames(4)).picture.size == (LONGEST_SIDE, LONGEST_SIDE // 2)


def test_joined_files_share_one_timeline(tmp_path):
    parts = [write_video(tmp_path / "b.mp4", greys(6)), write_video(tmp_path / "a.mp4", greys(5, (32, 64)))]
    source = Source(parts)
    assert times(source) == [0, 0.3, 0.5, 0.8, 1.0]
    assert numbers(source) == [0, 3, 5, 2, 4]
    assert source.duration_s == pytest.approx(1.1)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_file_cut_short_gives_what_is_there_and_says_so(tmp_path, name):
    path = write_video(tmp_path / name, noise(100), options={"movflags": "faststart"} if "mp4" in name else None)
    os.truncate(path, path.stat().st_size // 2)
    source = Source([path])
    assert 3 < times(source)[-1] < 6
    assert "cut short" in source.faults[0]


def test_a_clock_that_starts_again_loses_nothing(tmp_path):
    path = write_video(tmp_path / "a.ts", greys(20))
    path.write_bytes(path.read_bytes() * 2)
    assert times(Source([path]), 1) == [0, 1, 2, 3]


def test_a_tag_that_is_not_utf8_does_no_harm(tmp_path):
    path = write_video(tmp_path / "a.mov", greys(5), prepare=lambda stream: stream.metadata.update(handler_name="café"))
    assert "é".encode() in path.read_bytes()
    path.write_bytes(path.read_bytes().replace("café".encode(), b"caf\xe9\xff"))
    assert times(Source([path])) == [0, 0.3]


def test_a_joined_file_that_vanishes_leaves_a_gap(tmp_path):
    parts = [write_video(tmp_path / f"{name}.mp4", greys(10)) for name in "abc"]
    source = Source(parts)
    parts[1].unlink()
    assert times(source, 1) == [0, 2]
    assert "b.mp4: No such file" in source.faults[0]


def test_a_stream_without_times_needs_a_rate(tmp_path):
    path = write_video(tmp_path / "a.h264", greys(10))
    with pytest.raises(InputError, match="--fps"):
        Source([path])
    assert numbers(Source([path], fps=8)) == [0, 2, 4, 6, 8]


def sound(path):
    with wave.open(str(path), "w") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(8000))


def unfinalised(path):
    os.truncate(write_video(path, noise(20)), 20_000)


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.mp4", lambda path: None, "No such file"),
        ("a.mp4", lambda path: path.touch(), "empty"),
        ("a.mp4", lambda path: path.write_text("not a film " * 99, encoding="utf-8"), "not a video"),
        ("a.txt", lambda path: path.write_text("not a film\n" * 999, encoding="utf-8"), "holds no video"),
        ("a.wav", sound, "holds no video"),
        ("a.png", lambda path: greys(1)[0].save(path), "an image"),
        ("a.jpg", lambda path: greys(1)[0].save(path), "an image"),
        ("a.mp4", unfinalised, "not finalised"),
        ("a", lambda path: path.mkdir(), "no images"),
    ],
)
def test_a_bad_input_is_named_with_its_cause(tmp_path, name, make, cause):
    make(tmp_path / name)
    with pytest.raises(InputError, match=cause) as caught:
        Source([tmp_path / name])
    assert name in str(caught.value)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no colon in a name")
def test_a_name_that_looks_like_a_protocol_is_a_file(tmp_path, monkeypatch):
    path = write_video(tmp_path / "take:1 100%d.mp4", greys(5))
    monkeypatch.chdir(tmp_path)
    assert times(Source([path.relative_to(tmp_path)])) == [0, 0.3]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["f_8.png", "f_9.png", "f_10.PNG", "f_14.png"], [0, 0.5, 1, 3]),
        (["P01_1_cam2.png", "P01_3_cam2.png", "P01_5_cam2.png"], [0, 1, 2]),
        (["a.png", "B.png", "c.png"], [0, 0.5, 1]),
    ],
)
def test_a_folder_takes_order_and_times_from_the_names(tmp_path, names, expected):
    for name, picture in zip(names, greys(len(names)), strict=True):
        picture.save(tmp_path / name)
    (tmp_path / "._f_8.png").write_text("a resource fork", encoding="utf-8")
    (tmp_path / "notes.txt").write_text("no frame", encoding="utf-8")
    assert times(Source([tmp_path], 2)) == expected
    assert numbers(Source([tmp_path], 2)) == list(range(len(names)))


def test_a_folder_needs_a_rate_and_survives_a_broken_frame(tmp_path):
    for number, picture in enumerate(greys(3)):
        picture.save(tmp_path / f"{number}.png")
    (tmp_path / "1.png").write_bytes(b"broken")
    with pytest.raises(InputError, match="--fps"):
        Source([tmp_path])
    with pytest.raises(SettingError, match="above 0"):
        Source([tmp_path], 0)
    source = Source([tmp_path], 1)
    assert times(source) == [0, 2]
    assert "1.png" in source.faults[0]


def test_images_are_upright_and_eight_bit(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (40, 20)).save(tmp_path / "a.jpg", exif=exif)
    Image.fromarray(np.full((8, 8), 100 * 257, np.uint16)).save(tmp_path / "b.png")
    assert read_image(tmp_path / "a.jpg").size == (20, 40)
    assert read_image(tmp_path / "b.png").getpixel((0, 0)) == (100, 100, 100)
