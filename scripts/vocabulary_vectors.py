"""Make the text vectors that firsthand ships for its vocabulary. It takes about two minutes.

    python scripts/vocabulary_vectors.py

Run it after a change to the lists of names in src/firsthand/query/search/.
"""

import numpy as np
import torch
from safetensors import safe_open
from safetensors.numpy import save_file
from torch.nn import functional as F

from firsthand.base.hardware import choose_hardware
from firsthand.base.observation import feature_bytes
from firsthand.perception.backbone import Block, prepare
from firsthand.perception.image_tower import DEPTH, WIDTH, blocks_state
from firsthand.perception.text_tower import TOKENS, load_tokenizer, prompt
from firsthand.perception.words import model_files
from firsthand.query.search.vocabulary import COLOURS, VECTORS_FILE, entries
from firsthand.store.kinds import KINDS

BATCH = 8


class BatchTextEncoder:
    """The text tower in torch, which is faster than the one in NumPy for thousands of texts."""

    def __init__(self):
        weights_file, tokenizer_file = model_files()
        self._file = safe_open(weights_file, "pt")
        self._tokenizer = load_tokenizer(tokenizer_file)
        self._tokens = self._read("embeddings.token_embedding.weight")
        self._hardware = choose_hardware("cpu")
        self._blocks = torch.nn.Sequential(*(Block(WIDTH, 4 * WIDTH) for _ in range(DEPTH)))
        self._blocks.load_state_dict(blocks_state(self._read))
        prepare(self._blocks, self._hardware, BATCH * TOKENS)

    def embed(self, texts):
        """Return [texts, WIDTH] unit vectors."""
        token_ids = torch.tensor([encoding.ids for encoding in self._tokenizer.encode_batch(texts)])
        return torch.cat([self._embed_batch(batch) for batch in token_ids.split(BATCH)]).numpy()

    def _embed_batch(self, token_ids):
        x = self._tokens[token_ids] + self._read("embeddings.position_embedding.weight")
        x = self._blocks(x.to(self._hardware.dtype))[:, -1].float()
        x = F.layer_norm(x, [WIDTH], self._read("final_layer_norm.weight"), self._read("final_layer_norm.bias"), 1e-6)
        return F.normalize(F.linear(x, self._read("head.weight"), self._read("head.bias")))

    def _read(self, name):
        return self._file.get_tensor(f"text_model.{name}")


def as_bytes(vectors):
    return np.stack([np.frombuffer(feature_bytes(vector), np.int8) for vector in vectors])


def main():
    encoder = BatchTextEncoder()
    texts = {kind.identities: [entry.name for entry in entries(kind)] for kind in KINDS.values()}
    texts["colours"] = [f"{colour} object" for colour in COLOURS]
    tables = {table: as_bytes(encoder.embed([prompt(text) for text in texts[table]])) for table in texts}
    save_file(tables, VECTORS_FILE)


if __name__ == "__main__":
    main()
