"""Longer and larger videos, made from the real clips."""

from fractions import Fraction
from pathlib import Path

import av


def encoded(clips, path, size, fps, megabits, b_frames=True):
    """Write all frames of the clips as H.264 at a camera's bit rate, since the cost of decoding follows that."""
    if not path.exists():
        with av.open(path, "w") as target:
            stream = target.add_stream("h264", fps, {"preset": "veryfast", "g": str(fps), "bf": str(3 * b_frames)})
            encoder = stream.codec_context
            encoder.width, encoder.height = size
            encoder.bit_rate = int(megabits * 1e6)
            for number, frame in enumerate(frame for clip in clips for frame in _frames(clip)):
                frame.pict_type = av.video.frame.PictureType.NONE
                frame.pts = number
                frame.time_base = Fraction(1, fps)
                target.mux(stream.encode(frame))
            target.mux(stream.encode())
    return path


def looped(clip, times):
    """Return a file beside the clip that plays it several times over, without encoding it again."""
    path = clip.with_name(f"{clip.stem}-{times}{clip.suffix}")
    if not path.exists():
        with av.open(clip) as source, av.open(path, "w") as target:
            original = source.streams.video[0]
            stream = target.add_stream_from_template(original)
            for loop in range(times):
                source.seek(0)
                for packet in source.demux(original):
                    if packet.dts is not None:
                        packet.pts += loop * original.duration
                        packet.dts += loop * original.duration
                        packet.stream = stream
                        target.mux(packet)
    return path


def kitchen_clips(data: Path):
    """Thirteen minutes of one HD-EPIC recording, at 480x480 and 15 fps."""
    return sorted((data / "hd-epic/P03-20240216-185832").glob("*.mp4"))


def _frames(clip):
    with av.open(clip) as source:
        yield from source.decode(video=0)
