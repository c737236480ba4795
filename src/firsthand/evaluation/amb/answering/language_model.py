"""SmolLM2-135M-Instruct, which stands in for the paper's LLaMA-2-7B. It needs the `text` extra."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from firsthand.base.errors import ModelError
from firsthand.base.hardware import choose_hardware
from firsthand.perception.models import WEIGHTS_FILE, hub_folder

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = ("config.json", "tokenizer.json", WEIGHTS_FILE)
OPENING = "<|im_start|>user\n"
REPLY = "<|im_end|>\n<|im_start|>assistant\n"
END = "<|im_end|>"
LONGEST_REPLY = 20  # tokens
KEPT_CONTEXTS = 2  # LLoVi goes back and forth between the notes and a summary


class _CachedContext(NamedTuple):
    text: str
    token_count: int
    past: Any  # the attention cache


class SmallLanguageModel:
    """The `LanguageModel` that the semantic baselines use unless they are given another."""

    def __init__(self) -> None:
        try:
            import tokenizers
            import transformers
        except ImportError as error:
            raise ModelError('the language model needs the `text` extra: pip install "firsthand[text]"') from error
        transformers.logging.disable_progress_bar()
        folder = hub_folder(MODEL, FILES, "run this once with a connection")
        hardware = choose_hardware()
        self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        model: Any = transformers.LlamaForCausalLM.from_pretrained(folder, dtype=hardware.dtype, use_safetensors=True)
        self._hardware = hardware
        self._model = hardware.run(model.to, hardware.device).eval()
        self._new_cache = transformers.DynamicCache
        self._contexts: list[_CachedContext] = []

    def write(self, context: str, prompt: str) -> str:
        """Return a short reply, taking the likeliest token each time."""
        past = self._cache_after(context)
        tokens = self._tokens(prompt + REPLY)
        written: list[int] = []
        while len(written) < LONGEST_REPLY:
            tokens = [int(self._step(tokens, past).argmax())]
            if tokens == self._tokens(END):
                break
            written += tokens
        return self._tokenizer.decode(written)

    def choose(self, context: str, prompt: str, choices: Sequence[str]) -> Sequence[float]:
        """Return the logit of each choice's first token, after "The answer is"."""
        logits = self._step(self._tokens(f"{prompt}{REPLY}The answer is"), self._cache_after(context))
        return [float(logits[self._tokens(f" {choice}")[0]]) for choice in choices]

    def _cache_after(self, text: str) -> Any:
        """Return the attention cache as it stands at the end of a context. The last and the longest are kept."""
        context = next((kept for kept in self._contexts if kept.text == text), None)
        if context is None:
            tokens = self._tokens(OPENING + text)
            context = _CachedContext(text, len(tokens), self._new_cache())
            self._step(tokens, context.past)
        others = [kept for kept in self._contexts if kept is not context]
        others.sort(key=lambda kept: -kept.token_count)
        self._contexts = [context, *others][:KEPT_CONTEXTS]

        last_prompt_tokens = context.past.get_seq_length() - context.token_count
        if last_prompt_tokens:
            self._hardware.run(context.past.crop, -last_prompt_tokens)
        return context.past

    def _step(self, tokens: list[int], past: Any) -> torch.Tensor:
        """Return the next token's logits, as [vocabulary]. The tokens are added to `past`."""
        return self._hardware.run(self._logits, tokens, past)

    @torch.no_grad()
    def _logits(self, tokens: list[int], past: Any) -> torch.Tensor:
        batch = torch.tensor([tokens], device=self._hardware.device)
        # The cache goes by position, since transformers is renaming that argument.
        return self._model(batch, None, None, past, use_cache=True, logits_to_keep=1).logits[0, -1].cpu()

    def _tokens(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids
