"""Sound of any layout and rate, as unbroken stereo."""

from collections.abc import Iterable, Iterator

import av
import numpy as np

RATE_HZ = 48_000
# Containers round timestamps, and mending each such slip would crackle.
SLIP_SAMPLES = RATE_HZ // 50


def continuous_stereo(
    blocks: Iterable[tuple[float, av.AudioFrame]], start_s: float, end_s: float
) -> Iterator[np.ndarray]:
    """Yield arrays of shape (2, samples) that fill the span exactly, with silence where the blocks leave a gap."""
    total = round((end_s - start_s) * RATE_HZ)
    done = 0
    last_layout = None
    for time_s, block in blocks:
        layout = (block.format.name, block.layout.name, block.sample_rate)
        if layout != last_layout:
            last_layout = layout
            resampler = av.AudioResampler("fltp", "stereo", RATE_HZ)
        block.pts = None
        gap = min(round((time_s - start_s) * RATE_HZ), total) - done
        if done and abs(gap) < SLIP_SAMPLES:
            gap = 0
        yield from _silence(gap)
        done += max(gap, 0)
        converted = [resampled.to_ndarray() for resampled in resampler.resample(block)]
        if converted:
            overlap = max(-gap, 0)
            samples = np.hstack(converted)[:, overlap:]
            samples = samples[:, : total - done]
            done += samples.shape[1]
            if samples.size:
                yield samples
        if done >= total:
            return
    yield from _silence(total - done)


def _silence(samples: int) -> Iterator[np.ndarray]:
    for first in range(0, samples, RATE_HZ):
        yield np.zeros((2, min(RATE_HZ, samples - first)), np.float32)
