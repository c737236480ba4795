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
def vocabulary(words: "WordEncoder", kind: Kind) -> tuple[list[str], np.ndarray]:
    """The vectors take seconds to make, and hold nothing private, so they are kept beside the model."""
    from huggingface_hub import cached_assets_path

    text = Path(__file__).with_name(f"{kind.identity}-names.txt").read_text()
    names = [name for line in text.splitlines() for name in line.split(", ")]
    file = None
    with suppress(OSError):
        file = cached_assets_path("firsthand") / hashlib.sha256((words.id + text).encode()).hexdigest()
        return names, np.fromfile(file, np.float32).reshape(len(names), -1)
    vectors = words.embed_texts(names)
    with suppress(OutputError):
        if file:
            save_cache(file, vectors.tobytes())
    return names, vectors


def shares(cosines: np.ndarray) -> np.ndarray:
    """[things, texts]: how each thing's belief is shared out. A raw cosine says more of the blur than of the thing."""
    weights = np.exp(SHARPNESS * (cosines - cosines.max(1, keepdims=True)))
    return weights / weights.sum(1, keepdims=True)
