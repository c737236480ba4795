"""The default's dense anticipation, which takes the place of the paper's LSTM."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from firsthand.actions.aggregates.network import Aggregates, AggregatesNetwork
from firsthand.actions.aggregates.snippet_pooler import SnippetBatch
from firsthand.actions.losses import NamedTensors, cross_entropy
from firsthand.actions.model_card import ModelCard

KNOTS = 12  # thresholds with which one time is encoded
CLASSIFICATION_WEIGHT = 0.1


class DirectForecaster(AggregatesNetwork):
    """Classifies each future moment by itself, so that one early mistake does not shift all that follows.

    A question holds `ahead` [batch, moments], and `observed` and `remaining` [batch], all in typical actions.
    `remaining` is 0 where the video's end is not known.
    """

    def __init__(self, card: ModelCard, modalities: Sequence[str]) -> None:
        super().__init__(card, modalities)
        settings = card.settings
        width = settings.width
        self.summary = nn.Linear(2 * len(settings.recent_s) * width + 2 * KNOTS, 2 * width)
        self.moment = nn.Linear(2 * KNOTS, 2 * width)
        self.classify = nn.Sequential(
            nn.ReLU(), nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, len(card.classes))
        )
        self.dropout = nn.Dropout(settings.dropout)
        self.knots = nn.Buffer(torch.linspace(0, 1, KNOTS), persistent=False)

    def loss(self, batch: SnippetBatch, targets: NamedTensors) -> Tensor:
        aggregates = self(batch)
        future_loss = cross_entropy(self._future_logits(aggregates, targets), targets["future"])
        return future_loss + CLASSIFICATION_WEIGHT * self.classification_loss(aggregates, targets)

    def predict(self, batch: SnippetBatch, question: NamedTensors) -> dict[str, Tensor]:
        """Return the probabilities of the action, [batch, moments, classes]."""
        return {"action": self._future_logits(self(batch), question).softmax(2)}

    def _future_logits(self, aggregates: Aggregates, question: NamedTensors) -> Tensor:
        """Return [batch, moments, classes], from a summary of the past and an encoding of each moment."""
        ahead = question["ahead"]
        remaining = question["remaining"][:, None]
        end_is_known = (remaining > 0)[..., None]

        past = self.dropout(torch.cat([aggregates.recent, aggregates.spanning], 2).flatten(1))
        time_observed = self._encode_length(question["observed"])
        time_remaining = (end_is_known * self._encode_length(remaining))[:, 0]
        summary = self.summary(torch.cat([past, time_observed, time_remaining], 1))[:, None]

        time_ahead = self._encode_length(ahead)
        share_ahead = end_is_known * self._encode_share(ahead / remaining.clamp(min=1e-6))
        moments = self.moment(torch.cat([time_ahead, share_ahead], 2))
        return self.classify(summary + moments)

    def _encode_length(self, length: Tensor) -> Tensor:
        return self._encode_share(torch.log1p(10 * length) / 6)

    def _encode_share(self, share: Tensor) -> Tensor:
        """Return numbers from 0 to 1 as [..., KNOTS] soft thresholds, which a linear layer can turn into any curve."""
        return functional.tanh((share[..., None] - self.knots) * KNOTS / 2)
