"""Trains on random features that are several times as large as the memory that the process may use.

python benchmarks/actions_memory.py [GIGABYTES]
"""

import argparse
import resource
import time

import numpy as np

from firsthand.actions import Dataset, Segment, Video, train

FRAMES = 8192
WIDTH = 2048
FPS = 15
VIDEO_BYTES = 4 * FRAMES * WIDTH
ALLOWED_BYTES = 1 << 30


class RepeatedRows:
    """Stands for a file: its rows exist only while they are read."""

    shape = (FRAMES, WIDTH)
    rows = np.random.default_rng(0).standard_normal((1000, WIDTH), np.float32)

    def __getitem__(self, frames: slice) -> np.ndarray:
        return self.rows[np.arange(FRAMES)[frames] % len(self.rows)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gigabytes", type=float, nargs="?", default=4)
    video_count = round(parser.parse_args().gigabytes * 1e9 / VIDEO_BYTES)
    segments = [Segment(start, start + 20, f"step {start % 7}") for start in range(0, FRAMES // FPS - 20, 20)]
    data = Dataset([Video(f"P{number}", FPS, {"i3d": RepeatedRows()}, segments) for number in range(video_count)])
    # Linux counts all private memory against this limit, and not the pages of a mapped file, which it can drop.
    resource.setrlimit(resource.RLIMIT_DATA, (ALLOWED_BYTES, ALLOWED_BYTES))
    began = time.process_time()
    train(data, "next", members=1, epochs=2, device="cpu")
    size = f"{video_count * VIDEO_BYTES / 1e9:.1f} GB of features"
    print(f"{size}, within {ALLOWED_BYTES / 1e9:.1f} GB of memory: 100 steps in {time.process_time() - began:.0f} s")


if __name__ == "__main__":
    main()
