"""Networks that give the label of any moment in the future.

A question holds `ahead` [batch, moments], and `observed` and `remaining` [batch], all in typical action lengths.
`remaining` is 0 where the video's end is not known.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from firsthand.actions.aggregates.inputs import SnippetBatch
from firsthand.actions.aggregates.network import Aggregates, AggregatesNetwork, Targets, cross_entropy
from firsthand.actions.data.dataset import UNLABELLED
from firsthand.actions.model_card import ModelCard

FUTURE_STEPS = 24  # [M]
SAMPLED_FUTURES = 64


class SequenceForecaster(AggregatesNetwork):
    """The paper's: the current action and what is left of it, then an LSTM over later actions and durations."""

    def __init__(self, card: ModelCard, modalities: Sequence[str], bin_lengths: np.ndarray) -> None:
        super().__init__(card, modalities)
        width, scales, classes = card.settings.width, len(card.settings.recent_s), len(card.classes)
        self.futures = SAMPLED_FUTURES if card.settings.decoder == "sampled" else 1
        self.end = classes  # a further class, after the last action
        self.bin_lengths = nn.Buffer(torch.tensor(bin_lengths), persistent=False)
        self.left = nn.Linear(scales * width, len(bin_lengths))
        self.summary = nn.Linear(scales * (2 * width + classes), width)
        self.previous = nn.Embedding(classes + 1, width)
        self.lstm = nn.LSTM(width, width, batch_first=True)
        self.action, self.duration = nn.Linear(width, classes + 1), nn.Linear(width, len(bin_lengths))

    def loss(self, batch: SnippetBatch, targets: Targets) -> Tensor:
        """Equation 6."""
        aggregates = self(batch)
        return self.classification_loss(aggregates, targets) + self._future_loss(aggregates, targets)

    def predict(self, batch: SnippetBatch, question: Targets) -> dict[str, Tensor]:
        """[batch, moments, classes]: one future, or the mean of sampled ones. The last action fills the horizon."""
        aggregates = self(batch)
        current = aggregates.logits["action"].softmax(2).mean(1)
        left = self.left(aggregates.recent.flatten(1)).softmax(1)
        summary, current, left, ahead = (
            one.repeat_interleave(self.futures, 0)
            for one in (self._summary(aggregates), current, left, question["ahead"])
        )
        rng = torch.Generator().manual_seed(0)
        actions, lengths, state = [self._chosen(current, rng)], [self.bin_lengths[self._chosen(left, rng)]], None
        has_ended = torch.zeros_like(actions[0], dtype=torch.bool)
        for _ in range(FUTURE_STEPS):
            hidden, state = self.lstm((summary + self.previous(actions[-1]))[:, None], state)
            action = self._chosen(self.action(hidden[:, 0]).softmax(1), rng)
            has_ended |= action == self.end
            actions.append(torch.where(has_ended, actions[-1], action))
            lengths.append(self.bin_lengths[self._chosen(self.duration(hidden[:, 0]).softmax(1), rng)])
        steps = torch.searchsorted(torch.stack(lengths, 1).cumsum(1), ahead).clamp(max=FUTURE_STEPS)
        labels = torch.stack(actions, 1).gather(1, steps).unflatten(0, (-1, self.futures)).mT
        counts = current.new_zeros(*labels.shape[:2], self.end)
        return {"action": counts.scatter_add_(2, labels, current.new_ones(labels.shape)) / self.futures}

    def _summary(self, aggregates: Aggregates) -> Tensor:
        return self.summary(
            torch.cat([aggregates.recent, aggregates.spanning, aggregates.logits["action"]], 2).flatten(1)
        )

    def _future_loss(self, aggregates: Aggregates, targets: Targets) -> Tensor:
        steps = max(int((targets["sequence"] != UNLABELLED).sum(1).max()), 2)
        actions, lengths = targets["sequence"][:, :steps], targets["lengths"][:, :steps]
        nearest = (lengths.log()[..., None] - self.bin_lengths.log()).abs().argmin(2)
        bins = torch.where(lengths > 0, nearest, UNLABELLED)
        hidden, _ = self.lstm(self._summary(aggregates)[:, None] + self.previous(actions[:, :-1].clamp(min=0)))
        return (
            cross_entropy(self.left(aggregates.recent.flatten(1)), bins[:, 0])
            + cross_entropy(self.action(hidden), actions[:, 1:])
            + cross_entropy(self.duration(hidden), bins[:, 1:])
        )

    def _chosen(self, probabilities: Tensor, rng: torch.Generator) -> Tensor:
        if self.futures == 1:
            return probabilities.argmax(1)
        # Every cut gets the same draws, so that a forecast does not depend on the others in its batch.
        draws = torch.rand(self.futures, 1, generator=rng).repeat(len(probabilities) // self.futures, 1)
        return (probabilities.cumsum(1)[:, :-1] < draws.to(probabilities.device)).sum(1)


class DirectForecaster(AggregatesNetwork):
    """Classifies each future moment by itself, so that one early mistake does not shift all that follows."""

    KNOTS = 12

    def __init__(self, card: ModelCard, modalities: Sequence[str]) -> None:
        super().__init__(card, modalities)
        settings, width = card.settings, card.settings.width
        self.summary = nn.Linear(2 * len(settings.recent_s) * width + 2 * self.KNOTS, 2 * width)
        self.moment = nn.Linear(2 * self.KNOTS, 2 * width)
        self.classify = nn.Sequential(
            nn.ReLU(), nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, len(card.classes))
        )
        self.dropout = nn.Dropout(settings.dropout)
        self.knots = nn.Buffer(torch.linspace(0, 1, self.KNOTS), persistent=False)

    def loss(self, batch: SnippetBatch, targets: Targets) -> Tensor:
        aggregates = self(batch)
        future = cross_entropy(self._logits(aggregates, targets), targets["future"])
        return future + 0.1 * self.classification_loss(aggregates, targets)

    def predict(self, batch: SnippetBatch, question: Targets) -> dict[str, Tensor]:
        return {"action": self._logits(self(batch), question).softmax(2)}

    def _logits(self, aggregates: Aggregates, question: Targets) -> Tensor:
        ahead, remaining = question["ahead"], question["remaining"][:, None]
        is_known = (remaining > 0)[..., None]
        both = self.dropout(torch.cat([aggregates.recent, aggregates.spanning], 2).flatten(1))
        extent = [self._length(question["observed"]), (is_known * self._length(remaining))[:, 0]]
        moment = [self._length(ahead), is_known * self._steps(ahead / remaining.clamp(min=1e-6))]
        return self.classify(self.summary(torch.cat([both, *extent], 1))[:, None] + self.moment(torch.cat(moment, 2)))

    def _length(self, length: Tensor) -> Tensor:
        return self._steps(torch.log1p(10 * length) / 6)

    def _steps(self, share: Tensor) -> Tensor:
        """A number from 0 to 1 as soft thresholds, which a linear layer can turn into any curve."""
        return functional.tanh((share[..., None] - self.knots) * self.KNOTS / 2)


def build_network(
    card: ModelCard, modalities: Sequence[str], statistics: Mapping[str, np.ndarray]
) -> AggregatesNetwork:
    if card.settings.task != "dense":
        return AggregatesNetwork(card, modalities)
    if card.settings.decoder == "direct":
        return DirectForecaster(card, modalities)
    return SequenceForecaster(card, modalities, statistics["bin_lengths"])
