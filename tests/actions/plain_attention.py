"""Swaps a network's low-rank blocks for plain ones, in order to compare the two forms."""

import copy

from firsthand.actions.aggregates.low_rank_attention import LowRankNonLocalBlock
from firsthand.actions.aggregates.non_local_block import NonLocalBlock


def with_plain_attention(network):
    """Return a copy with the same weights under the same names."""
    network = copy.deepcopy(network)
    for module in network.modules():
        if isinstance(module, LowRankNonLocalBlock):
            module.__class__ = NonLocalBlock
    return network
