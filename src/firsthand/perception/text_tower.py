"""SigLIP's text tower, in NumPy. A search embeds one text, which is far quicker than importing torch."""

import re
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

from firsthand.base.errors import ModelError
from firsthand.base.observation import unit

TOKENS = 64  # it was trained on texts padded to this length, and reads the last position
HEADS = 12
DEPTH = 12
PREFIX = "text_model."
TOKEN_TABLE = PREFIX + "embeddings.token_embedding.weight"


class TextEncoder:
    """Turns the name or the description of a thing into a vector."""

    def __init__(self, weights_file: Path, tokenizer_file: Path) -> None:
        self._tokenizer = load_tokenizer(tokenizer_file)
        try:
            self._file = safe_open(weights_file, "np")
            self._token_table = self._file.get_slice(TOKEN_TABLE)
        except (OSError, SafetensorError) as error:
            raise ModelError(f"{weights_file}: not the weights of SigLIP") from error
        names = [name for name in self._file.offset_keys() if name.startswith(PREFIX) and name != TOKEN_TABLE]
        self._weights = {name.removeprefix(PREFIX): self._file.get_tensor(name) for name in names}

    def embed(self, text: str) -> np.ndarray:
        """Return a [width] vector of unit length."""
        token_ids = self._tokenizer.encode(prompt(text)).ids
        x = np.concatenate([self._token_table[id : id + 1] for id in token_ids])
        x = x + self._weights["embeddings.position_embedding.weight"]
        for index in range(DEPTH):
            block = f"encoder.layers.{index}"
            x = x + self._attention(f"{block}.self_attn", self._norm(f"{block}.layer_norm1", x))
            hidden = self._linear(f"{block}.mlp.fc1", self._norm(f"{block}.layer_norm2", x))
            x = x + self._linear(f"{block}.mlp.fc2", _gelu(hidden))
        return unit(self._linear("head", self._norm("final_layer_norm", x[-1])))

    def _attention(self, layer: str, x: np.ndarray) -> np.ndarray:
        queries, keys, values = (
            self._linear(f"{layer}.{part}_proj", x).reshape(TOKENS, HEADS, -1).swapaxes(0, 1) for part in "qkv"
        )
        logits = queries @ keys.mT * queries.shape[-1] ** -0.5
        weights = np.exp(logits - logits.max(-1, keepdims=True))
        attended = weights @ values / weights.sum(-1, keepdims=True)
        return self._linear(f"{layer}.out_proj", attended.swapaxes(0, 1).reshape(TOKENS, -1))

    def _linear(self, layer: str, x: np.ndarray) -> np.ndarray:
        return x @ self._weights[f"{layer}.weight"].T + self._weights[f"{layer}.bias"]

    def _norm(self, layer: str, x: np.ndarray) -> np.ndarray:
        standardised = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6)
        return standardised * self._weights[f"{layer}.weight"] + self._weights[f"{layer}.bias"]


def load_tokenizer(file: Path) -> Tokenizer:
    """Return a tokenizer that cuts or pads every text to TOKENS."""
    try:
        tokenizer = Tokenizer.from_file(str(file))
    except Exception as error:  # the library raises nothing more specific
        raise ModelError(f"{file}: not a tokenizer") from error
    tokenizer.enable_truncation(TOKENS)
    tokenizer.enable_padding(length=TOKENS, pad_id=tokenizer.token_to_id("</s>"))
    return tokenizer


def prompt(text: str) -> str:
    """Turn "my mug" into "a photo of a mug"."""
    thing = re.sub(r"^(an?|the|my) ", "", text.lower().strip())
    article = "an" if thing.startswith(tuple("aeiou")) else "a"
    return f"a photo of {article} {thing}"


def _gelu(x: np.ndarray) -> np.ndarray:
    return 0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))
