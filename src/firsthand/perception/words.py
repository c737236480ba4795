"""SigLIP, which puts pictures and words into one space. It needs the `text` extra."""

import hashlib
import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.nn import functional as F

from firsthand.base.errors import ModelError
from firsthand.base.hardware import choose_hardware
from firsthand.perception.models import WEIGHTS_FILE, hub_folder

MODEL = "google/siglip-base-patch16-224"
VARIABLE = "FIRSTHAND_TEXT_MODEL"
FILES = ("config.json", "tokenizer.json", WEIGHTS_FILE)
TOKENS = 64  # it was trained on texts padded to this length, and reads the last position
BATCH = 8


class WordEncoder:
    """Embeds pictures and texts in one space. Each tower loads when it is first used; `id` names the weights."""

    def __init__(self) -> None:
        try:
            import transformers
        except ImportError as error:
            raise ModelError('words need the `text` extra: pip install "firsthand[text]"') from error
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._transformers = transformers
        self._hardware = choose_hardware()
        self._folder = _model_folder()
        with (self._folder / WEIGHTS_FILE).open("rb") as file:
            self.id = "words-" + hashlib.sha256(file.read(1 << 20)).hexdigest()[:16]

    def embed(self, pictures: Sequence[Image.Image]) -> np.ndarray:
        """Return features [pictures, width] of unit length."""
        side = self._vision.config.image_size
        squares = [np.asarray(picture.resize((side, side), Image.Resampling.BICUBIC)) for picture in pictures]
        pixels = (torch.from_numpy(np.stack(squares)).permute(0, 3, 1, 2) / 127.5 - 1).to(self._hardware.dtype)
        return self._hardware.run(self._pooled, self._vision, pixels)

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        """Return features [texts, width] of unit length, for texts that each name a thing."""
        encodings = self._tokenizer.encode_batch([_prompt(text) for text in texts])
        token_ids = torch.tensor([encoding.ids for encoding in encodings])
        return self._hardware.run(self._pooled, self._text, token_ids)

    @torch.inference_mode()
    def _pooled(self, tower: Any, inputs: torch.Tensor) -> np.ndarray:
        """Run a tower in batches, and return its pooled outputs at unit length."""
        outputs = [tower(batch.to(self._hardware.device)).pooler_output for batch in inputs.split(BATCH)]
        vectors = F.normalize(torch.cat(outputs).float()).cpu().numpy()
        if not np.isfinite(vectors).all():  # they would be stored, and match nothing ever after
            raise ModelError(f"{self._folder}: the weights are damaged: the model gives NaN values")
        return vectors

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(self._folder / "tokenizer.json"))
        tokenizer.enable_truncation(TOKENS)
        tokenizer.enable_padding(length=TOKENS, pad_id=tokenizer.token_to_id("</s>"))
        return tokenizer

    @cached_property
    def _vision(self) -> Any:
        return self._load_tower(self._transformers.SiglipVisionModel)

    @cached_property
    def _text(self) -> Any:
        return self._load_tower(self._transformers.SiglipTextModel)

    def _load_tower(self, model: Any) -> Any:
        tower = model.from_pretrained(
            self._folder, dtype=self._hardware.dtype, use_safetensors=True, attn_implementation="eager"
        )
        return self._hardware.run(tower.to, self._hardware.device).eval()


def _model_folder() -> Path:
    """Return the folder that the user has named, or else the hub's."""
    named = os.environ.get(VARIABLE)
    if not named:
        advice = f"put {', '.join(FILES)} from https://huggingface.co/{MODEL} in a folder and name it with {VARIABLE}"
        return hub_folder(MODEL, FILES, advice)
    for name in FILES:
        if not (Path(named) / name).is_file():
            raise ModelError(f"{named}: the model folder holds no {name}")
    return Path(named)


def _prompt(text: str) -> str:
    """Turn "my mug" into "a photo of a mug"."""
    thing = re.sub(r"^(an?|the|my) ", "", text.lower().strip())
    article = "an" if thing.startswith(tuple("aeiou")) else "a"
    return f"a photo of {article} {thing}"
