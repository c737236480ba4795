"""The encoder with the classification heads of section 4.4, and their loss."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from firsthand.actions.aggregates.coupling_block import perceptron
from firsthand.actions.aggregates.encoder import AggregatesEncoder
from firsthand.actions.aggregates.sequence_prior import SequencePrior
from firsthand.actions.aggregates.snippet_pooler import SnippetBatch
from firsthand.actions.data.label_table import history_width
from firsthand.actions.losses import NamedTensors, cross_entropy
from firsthand.actions.model_card import ModelCard


@dataclass(frozen=True)
class Aggregates:
    """The temporal aggregates of a batch, and what the heads make of them."""

    recent: Tensor  # R''': [batch, recent scales, width]
    spanning: Tensor  # S''': the same shape
    logits: dict[str, Tensor]  # of the action, and perhaps its verb and noun: [batch, voters, classes]


class AggregatesNetwork(nn.Module):
    """Gives one label for a window: the next action, the current one, or that of a segment.

    Each aggregation block has its own head, and the heads vote. `history` and `prior` are not the paper's.
    """

    def __init__(self, card: ModelCard, modalities: Sequence[str]) -> None:
        super().__init__()
        settings = card.settings
        self.modalities = tuple(modalities)
        code_width = card.label_codes.shape[1] if settings.reads_labels else 0
        feature_width = sum(card.widths[modality] for modality in modalities)
        self.encoder = AggregatesEncoder(code_width + feature_width, settings)

        class_counts = {"action": len(card.classes)}
        if settings.verb_noun_loss:
            class_counts |= card.part_sizes
        self.heads = nn.ModuleDict()
        for name, count in class_counts.items():
            self.heads[name] = nn.ModuleList(nn.Linear(2 * settings.width, count) for _ in settings.recent_s)

        joined_width = len(settings.recent_s) * settings.width
        self.activity = nn.Linear(joined_width, len(card.activities)) if card.activities else None

        has_history = settings.history and settings.reads_labels
        self.history = perceptron(history_width(code_width), settings) if has_history else None
        self.prior = SequencePrior(card) if has_history and settings.task == "next" else None

    def forward(self, batch: SnippetBatch) -> Aggregates:
        recent, spanning = self.encoder(batch.snippets)
        if self.history:
            history = self.history(batch.history)[:, None]
            recent = recent + history
            spanning = spanning + history

        per_block = torch.cat([recent, spanning], 2).unbind(1)
        logits = {}
        for name, heads in self.heads.items():
            votes = [head(aggregate) for head, aggregate in zip(heads.children(), per_block, strict=True)]
            logits[name] = torch.stack(votes, 1)

        if self.prior:  # it has as many votes as all the blocks together
            prior = self.prior(batch.history)
            for name, block_votes in logits.items():
                logits[name] = torch.cat([block_votes, prior[name][:, None].expand_as(block_votes)], 1)
        return Aggregates(recent, spanning, logits)

    def predict(self, batch: SnippetBatch, question: NamedTensors) -> dict[str, Tensor]:
        """Return the voters' mean probabilities, each [batch, classes]. Only forecasters read the `question`."""
        return {name: logits.softmax(2).mean(1) for name, logits in self(batch).logits.items()}

    def loss(self, batch: SnippetBatch, targets: NamedTensors) -> Tensor:
        return self.classification_loss(self(batch), targets)

    def classification_loss(self, aggregates: Aggregates, targets: NamedTensors) -> Tensor:
        """Equation 5: the sum of every voter's cross-entropy, and that of the complex activity."""
        terms = []
        for name, logits in aggregates.logits.items():
            batch_size, voters, _ = logits.shape
            labels = targets[name][:, None].expand(batch_size, voters)
            terms.append(cross_entropy(logits, labels) * voters)
        if self.activity:
            terms.append(cross_entropy(self.activity(aggregates.spanning.flatten(1)), targets["activity"]))
        return torch.stack(terms).sum()
