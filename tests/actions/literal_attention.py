"""The non-local block as it is written down, with its D x D affinity: the oracle for the fast one."""

import copy

import torch
from torch import nn

from firsthand.actions.aggregates.blocks import CouplingBlock


class LiteralBlock(nn.Module):
    """Three projections from K to C channels, the affinity, layer norm over (C, D), ReLU and a projection back."""

    def __init__(self, fast):
        super().__init__()
        self.query, self.key, self.value, self.norm, self.out, self.dropout = copy.deepcopy(list(fast.children()))
        # The fast block has no bias for its keys. Any value must give the same result.
        self.key_bias = torch.linspace(-0.5, 0.5, self.key.out_features)

    def forward(self, context, snippets):
        queries, keys, values = self.query(snippets.mT), self.key(context.mT) + self.key_bias, self.value(context.mT)
        affinity = (queries @ keys.mT * self.key.out_features**-0.5).softmax(2)
        return snippets + self.dropout(self.out(self.norm(values.mT @ affinity.mT).relu().mT).mT)


def literal(network):
    """A copy with the same weights under the same names."""
    network = copy.deepcopy(network)
    for block in [one for one in network.modules() if isinstance(one, CouplingBlock)]:
        block.attend_spanning, block.attend_recent = (
            LiteralBlock(block.attend_spanning),
            LiteralBlock(block.attend_recent),
        )
    return network
