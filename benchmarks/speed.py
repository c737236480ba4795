"""The whole `firsthand index` process, from the shell to the closed memory file, against peers in the same run.

    python benchmarks/speed.py DATA [--mediapipe PYTHON] [--only PART]... [--cache DIR]

The parts are `peers`, `4k`, `avx2`, `workers` and `long`. PYTHON is that of an environment with mediapipe 0.10.21.
DINOv2 is timed before and after each of our runs, and its faster time counts.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from accuracy import print_table
from footage import encoded, kitchen_clips, looped

import firsthand

PEER_HZ = 4
AVX2 = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
SHARP_CLIP = "clips/hawor_carry_bowl_to_sink.mp4"


def peer_s(*arguments, python=sys.executable):
    command = [python, Path(__file__).with_name("peers.py"), *arguments]
    return float(subprocess.run(command, capture_output=True, check=True).stdout)


def indexed(inputs, *options, environment=None, keep=None):
    """Run `firsthand index` and return its figures. The memory is copied to `keep`, if that is given."""
    with tempfile.TemporaryDirectory() as folder:
        memory = Path(folder, "m.firsthand")
        command = [
            sys.executable,
            "-m",
            "firsthand",
            "index",
            *inputs,
            "--join",
            "--no-names",
            "--device",
            "cpu",
            "-o",
            memory,
        ]
        started = time.perf_counter()
        process = subprocess.Popen(
            [*command, *options], stderr=subprocess.DEVNULL, env=os.environ | (environment or {})
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"indexing {inputs[0]} failed")
        ours_s = time.perf_counter() - started
        video_s = firsthand.open(memory).summary().duration_s
        if keep:
            shutil.copy(memory, keep)
        return {
            "video s": video_s,
            "ours s": ours_s,
            "CPU s": usage.ru_utime + usage.ru_stime,
            "x real time": video_s / ours_s,
            "peak MB": round(usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)),
            "file MB an hour": memory.stat().st_size / 1e6 * 3600 / video_s,
        }


def homes(data, cache):
    return encoded(sorted(data.glob("clips/homes_*.mp4")), cache / "homes.mp4", (480, 270), 30, 1)


def full_hd(data, cache):
    return looped(encoded([data / SHARP_CLIP], cache / "1080p.mp4", (1920, 1080), 30, 16), 30)


def peers(data, cache, mediapipe):
    cases = {
        "480x480, 15 fps, 41 files joined": (kitchen_clips(data), None),
        "480x270, 30 fps": ([homes(data, cache)], mediapipe),
        "1080p, 30 fps": ([full_hd(data, cache)], mediapipe),
        "480x270, 30 fps, short": ([data / "clips/homes_making_tea.mp4"], None),
    }
    before_s = peer_s("dinov2")
    for name, (inputs, python) in cases.items():
        row = indexed(inputs)
        after_s = peer_s("dinov2")
        row["x DINOv2"] = min(before_s, after_s) * PEER_HZ * row["video s"] / row["ours s"]
        row["x MediaPipe"] = peer_s("mediapipe", inputs[0], python=python) / row["ours s"] if python else None
        before_s = after_s
        yield name, row


def ultra_hd(data, cache, _):
    for name, b_frames in (("with B-frames", True), ("without", False)):
        video = looped(encoded([data / SHARP_CLIP], cache / f"4k-{b_frames}.mp4", (3840, 2160), 60, 60, b_frames), 20)
        row = indexed([video])
        yield f"4K, 60 fps, {name}", row | {"share of decoding alone": row["ours s"] / peer_s("decode", video)}


def avx2(data, cache, _):
    yield "480x270, 30 fps", indexed([homes(data, cache)], environment=AVX2)


def workers(data, cache, _):
    for count in ("1", "2"):
        yield f"1080p, 30 fps, --workers {count}", indexed([full_hd(data, cache)], "--workers", count)


def kitchen(data, cache):
    return encoded(kitchen_clips(data)[:34], cache / "kitchen.mp4", (480, 480), 15, 0.5)


def long(data, cache, _):
    yield "once", indexed([kitchen(data, cache)])
    yield "ten times over", indexed([looped(kitchen(data, cache), 10)], keep=cache / "long.firsthand")


def main():
    parts = {"peers": peers, "4k": ultra_hd, "avx2": avx2, "workers": workers, "long": long}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--mediapipe", type=Path)
    parser.add_argument("--only", action="append", choices=parts)
    parser.add_argument("--cache", type=Path, default=Path("build/speed"))
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    for name in arguments.only or parts:
        print_table(name, dict(parts[name](arguments.data, arguments.cache, arguments.mediapipe)))


if __name__ == "__main__":
    main()
