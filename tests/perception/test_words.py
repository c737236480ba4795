import numpy as np
import pytest
import torch
from PIL import Image

from firsthand.perception.text_tower import load_tokenizer, prompt
from firsthand.perception.words import model_files
from firsthand.query.search.naming import word_encoder
from firsthand.query.search.vocabulary import entries, vocabulary
from firsthand.store.kinds import KINDS


def test_both_towers_agree_with_those_of_transformers(scene):
    transformers = pytest.importorskip("transformers")
    weights_file, tokenizer_file = model_files()
    model = transformers.SiglipModel.from_pretrained(weights_file.parent, config=transformers.SiglipConfig())
    picture = scene.shot(3).picture.resize((224, 224), Image.Resampling.BICUBIC)
    pixels = torch.from_numpy(np.array(picture)).permute(2, 0, 1)[None] / 127.5 - 1
    token_ids = torch.tensor([load_tokenizer(tokenizer_file).encode(prompt("red mug")).ids])
    with torch.inference_mode():
        expected = model(input_ids=token_ids, pixel_values=pixels)
    assert word_encoder().embed([picture])[0] @ expected.image_embeds[0].numpy() > 0.998
    assert word_encoder().embed_texts(["My red mug"])[0] @ expected.text_embeds[0].numpy() > 0.9999


@pytest.mark.parametrize("kind", KINDS.values())
def test_the_shipped_vectors_are_those_of_the_vocabulary(kind):
    names, vectors = vocabulary(kind)
    assert len(vectors) == len(entries(kind)) == len(set(names))
    rows = [len(names) // 2, -1]
    assert (np.sum(word_encoder().embed_texts([names[row] for row in rows]) * vectors[rows], 1) > 0.99).all()
