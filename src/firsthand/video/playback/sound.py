"""Sound of any layout and rate, as unbroken stereo."""

from collections.abc import Iterable, Iterator

import av
import numpy as np

RATE_HZ = 48_000
# Containers round timestamps, and mending each such slip would crackle.
SLIP_SAMPLES = RATE_HZ // 50


def unbroken(blocks: Iterable[tuple[float, av.AudioFrame]], start_s: float, end_s: float) -> Iterator[np.ndarray]:
    """Arrays of shape (2, samples) that fill the span exactly, with silence where the blocks leave a gap."""
    total, done, layout = round((end_s - start_s) * RATE_HZ), 0, None
    for time_s, block in blocks:
        if layout != (layout := (block.format.name, block.layout.name, block.sample_rate)):
            resampler = av.AudioResampler("fltp", "stereo", RATE_HZ)
        block.pts = None
        gap = min(round((time_s - start_s) * RATE_HZ), total) - done
        if done and abs(gap) < SLIP_SAMPLES:
            gap = 0
        yield from _silence(gap)
        done += max(gap, 0)
        if converted := [one.to_ndarray() for one in resampler.resample(block)]:
            samples = np.hstack(converted)[:, max(-gap, 0) :][:, : total - done]
            done += samples.shape[1]
            if samples.size:
                yield samples
        if done >= total:
            return
    yield from _silence(total - done)


def _silence(samples: int) -> Iterator[np.ndarray]:
    for first in range(0, samples, RATE_HZ):
        yield np.zeros((2, min(RATE_HZ, samples - first)), np.float32)
