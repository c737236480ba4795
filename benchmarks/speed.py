"""Indexing against stock DINOv2-small alone, timed in the same run.

    python benchmarks/speed.py DATA

Ours is the whole `firsthand index` process, from the shell to the closed memory file. The peer is only the
forward pass of `transformers` in float32, at 4 frames a second and 252x252, on frames that are already
decoded and at its best batch size. It is timed before and after each of our runs, and its faster time counts.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av

import firsthand

PEER_HZ = 4
PEER_FRAMES = 48
LOOPS_1080P = 30


def peer_frame_s() -> float:
    import torch
    from transformers import AutoModel

    model = AutoModel.from_pretrained("facebook/dinov2-small", dtype=torch.float32).eval()
    times = []
    with torch.inference_mode():
        for size in (1, 4, 8):
            pixels = torch.randn(size, 3, 252, 252)
            model(pixels)
            started = time.perf_counter()
            for _ in range(PEER_FRAMES // size):
                model(pixels)
            times.append((time.perf_counter() - started) / PEER_FRAMES)
    return min(times)


def time_peer() -> float:
    # In a process of its own: a child's peak memory starts from that of its parent.
    return float(subprocess.run([sys.executable, __file__, "--peer"], capture_output=True, check=True).stdout)


def time_index(inputs: list[Path], memory: Path) -> tuple[float, float]:
    """Wall seconds and peak megabytes."""
    command = [sys.executable, "-m", "firsthand", "index", *inputs, "--join", "--device", "cpu", "-o", memory]
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stderr=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"indexing {inputs[0]} failed")
    return time.perf_counter() - started, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def looped_1080p(clip: Path, path: Path) -> Path:
    """Two minutes of H.264 at a camera's 16 Mbit/s, since the cost of decoding follows the bit rate."""
    once = path.with_suffix(".once.mp4")
    with av.open(clip) as source, av.open(once, "w") as target:
        stream = target.add_stream("h264", 30, {"preset": "fast"})
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.bit_rate = 1920, 1080, 16_000_000
        for frame in source.decode(video=0):
            frame.pict_type = av.video.frame.PictureType.NONE
            target.mux(stream.encode(frame))
        target.mux(stream.encode())
    with av.open(once) as source, av.open(path, "w") as target:
        original = source.streams.video[0]
        stream = target.add_stream_from_template(original)
        for loop in range(LOOPS_1080P):
            source.seek(0)
            for packet in source.demux(original):
                if packet.dts is not None:
                    packet.pts += loop * original.duration
                    packet.dts += loop * original.duration
                    packet.stream = stream
                    target.mux(packet)
    return path


def main(data: Path) -> None:
    print("| Input | Video | Ours | Real time | Peer | Ours is faster by | Peak memory | Memory file |")
    print("|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        cases = {
            "480x480, 15 fps, 41 files joined": sorted((data / "hd-epic/P03-20240216-185832").glob("*.mp4")),
            "1080p, 30 fps": [looped_1080p(data / "clips/hawor_carry_bowl_to_sink.mp4", Path(folder, "hd.mp4"))],
            "480x270, 30 fps, short": [data / "clips/homes_making_tea.mp4"],
        }
        before_s = time_peer()
        for number, (name, inputs) in enumerate(cases.items()):
            memory = Path(folder, f"{number}.firsthand")
            ours_s, peak_mb = time_index(inputs, memory)
            after_s, video_s = time_peer(), firsthand.open(memory).summary().duration_s
            peer_s, before_s = min(before_s, after_s) * PEER_HZ * video_s, after_s
            print(
                f"| {name} | {video_s:.0f} s | {ours_s:.1f} s | {video_s / ours_s:.1f}x | {peer_s:.1f} s "
                f"| {peer_s / ours_s:.2f}x | {peak_mb:.0f} MB | {memory.stat().st_size / 1e6:.1f} MB |",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--peer", action="store_true", help="print the peer's seconds a frame, and stop")
    arguments = parser.parse_args()
    print(peer_frame_s()) if arguments.peer else main(arguments.data)
