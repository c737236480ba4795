import random
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image
from support import greys, write_video

from firsthand import InputError, Recording, SettingError
from firsthand.base.records import RecordedFile
from firsthand.query.footage import footage
from firsthand.video.source import Source


def reel_of(*paths, fps=None):
    """With the lengths and fingerprints that indexing would store."""
    source = Source(paths, fps)
    list(source.frames(0.01))
    offsets = np.cumsum([0, *(part.duration_s for part in source.parts)]).tolist()
    parts = tuple(
        RecordedFile(str(part.path), mark, offset_s, part.duration_s, fps)
        for part, mark, offset_s in zip(source.parts, source.fingerprints, offsets, strict=False)
    )
    return footage(Recording(1, source.files, source.duration_s, True, parts=parts))


def number(picture):
    return round(np.asarray(picture.convert("L"))[picture.height // 2, picture.width // 2] / 5)


def key_frames(options):
    return lambda stream: stream.codec_context.options.update(options)


SHORT_GROUPS = key_frames({"x264-params": "keyint=12:scenecut=0:b-adapt=0"})
OPEN_GROUPS = key_frames({"x264-params": "keyint=10:scenecut=0:b-adapt=0:open-gop=1"})
UNEVEN = (7 + np.cumsum(np.random.default_rng(0).integers(20, 300, 50)) / 1000).tolist()


def glued(path):
    write_video(path, greys(25), prepare=SHORT_GROUPS)
    path.write_bytes(path.read_bytes() + write_video(path, greys(50)[25:], prepare=SHORT_GROUPS).read_bytes())


def folder(path):
    path.mkdir()
    for index, picture in enumerate(greys(50)):
        picture.save(path / f"{index + 3 * (index > 20)}.png")


INPUTS = {
    "plain.mp4": lambda path: write_video(path, greys(50), prepare=SHORT_GROUPS),
    "one-group.mp4": lambda path: write_video(path, greys(50), prepare=key_frames({"x264-params": "scenecut=0"})),
    "open.mp4": lambda path: write_video(path, greys(50), prepare=OPEN_GROUPS),
    "uneven.mkv": lambda path: write_video(path, greys(50), times_s=UNEVEN, prepare=SHORT_GROUPS),
    "uneven.mp4": lambda path: write_video(path, greys(50), times_s=UNEVEN, prepare=SHORT_GROUPS),
    "plain.ts": lambda path: write_video(path, greys(50), prepare=SHORT_GROUPS),
    "plain.avi": lambda path: write_video(path, greys(50), codec="mpeg4"),
    "reordered.avi": lambda path: write_video(path, greys(50), prepare=SHORT_GROUPS),
    "raw.h264": lambda path: write_video(path, greys(50), prepare=SHORT_GROUPS),
    "open.h264": lambda path: write_video(path, greys(50), prepare=OPEN_GROUPS),
    "glued.ts": glued,
    "folder": folder,
}


@pytest.mark.parametrize("name", INPUTS)
def test_any_moment_shows_the_frame_that_indexing_saw(tmp_path, name):
    INPUTS[name](tmp_path / name)
    seen = list(Source([tmp_path / name], 8).frames(1000))
    reel = reel_of(tmp_path / name, fps=8)
    rng = random.Random(name)
    assert len(seen) == 50 and reel.part(0).frame_times() == pytest.approx([frame.time_s for frame in seen])
    for frame in seen:
        assert number(reel.picture_at(frame.time_s + rng.choice([0, 0.015]))) == number(frame.picture)
    assert number(reel.picture_at(1e6)) == number(seen[-1].picture)


def read_back(path):
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        assert (stream.codec_context.name, stream.codec_context.pix_fmt) == ("h264", "yuv420p")
        frames = [(round(frame.time, 3), frame.to_image()) for frame in container.decode(stream)]
        return frames, float(stream.duration * stream.time_base)


@pytest.mark.parametrize("quick", [False, True])
def test_a_cut_runs_across_parts_of_other_shapes(tmp_path, quick):
    first = write_video(tmp_path / "a.mp4", greys(50, (128, 96))[::5])
    second = write_video(tmp_path / "b.mkv", greys(50, (64, 128))[10::10])
    reel_of(first, second).write_mp4(tmp_path / "cut.mp4", 0.65, 1.25, longest_side=65, quick=quick)
    frames, duration_s = read_back(tmp_path / "cut.mp4")
    assert [time_s for time_s, _ in frames] == [0, 0.05, 0.15, 0.25, 0.35, 0.45, 0.55]
    assert [number(picture) for _, picture in frames] == pytest.approx([30, 35, 40, 45, 10, 20, 30], abs=1)
    assert duration_s == pytest.approx(0.6, abs=0.002)
    assert frames[-1][1].size == (64, 48) and max(frames[-1][1].getpixel((1, 24))) < 12
    data = (tmp_path / "cut.mp4").read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")


@pytest.mark.parametrize("degrees", [0, 90, 180])
def test_pictures_are_upright_with_square_pixels_and_true_colours(tmp_path, degrees):
    def prepare(stream):
        stream.set_display_rotation(degrees)
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    stored = Image.new("RGB", (48, 64), (30, 160, 60))
    stored.paste((220, 40, 40), (0, 0, 24, 32))
    path = write_video(tmp_path / "a.mp4", [stored] * 3, prepare=prepare)
    indexed = next(Source([path]).frames(4)).picture
    reel = reel_of(path)
    reel.write_mp4(tmp_path / "cut.mp4", 0, 1)
    for picture in reel.picture_at(0.1), next(Source([tmp_path / "cut.mp4"]).frames(4)).picture:
        assert picture.size == indexed.size
        assert np.abs(np.asarray(picture, float) - indexed).mean() < 4


def with_beep(path, beep_s):
    """Three seconds, with mono sound that is silent until `beep_s`."""
    with av.open(str(path), "w") as container:
        video = container.add_stream("h264", 10, width=64, height=48)
        audio = container.add_stream("aac", 22050)
        audio.codec_context.layout = "mono"
        for picture in greys(30):
            container.mux(video.encode(av.VideoFrame.from_image(picture)))
        times_s = np.arange(3 * 22050) / 22050
        wave = (0.5 * np.sin(3000 * times_s) * (times_s >= beep_s)).astype(np.float32)
        block = av.AudioFrame.from_ndarray(wave[None], "fltp", "mono")
        block.sample_rate, block.pts = 22050, 0
        container.mux([*video.encode(), *audio.encode(block), *audio.encode()])
    return path


@pytest.mark.parametrize(("start_s", "beep_s"), [(0.5, 2.5), (2.2, 0.8)])
def test_sound_stays_in_step_after_a_silent_part(tmp_path, start_s, beep_s):
    reel = reel_of(write_video(tmp_path / "a.mp4", greys(10)), with_beep(tmp_path / "b.mp4", 2))
    reel.write_mp4(tmp_path / "cut.mp4", start_s, 3.5)
    with av.open(str(tmp_path / "cut.mp4")) as container:
        wave = np.hstack([block.to_ndarray()[0] for block in container.decode(audio=0)])
    assert np.argmax(np.abs(wave) > 0.1) / 48000 == pytest.approx(beep_s, abs=0.01)
    assert len(wave) / 48000 == pytest.approx(3.5 - start_s, abs=0.03)


def test_drawing_gets_the_times_of_the_recording(tmp_path):
    reel = reel_of(write_video(tmp_path / "a.mp4", greys(10)))
    asked = []
    reel.write_mp4(tmp_path / "cut.mp4", 0.5, 0.8, draw=lambda time_s, _: asked.append(time_s) or greys(41)[40])
    assert asked == pytest.approx([0.5, 0.6, 0.7])
    assert [number(picture) for _, picture in read_back(tmp_path / "cut.mp4")[0]] == [40] * 3
    with pytest.raises(SettingError, match="no video from 2 s"):
        reel.write_mp4(tmp_path / "cut.mp4", 2, 3)


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("a.mp4", {}, "video/mp4"),
        ("a.webm", {"codec": "libvpx"}, "video/webm"),
        ("a.mkv", {}, None),
        ("a.mp4", {"codec": "mpeg4"}, None),
        ("a.mp4", {"times_s": [7, 7.1, 7.2]}, None),
        ("a.mp4", {"prepare": lambda stream: setattr(stream.codec_context, "pix_fmt", "yuv444p")}, None),
    ],
)
def test_only_what_browsers_play_on_our_clock_has_a_type(tmp_path, name, options, expected):
    assert reel_of(write_video(tmp_path / name, greys(3), **options)).browser_type(0) == expected


def test_a_missing_or_changed_part_is_named_when_it_is_needed(tmp_path):
    parts = [write_video(tmp_path / f"{name}.mp4", greys(10)) for name in "abc"]
    reel = reel_of(*parts)
    assert [number(reel.picture_at(time_s)) for time_s in (0.3, 1.0, 2.9)] == [3, 0, 9]
    parts[1].unlink()
    write_video(parts[2], greys(11))
    assert number(reel.picture_at(0.3)) == 3
    with pytest.raises(InputError, match=r"b\.mp4: No such file.*firsthand index NEW_PATH"):
        reel.picture_at(1.5)
    with pytest.raises(InputError, match=r"c\.mp4: this is no longer"):
        reel.browser_type(2)
