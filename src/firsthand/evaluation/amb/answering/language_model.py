"""SmolLM2-135M-Instruct, which stands in for the paper's LLaMA-2-7B. It needs the `text` extra."""

from collections.abc import Sequence
from typing import Any

import torch

from firsthand.base.errors import ModelError
from firsthand.base.hardware import choose_hardware
from firsthand.perception.models import WEIGHTS_FILE, hub_folder

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = ("config.json", "tokenizer.json", WEIGHTS_FILE)
OPENING, REPLY, END = "<|im_start|>user\n", "<|im_end|>\n<|im_start|>assistant\n", "<|im_end|>"
LONGEST_REPLY = 20  # tokens
KEPT_CONTEXTS = 2  # LLoVi goes back and forth between the notes and a summary


class SmallModel:
    def __init__(self) -> None:
        try:
            import tokenizers
            import transformers
        except ImportError as error:
            raise ModelError("the language model needs the `text` extra: pip install 'firsthand[text]'") from error
        transformers.logging.disable_progress_bar()
        folder = hub_folder(MODEL, FILES, "run this once with a connection")
        hardware = choose_hardware()
        self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        model: Any = transformers.LlamaForCausalLM.from_pretrained(folder, dtype=hardware.dtype, use_safetensors=True)
        self._hardware = hardware
        self._model = hardware.run(model.to, hardware.device).eval()
        self._new_cache = transformers.DynamicCache
        self._contexts: list[tuple[str, int, Any]] = []

    def write(self, context: str, prompt: str) -> str:
        past, tokens, written = self._read(context), self._tokens(prompt + REPLY), list[int]()
        while len(written) < LONGEST_REPLY:
            tokens = [int(self._step(tokens, past).argmax())]
            if tokens == self._tokens(END):
                break
            written += tokens
        return self._tokenizer.decode(written)

    def choose(self, context: str, prompt: str, choices: Sequence[str]) -> Sequence[float]:
        logits = self._step(self._tokens(f"{prompt}{REPLY}The answer is"), self._read(context))
        return [float(logits[self._tokens(f" {choice}")[0]]) for choice in choices]

    def _read(self, context: str) -> Any:
        """The attention cache as it stands at the end of the context."""
        if not (known := next((one for one in self._contexts if one[0] == context), None)):
            self._step(tokens := self._tokens(OPENING + context), past := self._new_cache())
            known = context, len(tokens), past
        others = sorted((one for one in self._contexts if one is not known), key=lambda one: -one[1])
        self._contexts = [known, *others][:KEPT_CONTEXTS]
        _, length, past = known
        if extra := past.get_seq_length() - length:
            self._hardware.run(past.crop, -extra)
        return past

    def _step(self, tokens: list[int], past: Any) -> torch.Tensor:
        """The next token's logits. The tokens are added to `past`."""
        return self._hardware.run(self._logits, tokens, past)

    @torch.no_grad()
    def _logits(self, tokens: list[int], past: Any) -> torch.Tensor:
        batch = torch.tensor([tokens], device=self._hardware.device)
        # The cache goes by position, since transformers is renaming that argument.
        return self._model(batch, None, None, past, use_cache=True, logits_to_keep=1).logits[0, -1].cpu()

    def _tokens(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids
