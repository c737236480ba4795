"""The coupling block (CB) of section 4.2."""

import torch
from torch import Tensor, nn

from firsthand.actions.aggregates.ablations import ConcatenationBlock, coupled_pair
from firsthand.actions.aggregates.low_rank_attention import LowRankNonLocalBlock
from firsthand.actions.settings import ActionSettings


class CouplingBlock(nn.Module):
    """Couples one recent scale R with one spanning scale S, and gives two vectors of a fixed length."""

    def __init__(self, recent_count: int, spanning_count: int, features: int, settings: ActionSettings) -> None:
        super().__init__()
        self.coupling = settings.coupling
        recent_count, spanning_count = coupled_pair(self.coupling, recent_count, spanning_count)
        block_type = LowRankNonLocalBlock if settings.attention else ConcatenationBlock
        self.attend_spanning = block_type(spanning_count, spanning_count, features, settings)
        self.attend_recent = block_type(spanning_count, recent_count, features, settings)
        self.recent = perceptron(2 * recent_count * features, settings)
        self.spanning = perceptron((spanning_count + 2 * recent_count) * features, settings)

    def forward(self, recent: Tensor, spanning: Tensor) -> tuple[Tensor, Tensor]:
        """Take R [batch, K_R, D] and S [batch, K, D], and return R'' and S'', each [batch, width]."""
        recent, spanning = coupled_pair(self.coupling, recent, spanning)

        # Equation 4. The ReLUs are the release's.
        attended_spanning = self.attend_spanning(spanning, spanning).relu()  # S' = NLB(S, S)
        attended_recent = self.attend_recent(attended_spanning, recent).relu()  # R' = NLB(S', R)

        both_recent = torch.cat([attended_recent, recent], 1)
        coupled_recent = self.recent(both_recent.flatten(1))  # R'' from R' and R
        all_three = torch.cat([attended_spanning, both_recent], 1)
        coupled_spanning = self.spanning(all_three.flatten(1))  # S'' from S' and R', and in the release also R
        return coupled_recent, coupled_spanning


def perceptron(input_width: int, settings: ActionSettings) -> nn.Sequential:
    """Return the two layers that the release has where the paper says "a linear layer"."""
    return nn.Sequential(
        nn.Linear(input_width, settings.width),
        nn.ReLU(),
        nn.Dropout(settings.dropout),
        nn.Linear(settings.width, settings.width),
    )
