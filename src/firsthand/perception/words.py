"""SigLIP, which puts pictures and words into one space."""

import hashlib
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from firsthand.base.errors import ModelError
from firsthand.base.geometry import Box
from firsthand.perception.models import WEIGHTS_FILE, hub_folder
from firsthand.perception.thumbnails import WHOLE_FRAME

if TYPE_CHECKING:
    from PIL.Image import Image

    from firsthand.perception.image_tower import ImageEncoder
    from firsthand.perception.text_tower import TextEncoder

MODEL = "google/siglip-base-patch16-224"
VARIABLE = "FIRSTHAND_TEXT_MODEL"
FILES = (WEIGHTS_FILE, "tokenizer.json")


class WordEncoder:
    """Embeds pictures and texts in one space. Each tower loads when it is first used, and only pictures need torch.

    Making one downloads the model if need be. `id` names the weights.
    """

    def __init__(self) -> None:
        self._weights_file, self._tokenizer_file = model_files()
        with self._weights_file.open("rb") as file:
            self.id = "words-" + hashlib.sha256(file.read(1 << 20)).hexdigest()[:16]

    def embed(self, pictures: Sequence["Image"], boxes: Sequence[Box] | None = None) -> np.ndarray:
        """Return features [pictures, width] of unit length: of the whole of each picture, or of what is in its box."""
        return self._checked(self._image_encoder.embed(pictures, boxes or [WHOLE_FRAME] * len(pictures)))

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        """Return features [texts, width] of unit length, for texts that each name a thing."""
        return self._checked(np.stack([self._text_encoder.embed(text) for text in texts]))

    def _checked(self, vectors: np.ndarray) -> np.ndarray:
        if not np.isfinite(vectors).all():  # they would be stored, and match nothing ever after
            raise ModelError(f"{self._weights_file}: the weights are damaged: the model gives NaN values")
        return vectors

    @cached_property
    def _image_encoder(self) -> "ImageEncoder":
        from firsthand.perception.image_tower import ImageEncoder

        return ImageEncoder(self._weights_file)

    @cached_property
    def _text_encoder(self) -> "TextEncoder":
        from firsthand.perception.text_tower import TextEncoder

        return TextEncoder(self._weights_file, self._tokenizer_file)


def model_files() -> list[Path]:
    """Return the paths of FILES: in the folder that the user has named, or else in the hub's cache."""
    named = os.environ.get(VARIABLE)
    if named:
        folder = Path(named)
    else:
        advice = f"put {', '.join(FILES)} from https://huggingface.co/{MODEL} in a folder and name it with {VARIABLE}"
        folder = hub_folder(MODEL, FILES, advice)
    for name in FILES:
        if not (folder / name).is_file():
            raise ModelError(f"{folder}: the model folder holds no {name}")
    return [folder / name for name in FILES]
