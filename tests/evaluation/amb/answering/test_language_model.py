import pytest
from huggingface_hub import try_to_load_from_cache

from firsthand.evaluation.amb.answering.language_model import MODEL, SmallLanguageModel


@pytest.mark.skipif(not try_to_load_from_cache(MODEL, "model.safetensors"), reason="the language model is not cached")
def test_the_small_model_reads_its_context_and_forgets_earlier_prompts():
    model = SmallLanguageModel()
    question = "What colour is my mug?"
    colours = ["red", "blue"]
    red = model.choose("My mug is red. ", question, colours)
    assert "red" in model.write("My mug is red. ", question)
    blue = model.choose("My mug is blue. ", question, colours)
    assert red[0] > red[1] and blue[1] > blue[0]
    assert model.choose("My mug is red. ", question, colours) == red
