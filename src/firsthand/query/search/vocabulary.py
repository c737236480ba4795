"""Everyday things and spots. They are the names that can be suggested, and the rivals that any words must beat."""

import hashlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from firsthand.base.errors import OutputError
from firsthand.base.outputs import save_cache
from firsthand.store.kinds import Kind

if TYPE_CHECKING:
    from firsthand.perception.words import WordEncoder

SHARPNESS = 100.0  # about SigLIP's own scale


@cache
def vocabulary(encoder: "WordEncoder", kind: Kind) -> tuple[list[str], np.ndarray]:
    """Return the everyday names of objects, or of places, and their [names, size] vectors.

    The vectors take seconds to make, and hold nothing private, so they are cached beside the model.
    """
    from huggingface_hub import cached_assets_path

    text = Path(__file__).with_name(f"{kind.identity}-names.txt").read_text(encoding="utf-8")
    names = [name for line in text.splitlines() for name in line.split(", ")]
    digest = hashlib.sha256((encoder.id + text).encode()).hexdigest()
    cache_file = None
    with suppress(OSError):
        cache_file = cached_assets_path("firsthand") / digest
        return names, np.fromfile(cache_file, np.float32).reshape(len(names), -1)

    vectors = encoder.embed_texts(names)
    if cache_file:
        with suppress(OutputError):
            save_cache(cache_file, vectors.tobytes())
    return names, vectors


def text_probabilities(cosines: np.ndarray) -> np.ndarray:
    """Return a softmax over the texts of [things, texts] cosines. A raw cosine says more of blur than of the thing."""
    weights = np.exp(SHARPNESS * (cosines - cosines.max(1, keepdims=True)))
    return weights / weights.sum(1, keepdims=True)
