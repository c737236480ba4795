"""Passing over frames in the decoder leaves the samples as they were."""

import random
from itertools import accumulate

import pytest
from support import noise, write_video

from firsthand.video.decoding import file
from firsthand.video.source import Source

OPTIONS = {
    "h264": {"x264-params": "bframes=3:b-adapt=0:keyint=25:scenecut=0"},
    "open groups": {"x264-params": "bframes=5:b-adapt=0:keyint=20:scenecut=0:open-gop=1"},
    "hevc": {"x265-params": "bframes=4:b-adapt=0:keyint=25:scenecut=0:log-level=none"},
    "layers": {"x265-params": "bframes=3:b-adapt=0:scenecut=0:temporal-layers=2:log-level=none"},
}


def video(path, kind, seed):
    chance = random.Random(seed)
    wide = noise(1, (40, 8), seed)[0].resize((320, 64))
    pictures = [wide.crop((2 * number, 0, 2 * number + 96, 64)) for number in range(chance.randrange(70, 100))]
    steps_s = [chance.choice([0.017, 0.033, 0.033, 0.1]) if seed % 2 else 0.033 for _ in pictures[1:]]
    codec = "hevc" if "x265-params" in OPTIONS[kind] else "h264"

    def prepare(stream):
        stream.codec_context.options = OPTIONS[kind]

    return write_video(path, pictures, 30, times_s=[0, *accumulate(steps_s)], codec=codec, prepare=prepare)


def samples(frames):
    return [(frame.time_s, frame.picture.tobytes()) for frame in frames]


def read(paths, monkeypatch):
    """The samples, the length, and the number of frames that were decoded for them."""
    decoded = []
    time_of = file.Clock.time_of
    source = Source(paths)
    with monkeypatch.context() as patch:
        patch.setattr(file.Clock, "time_of", lambda clock, frame: decoded.append(1) or time_of(clock, frame))
        return samples(source.frames(4)), source.duration_s, len(decoded)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
@pytest.mark.parametrize(("seed", "kind"), list(enumerate(OPTIONS)))
def test_the_samples_and_the_length_are_those_of_decoding_everything(tmp_path, monkeypatch, seed, kind, suffix):
    paths = [video(tmp_path / f"{part}.{suffix}", kind, seed + part) for part in range(2)]
    *thinned, fewer = read(paths, monkeypatch)
    source = Source(paths)
    if source.measure():
        assert samples(source.excerpt(4, 1.5).frames()) == [sample for sample in thinned[0] if sample[0] >= 1.499]
    monkeypatch.setattr(file, "can_thin", lambda *_: False)
    *whole, every = read(paths, monkeypatch)
    assert thinned == whole
    is_safe = kind != "layers" and (kind, suffix) != ("hevc", "ts")  # a transport stream does not list its layers
    assert fewer < 0.8 * every if is_safe else fewer == every


def test_streams_glued_together_keep_their_samples(tmp_path, monkeypatch):
    parts = [video(tmp_path / f"{seed}.ts", "h264", seed).read_bytes() for seed in (0, 2)]
    glued = tmp_path / "glued.ts"
    glued.write_bytes(b"".join(parts))
    thinned = read([glued], monkeypatch)[:2]
    monkeypatch.setattr(file, "can_thin", lambda *_: False)
    assert thinned == read([glued], monkeypatch)[:2]
