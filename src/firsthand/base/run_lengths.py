"""Masks as COCO's run lengths, which go down the columns and start with a gap."""

from collections.abc import Sequence

import numpy as np


def run_lengths(mask: np.ndarray) -> dict[str, list[int]]:
    """Return a boolean [height, width] mask as a COCO segmentation."""
    pixels = np.concatenate([[False], mask.ravel(order="F")])
    changes = np.flatnonzero(pixels[1:] != pixels[:-1])
    return {"size": list(mask.shape), "counts": np.diff(changes, prepend=0, append=mask.size).tolist()}


def mask_from_run_lengths(counts: Sequence[int] | str, size: tuple[int, int]) -> np.ndarray:
    """Return a boolean [height, width] mask. `size` is (width, height), and `counts` may be in COCO's compact text."""
    if isinstance(counts, str):
        counts = _unpack_counts(counts)
    is_inside = np.arange(len(counts)) % 2 == 1
    return np.repeat(is_inside, counts).reshape(size).T


def _unpack_counts(text: str) -> list[int]:
    """Decode the compact counts: signed groups of five bits, as differences from the count two back."""
    counts: list[int] = []
    value = shift = 0
    for character in text:
        code = ord(character) - 48
        value |= (code & 0x1F) << shift
        shift += 5
        if code & 0x20:  # another group follows
            continue
        if code & 0x10:
            value -= 1 << shift
        if len(counts) > 2:
            value += counts[-2]
        counts.append(value)
        value = shift = 0
    return counts
