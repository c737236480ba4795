"""The ensemble of temporal aggregation blocks of figure 1."""

from torch import Tensor, nn

from firsthand.actions.aggregates.ablations import RecurrentPooling
from firsthand.actions.aggregates.aggregation_block import AggregationBlock, stack_pairs
from firsthand.actions.aggregates.snippets import snippet_counts
from firsthand.actions.settings import ActionSettings


class AggregatesEncoder(nn.Module):
    """One temporal aggregation block for each recent scale. All of them read the same spanning scales."""

    def __init__(self, features: int, settings: ActionSettings) -> None:
        super().__init__()
        self.snippet_counts = snippet_counts(settings)
        self.prepare = nn.Sequential()
        if 0 < settings.projection < features:
            self.prepare.append(nn.Linear(features, settings.projection))
            features = settings.projection
        if settings.pooling in ("gru", "bilstm"):
            self.prepare.append(RecurrentPooling(features, settings.pooling))
        self.features = features
        self.blocks = nn.ModuleList(AggregationBlock(features, settings) for _ in settings.recent_s)

    def forward(self, snippets: Tensor) -> tuple[Tensor, Tensor]:
        """Take [batch, snippets of all scales, D]. Return R''' and S''', each [batch, recent scales, width]."""
        scales = self.prepare(snippets).split(self.snippet_counts, 1)
        recent_scales = scales[: len(self.blocks)]
        spanning_scales = scales[len(self.blocks) :]
        aggregates = [block(recent, spanning_scales) for block, recent in zip(self.blocks, recent_scales, strict=True)]
        return stack_pairs(aggregates)
