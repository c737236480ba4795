"""Trains on random features that are several times as large as the memory that the process may use.

python benchmarks/actions_memory.py [GIGABYTES]
"""

import resource
import sys
import time

import numpy as np

from firsthand.actions import Dataset, Segment, Video, train

FRAMES, WIDTH, FPS = 8192, 2048, 15
ALLOWED_BYTES = 1 << 30


class Rolled:
    """Stands for a file: its rows exist only while they are read."""

    shape = (FRAMES, WIDTH)
    rows = np.random.default_rng(0).standard_normal((1000, WIDTH), np.float32)

    def __getitem__(self, frames: slice) -> np.ndarray:
        return self.rows[np.arange(FRAMES)[frames] % len(self.rows)]


def main() -> None:
    count = round(float(sys.argv[1] if sys.argv[1:] else 4) * 1e9 / (4 * FRAMES * WIDTH))
    segments = [Segment(start, start + 20, f"step {start % 7}") for start in range(0, FRAMES // FPS - 20, 20)]
    data = Dataset([Video(f"P{number}", FPS, {"i3d": Rolled()}, segments) for number in range(count)])
    # Linux counts all private memory against this limit, and not the pages of a mapped file, which it can drop.
    resource.setrlimit(resource.RLIMIT_DATA, (ALLOWED_BYTES, ALLOWED_BYTES))
    began = time.process_time()
    train(data, "next", members=1, epochs=2, device="cpu")
    size = f"{count * 4 * FRAMES * WIDTH / 1e9:.1f} GB of features"
    print(f"{size}, within {ALLOWED_BYTES / 1e9:.1f} GB of memory: 100 steps in {time.process_time() - began:.0f} s")


if __name__ == "__main__":
    main()
