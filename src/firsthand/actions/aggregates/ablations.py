"""What stands in for a part of the network in the ablations of section 5.2."""

from typing import TypeVar

import torch
from torch import Tensor, nn

from firsthand.actions.aggregates.snippets import SAMPLED_FRAMES_BY_POOLING
from firsthand.actions.settings import ActionSettings

CountOrSnippets = TypeVar("CountOrSnippets", int, Tensor)


def coupled_pair(
    coupling: str, recent: CountOrSnippets, spanning: CountOrSnippets
) -> tuple[CountOrSnippets, CountOrSnippets]:
    """Return the two inputs of a coupling block. Two ablations couple one of the scales with itself."""
    if coupling == "spanning":
        return spanning, spanning
    if coupling == "recent":
        return recent, recent
    return recent, spanning


class ConcatenationBlock(nn.Module):
    """In place of a non-local block: a linear mix of the context and the snippets."""

    def __init__(self, context_count: int, snippet_count: int, features: int, settings: ActionSettings) -> None:
        super().__init__()
        self.mix = nn.Conv1d(context_count + snippet_count, snippet_count, 1)

    def forward(self, context: Tensor, snippets: Tensor) -> Tensor:
        return self.mix(torch.cat([context, snippets], 1))


class LinearCoupling(nn.Module):
    """In place of a coupling block: linear layers over both scales together, or over each alone."""

    def __init__(self, recent_count: int, spanning_count: int, features: int, settings: ActionSettings) -> None:
        super().__init__()
        self.concatenates = settings.coupling == "concatenate"
        if self.concatenates:
            recent_count = spanning_count = recent_count + spanning_count
        self.recent = nn.Linear(recent_count * features, settings.width)
        self.spanning = nn.Linear(spanning_count * features, settings.width)

    def forward(self, recent: Tensor, spanning: Tensor) -> tuple[Tensor, Tensor]:
        if self.concatenates:
            recent = spanning = torch.cat([recent, spanning], 1)
        return self.recent(recent.flatten(1)), self.spanning(spanning.flatten(1))


class RecurrentPooling(nn.Module):
    """In place of max-pooling: the last state of a GRU, or the mean of a bidirectional LSTM's two."""

    def __init__(self, features: int, pooling: str) -> None:
        super().__init__()
        self.frames_per_snippet = SAMPLED_FRAMES_BY_POOLING[pooling]
        cell_type = nn.GRU if pooling == "gru" else nn.LSTM
        self.cell = cell_type(features, features, batch_first=True, bidirectional=pooling == "bilstm")

    def forward(self, frames: Tensor) -> Tensor:
        """Take [batch, snippets * frames per snippet, D], and return [batch, snippets, D]."""
        batch_size, _, features = frames.shape
        _, state = self.cell(frames.reshape(-1, self.frames_per_snippet, features))
        hidden = state[0] if isinstance(state, tuple) else state
        return hidden.mean(0).view(batch_size, -1, features)
