from types import SimpleNamespace

import numpy as np
from PIL import Image

from firsthand.evaluation.amb.answering.embeddings import EmbeddingCache
from firsthand.evaluation.amb.answering.interface import Thing


def test_each_picture_is_embedded_once_across_runs(tmp_path):
    seen = []
    encoder = SimpleNamespace(
        id="e", embed=lambda batch: seen.extend(batch) or np.array([picture.size for picture in batch])
    )
    tall = Image.new("RGB", (2, 3))
    wide = Image.new("RGB", (3, 2))
    for _ in range(2):
        assert EmbeddingCache(encoder, tmp_path).of(Thing((tall, wide, tall.copy()))).tolist() == [
            [2, 3],
            [3, 2],
            [2, 3],
        ]
    assert seen == [tall, wide]
