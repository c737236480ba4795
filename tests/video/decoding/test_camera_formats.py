"""Video in the formats that cameras write."""

import random
from fractions import Fraction
from itertools import pairwise

import av
import numpy as np
import pytest
from PIL import Image
from support import greys, noise, write_video

from firsthand import InputError
from firsthand.video.decoding.hdr import HLG, PQ
from firsthand.video.frame import Orientation
from firsthand.video.source import Source

COLOURS = np.array([[200, 140, 110], [60, 120, 70], [40, 40, 40], [128, 128, 128]], np.uint8)
CARD = Image.fromarray(COLOURS[None]).resize((256, 128), Image.Resampling.NEAREST)


def colours(path):
    return np.asarray(next(Source([path]).frames(4)).picture)[64, 32::64].astype(int)


def write_frames(path, frames, codec, pix_fmt, options=None, **context):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 10, options)
        for name, value in {"width": CARD.width, "height": CARD.height, "pix_fmt": pix_fmt, **context}.items():
            setattr(stream.codec_context, name, value)
        for frame in [*frames, None]:
            container.mux(stream.encode(frame))
    return path


def as_hdr(transfer):
    """The card as BT.2408 puts an ordinary picture into an HDR one, with white at 203 nits."""
    to_rec_2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
    nits = 203 * (np.asarray(CARD) / 255) ** 2.4 @ to_rec_2020.T
    if transfer == PQ:
        power = (nits / 10000) ** (2610 / 16384)
        return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)
    scene = nits / 1000 * (nits @ [0.2627, 0.678, 0.0593] / 1000)[..., None] ** (-1 / 6)
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), 0.17883277 * np.log(abs(12 * scene - 0.28466892)) + 0.55991073)


@pytest.mark.parametrize("transfer", [1, PQ, HLG])
def test_ten_bit_and_hdr_video_has_the_plain_files_colours(tmp_path, transfer):
    signal, matrix = (np.asarray(CARD) / 255, 1) if transfer == 1 else (as_hdr(transfer), 9)
    red, blue = (0.2126, 0.0722) if transfer == 1 else (0.2627, 0.0593)
    luma = signal @ [red, 1 - red - blue, blue]
    blue_chroma = 512 + 448 * (signal[..., 2] - luma) / (1 - blue)
    red_chroma = 512 + 448 * (signal[..., 0] - luma) / (1 - red)
    planes = (64 + 876 * luma, blue_chroma, red_chroma)
    frame = av.VideoFrame(*CARD.size, "yuv420p10le")
    for plane, values, step in zip(frame.planes, planes, (1, 2, 2), strict=True):
        plane.update(np.rint(values[::step, ::step]).astype(np.uint16).tobytes())
    tags = {"color_trc": transfer, "colorspace": matrix, "color_primaries": matrix}
    for name, value in tags.items():
        setattr(frame, name, value)
    options = {"crf": "10", "x265-params": "log-level=none:bframes=0"}
    path = write_frames(tmp_path / "a.mkv", [frame], "libx265", "yuv420p10le", options, **tags)
    assert np.abs(colours(path) - COLOURS).max() <= 5


def test_interlaced_video_is_read(tmp_path):
    frames = [av.VideoFrame.from_image(CARD) for _ in range(5)]
    path = write_frames(tmp_path / "a.mts", frames, "h264", "yuv420p", {"flags": "+ildct+ilme", "crf": "10"})
    assert np.abs(colours(path) - COLOURS).max() <= 5


def test_timecode_tracks_and_edit_lists_do_not_change_the_times(tmp_path):
    def with_timecode(stream):
        stream.metadata["timecode"] = "10:00:00:00"

    path = write_video(tmp_path / "a.mov", greys(20), prepare=with_timecode)
    with av.open(path) as source, av.open(tmp_path / "trimmed.mp4", "w") as trimmed:
        assert source.streams.data
        stream = trimmed.add_stream_from_template(source.streams.video[0])
        for packet in (
            packet for packet in source.demux(video=0) if packet.size
        ):  # as a phone trims: nothing is encoded again
            shift = int(Fraction(1, 2) / packet.time_base)
            packet.pts -= shift
            packet.dts -= shift
            packet.stream = stream
            trimmed.mux(packet)
    for name, first in (("a.mov", 0), ("trimmed.mp4", 5)):
        source = Source([tmp_path / name])
        frames = list(source.frames(10))
        assert [round(np.asarray(frame.picture).mean() / 5) for frame in frames] == list(range(first, 20))
        assert (frames[0].time_s, source.faults) == (0, [])


def test_a_picture_over_the_limit_is_refused_from_its_header(tmp_path):
    path = tmp_path / "a.y4m"
    path.write_bytes(b"YUV4MPEG2 W12000 H12000 F10:1 C420\nFRAME\n" + bytes(1000))
    with pytest.raises(InputError, match="12000x12000"):
        Source([path])


@pytest.mark.parametrize("seed", range(6))
def test_excerpts_are_the_very_frames_of_a_whole_run(tmp_path, seed):
    rng = random.Random(seed)
    paths = []
    for number in range(3):
        times_s = np.cumsum([rng.choice([0.04, 0.04, 0.1, 0.7]) for _ in range(60)]).tolist()
        path = tmp_path / f"{number}.{rng.choice(['mp4', 'mkv'])}"
        paths.append(
            write_video(
                path,
                noise(60, seed=number),
                times_s=times_s,
                prepare=lambda stream: setattr(stream.codec_context, "gop_size", 12),
            )
        )
    rate_hz = rng.choice([4, 2.35])
    turn = Orientation(90, True)
    whole = Source(paths, None, turn)
    source = Source(paths, None, turn)
    expected = [(frame.time_s, frame.picture.tobytes()) for frame in whole.frames(rate_hz)]
    assert source.measure() and source.duration_s == whole.duration_s
    excerpts = [source.excerpt(rate_hz, *times) for times in pairwise([*range(0, int(source.duration_s), 5), np.inf])]
    assert [(frame.time_s, frame.picture.tobytes()) for excerpt in excerpts for frame in excerpt.frames()] == expected
