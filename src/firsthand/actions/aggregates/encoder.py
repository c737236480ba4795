"""The ensemble of temporal aggregation blocks, one for each recent scale."""

import torch
from torch import Tensor, nn

from firsthand.actions.aggregates.blocks import AggregationBlock
from firsthand.actions.aggregates.inputs import FRAMES_READ
from firsthand.actions.aggregates.snippets import snippet_counts
from firsthand.actions.settings import ActionSettings


class AggregatesEncoder(nn.Module):
    def __init__(self, features: int, settings: ActionSettings) -> None:
        super().__init__()
        self.counts = snippet_counts(settings)
        self.prepare = nn.Sequential()
        if 0 < settings.projection < features:
            self.prepare.append(nn.Linear(features, settings.projection))
            features = settings.projection
        if settings.pooling in ("gru", "bilstm"):
            self.prepare.append(RecurrentPooling(features, settings.pooling))
        self.features = features
        self.blocks = nn.ModuleList(AggregationBlock(features, settings) for _ in settings.recent_s)

    def forward(self, snippets: Tensor) -> tuple[Tensor, Tensor]:
        """The recent and the spanning aggregates, each [batch, recent scales, width]."""
        scales = self.prepare(snippets).split(self.counts, 1)
        spanning = scales[len(self.blocks) :]
        aggregates = [block(recent, spanning) for block, recent in zip(self.blocks, scales, strict=False)]
        recents, spans = zip(*aggregates, strict=True)
        return torch.stack(recents, 1), torch.stack(spans, 1)


class RecurrentPooling(nn.Module):
    """A snippet is the last state of a GRU, or the mean of a bidirectional LSTM's two, over its sampled frames."""

    def __init__(self, features: int, kind: str) -> None:
        super().__init__()
        self.frames = FRAMES_READ[kind]
        cell = nn.GRU if kind == "gru" else nn.LSTM
        self.cell = cell(features, features, batch_first=True, bidirectional=kind == "bilstm")

    def forward(self, frames: Tensor) -> Tensor:
        _, state = self.cell(frames.reshape(-1, self.frames, frames.shape[2]))
        hidden = state[0] if isinstance(state, tuple) else state
        return hidden.mean(0).view(len(frames), -1, frames.shape[2])
