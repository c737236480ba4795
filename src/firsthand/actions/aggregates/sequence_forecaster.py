"""The paper's dense anticipation: section 4.4, and the right half of figure 3."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from firsthand.actions.aggregates.network import Aggregates, AggregatesNetwork
from firsthand.actions.aggregates.snippet_pooler import SnippetBatch
from firsthand.actions.data.dataset import UNLABELLED
from firsthand.actions.losses import NamedTensors, cross_entropy
from firsthand.actions.model_card import ModelCard

FUTURE_STEPS = 24  # [M]
SAMPLED_FUTURES = 64


class SequenceForecaster(AggregatesNetwork):
    """Predicts the current action and what is left of it, and then later actions and their durations with an LSTM.

    Durations are classified into bins. `bin_lengths` gives the length of each, in typical actions.
    """

    def __init__(self, card: ModelCard, modalities: Sequence[str], bin_lengths: np.ndarray) -> None:
        super().__init__(card, modalities)
        width = card.settings.width
        scale_count = len(card.settings.recent_s)
        class_count = len(card.classes)
        self.future_count = SAMPLED_FUTURES if card.settings.decoder == "sampled" else 1
        self.end_class = class_count  # a further class, which follows a video's last action
        self.bin_lengths = nn.Buffer(torch.tensor(bin_lengths), persistent=False)

        self.left = nn.Linear(scale_count * width, len(bin_lengths))  # what is left of the current action
        self.summary = nn.Linear(scale_count * (2 * width + class_count), width)
        self.previous = nn.Embedding(class_count + 1, width)
        self.lstm = nn.LSTM(width, width, batch_first=True)
        self.action = nn.Linear(width, class_count + 1)
        self.duration = nn.Linear(width, len(bin_lengths))

    def loss(self, batch: SnippetBatch, targets: NamedTensors) -> Tensor:
        """Equation 6."""
        aggregates = self(batch)
        return self.classification_loss(aggregates, targets) + self._future_loss(aggregates, targets)

    def predict(self, batch: SnippetBatch, question: NamedTensors) -> dict[str, Tensor]:
        """Return [batch, moments, classes]: the share of the futures that have each class at each moment.

        `question["ahead"]` is [batch, moments], in typical actions. A future's last action fills the horizon.
        """
        actions, lengths = self._decode(self(batch))
        ahead = question["ahead"].repeat_interleave(self.future_count, 0)
        steps = torch.searchsorted(lengths.cumsum(1), ahead).clamp(max=FUTURE_STEPS)
        labels = actions.gather(1, steps).unflatten(0, (-1, self.future_count)).mT  # [batch, moments, futures]
        counts = lengths.new_zeros(*labels.shape[:2], self.end_class)
        counts.scatter_add_(2, labels, lengths.new_ones(labels.shape))
        return {"action": counts / self.future_count}

    def _decode(self, aggregates: Aggregates) -> tuple[Tensor, Tensor]:
        """Return the actions and their lengths, each [batch * futures, 1 + FUTURE_STEPS]."""
        summary = self._summarise(aggregates).repeat_interleave(self.future_count, 0)
        current = aggregates.logits["action"].softmax(2).mean(1).repeat_interleave(self.future_count, 0)
        time_left = self.left(aggregates.recent.flatten(1)).softmax(1).repeat_interleave(self.future_count, 0)

        rng = torch.Generator().manual_seed(0)
        actions = [self._choose(current, rng)]
        bins = [self._choose(time_left, rng)]
        has_ended = torch.zeros_like(actions[0], dtype=torch.bool)
        state = None
        for _ in range(FUTURE_STEPS):
            hidden, state = self.lstm((summary + self.previous(actions[-1]))[:, None], state)
            action = self._choose(self.action(hidden[:, 0]).softmax(1), rng)
            has_ended |= action == self.end_class
            actions.append(torch.where(has_ended, actions[-1], action))
            bins.append(self._choose(self.duration(hidden[:, 0]).softmax(1), rng))
        return torch.stack(actions, 1), self.bin_lengths[torch.stack(bins, 1)]

    def _summarise(self, aggregates: Aggregates) -> Tensor:
        """Return the LSTM's input [batch, width], from all the aggregates and the heads' outputs."""
        joined = torch.cat([aggregates.recent, aggregates.spanning, aggregates.logits["action"]], 2)
        return self.summary(joined.flatten(1))

    def _future_loss(self, aggregates: Aggregates, targets: NamedTensors) -> Tensor:
        """Return the terms that equation 6 adds to equation 5. The LSTM is given the true previous action."""
        longest_sequence = int((targets["sequence"] != UNLABELLED).sum(1).max())
        steps = max(longest_sequence, 2)
        actions = targets["sequence"][:, :steps]
        lengths = targets["lengths"][:, :steps]
        nearest_bins = (lengths.log()[..., None] - self.bin_lengths.log()).abs().argmin(2)
        bins = torch.where(lengths > 0, nearest_bins, UNLABELLED)

        hidden, _ = self.lstm(self._summarise(aggregates)[:, None] + self.previous(actions[:, :-1].clamp(min=0)))
        return (
            cross_entropy(self.left(aggregates.recent.flatten(1)), bins[:, 0])
            + cross_entropy(self.action(hidden), actions[:, 1:])
            + cross_entropy(self.duration(hidden), bins[:, 1:])
        )

    def _choose(self, probabilities: Tensor, rng: torch.Generator) -> Tensor:
        """Return a class for each row: the likeliest, or a drawn one if several futures are sampled."""
        if self.future_count == 1:
            return probabilities.argmax(1)
        # Every cut gets the same draws, so that a forecast does not depend on the others in its batch.
        cut_count = len(probabilities) // self.future_count
        draws = torch.rand(self.future_count, 1, generator=rng).repeat(cut_count, 1)
        return (probabilities.cumsum(1)[:, :-1] < draws.to(probabilities.device)).sum(1)
