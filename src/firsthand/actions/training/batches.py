"""Batches of examples, as a network's `loss` takes them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from firsthand.actions.aggregates.snippet_pooler import SnippetBatch, SnippetPooler
from firsthand.actions.losses import NamedTensors
from firsthand.actions.training.examples import WindowExamples

MIXED_WINDOWS = 4  # others that are mixed into each window, on average


class BatchSource(Protocol):
    """Numbered examples. `batch` returns the input and the targets of the chosen ones."""

    def __len__(self) -> int: ...

    def batch(self, chosen: np.ndarray, rng: np.random.Generator, device: torch.device) -> tuple[Any, NamedTensors]: ...


@dataclass(frozen=True)
class WindowBatches:
    """The examples for a network that reads snippets."""

    examples: WindowExamples
    pooler: SnippetPooler
    modalities: Sequence[str]
    mixing: float

    def __len__(self) -> int:
        return len(self.examples)

    def batch(
        self, chosen: np.ndarray, rng: np.random.Generator, device: torch.device
    ) -> tuple[SnippetBatch, NamedTensors]:
        windows, targets = self.examples.draw(chosen, rng)
        batch = self.pooler.batch(windows, self.modalities)
        if self.mixing:
            batch = replace(batch, snippets=_mix_windows(batch.snippets, self.mixing, rng))
        return batch.to(device), {name: target.to(device) for name, target in targets.items()}


def _mix_windows(snippets: Tensor, strongest: float, rng: np.random.Generator) -> Tensor:
    """Fade each window and add others, as noise with the features' own structure: new videos look less clean."""
    count = len(snippets)
    strength = rng.uniform(0, strongest, count)
    weights = rng.normal(size=(count, count))
    weights *= rng.random((count, count)) < MIXED_WINDOWS / count
    weights *= (strength / MIXED_WINDOWS**0.5)[:, None]
    np.fill_diagonal(weights, 1 - strength / 2)
    return (torch.from_numpy(weights).float() @ snippets.flatten(1)).view_as(snippets)
