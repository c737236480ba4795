"""Which network a model's settings call for."""

from collections.abc import Mapping, Sequence

import numpy as np

from firsthand.actions.aggregates.direct_forecaster import DirectForecaster
from firsthand.actions.aggregates.network import AggregatesNetwork
from firsthand.actions.aggregates.sequence_forecaster import SequenceForecaster
from firsthand.actions.model_card import ModelCard


def build_network(
    card: ModelCard, modalities: Sequence[str], statistics: Mapping[str, np.ndarray]
) -> AggregatesNetwork:
    """Return an untrained network that reads `modalities`."""
    if card.settings.task != "dense":
        return AggregatesNetwork(card, modalities)
    if card.settings.decoder == "direct":
        return DirectForecaster(card, modalities)
    return SequenceForecaster(card, modalities, statistics["bin_lengths"])
