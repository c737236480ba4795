"""The temporal aggregation block (TAB) of section 4.3."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from firsthand.actions.aggregates.ablations import LinearCoupling
from firsthand.actions.aggregates.coupling_block import CouplingBlock
from firsthand.actions.settings import ActionSettings


class AggregationBlock(nn.Module):
    """Couples one recent scale with every spanning scale, and merges the results."""

    def __init__(self, features: int, settings: ActionSettings) -> None:
        super().__init__()
        block_type = LinearCoupling if settings.coupling in ("concatenate", "separate") else CouplingBlock
        self.couplings = nn.ModuleList(
            block_type(settings.recent_snippets, count, features, settings) for count in settings.spanning_snippets
        )
        joined_width = len(self.couplings) * settings.width
        self.recent = nn.Linear(joined_width, settings.width) if settings.aggregation else nn.Identity()
        self.spanning = nn.Linear(joined_width, settings.width) if settings.spanning_merge == "linear" else None

    def forward(self, recent: Tensor, spanning_scales: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Take R [batch, K_R, D] and each S_K [batch, K, D], and return R''' and S''', each [batch, width]."""
        coupled = [block(recent, spanning) for block, spanning in zip(self.couplings, spanning_scales, strict=True)]
        coupled_recent, coupled_spanning = stack_pairs(coupled)  # R'' and S'', each [batch, spanning scales, width]

        recent_aggregate = self.recent(coupled_recent.flatten(1))  # R''': concatenation and a linear layer
        if self.spanning is None:
            spanning_aggregate = coupled_spanning.amax(1)  # S''': the maximum over the scales
        else:
            spanning_aggregate = self.spanning(coupled_spanning.flatten(1))  # an ablation
        return recent_aggregate, spanning_aggregate


def stack_pairs(pairs: Sequence[tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
    """Stack several blocks' recent outputs, and their spanning outputs, each into [batch, blocks, width]."""
    recent, spanning = zip(*pairs, strict=True)
    return torch.stack(recent, 1), torch.stack(spanning, 1)
