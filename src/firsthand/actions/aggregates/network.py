"""The encoder with the classification heads of section 4.4, and their loss."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from firsthand.actions.aggregates.blocks import perceptron
from firsthand.actions.aggregates.encoder import AggregatesEncoder
from firsthand.actions.aggregates.inputs import SnippetBatch
from firsthand.actions.data.dataset import UNLABELLED
from firsthand.actions.data.label_table import OVERALL, PER_CODE
from firsthand.actions.model_card import ModelCard

Targets = Mapping[str, Tensor]


@dataclass(frozen=True)
class Aggregates:
    recent: Tensor  # [batch, recent scales, width]
    spanning: Tensor
    logits: dict[str, Tensor]  # of the action, and perhaps its verb and noun: [batch, voters, classes]


class AggregatesNetwork(nn.Module):
    """Gives one label for a window: the next action, the current one, or that of a segment."""

    def __init__(self, card: ModelCard, modalities: Sequence[str]) -> None:
        super().__init__()
        settings, self.modalities = card.settings, tuple(modalities)
        codes = card.codes.shape[1] if settings.reads_labels else 0
        self.encoder = AggregatesEncoder(codes + sum(card.widths[name] for name in modalities), settings)
        sizes = {"action": len(card.classes)}
        if settings.verb_noun_loss:
            sizes |= {name: members.shape[1] for name, members in card.memberships.items()}
        self.heads = nn.ModuleDict(
            {
                name: nn.ModuleList(nn.Linear(2 * settings.width, size) for _ in settings.recent_s)
                for name, size in sizes.items()
            }
        )
        joined = len(settings.recent_s) * settings.width
        self.activity = nn.Linear(joined, len(card.activities)) if card.activities else None
        has_history = settings.history and codes
        self.history = perceptron(codes * PER_CODE + OVERALL, settings) if has_history else None
        self.prior = SequencePrior(card) if has_history and settings.task == "next" else None

    def forward(self, batch: SnippetBatch) -> Aggregates:
        recent, spanning = self.encoder(batch.snippets)
        if self.history:
            history = self.history(batch.history)[:, None]
            recent, spanning = recent + history, spanning + history
        both = torch.cat([recent, spanning], 2).unbind(1)
        logits = {
            name: torch.stack([head(one) for head, one in zip(heads.children(), both, strict=True)], 1)
            for name, heads in self.heads.items()
        }
        if self.prior:
            prior = self.prior(batch.history)
            logits = {name: torch.cat([one, prior[name][:, None].expand_as(one)], 1) for name, one in logits.items()}
        return Aggregates(recent, spanning, logits)

    def predict(self, batch: SnippetBatch, question: Targets) -> dict[str, Tensor]:
        """Probabilities, each [batch, classes]."""
        return {name: logits.softmax(2).mean(1) for name, logits in self(batch).logits.items()}

    def loss(self, batch: SnippetBatch, targets: Targets) -> Tensor:
        return self.classification_loss(self(batch), targets)

    def classification_loss(self, aggregates: Aggregates, targets: Targets) -> Tensor:
        """Equation 5."""
        terms = [
            cross_entropy(logits, targets[name][:, None].expand(logits.shape[:2])) * logits.shape[1]
            for name, logits in aggregates.logits.items()
        ]
        if self.activity:
            terms.append(cross_entropy(self.activity(aggregates.spanning.flatten(1)), targets["activity"]))
        return torch.stack(terms).sum()


class SequencePrior(nn.Module):
    """A log-linear model of the next label from those so far. With few examples it does better than the blocks."""

    # Larger inputs are learned sooner. It must converge before the blocks overfit, and the last label matters most.
    GAIN = 4.0
    ROW_GAINS = (3, 1, 0.5, 1, 1, 1, 0.5, 0.5)

    def __init__(self, card: ModelCard) -> None:
        super().__init__()
        width = card.codes.shape[1]
        self.weight = nn.Parameter(torch.zeros(width, width * PER_CODE + OVERALL))
        self.shared = nn.Parameter(torch.zeros(PER_CODE))  # such as "what was done is not done again"
        self.own = nn.Parameter(torch.zeros(PER_CODE, width))  # ... and how each label departs from that
        gains = torch.tensor(self.ROW_GAINS).repeat_interleave(width)
        self.gains = nn.Buffer(torch.cat([gains, torch.ones(OVERALL)]), persistent=False)
        self.bias = nn.Parameter(torch.zeros(len(card.classes)))
        self.codes = nn.Buffer(card.codes, persistent=False)
        self.part_sizes = {name: members.shape[1] for name, members in card.memberships.items()}

    def forward(self, history: Tensor) -> dict[str, Tensor]:
        own = history[:, :-OVERALL].unflatten(1, (PER_CODE, -1)) * (3 * self.shared[:, None] + 2 * self.own)
        scores = self.GAIN * (functional.linear(history * self.gains, self.weight) + own.sum(1))
        logits = {"action": scores @ self.codes.T + self.GAIN * self.bias}
        if self.part_sizes:
            marginals = (logits["action"].softmax(1) @ self.codes + 1e-9).log()
            logits |= zip(self.part_sizes, marginals.split(list(self.part_sizes.values()), 1), strict=True)
        return logits


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """The mean over the labelled places, and zero if there are none. Classes are the last axis."""
    total = functional.cross_entropy(logits.flatten(0, -2), labels.flatten(), ignore_index=UNLABELLED, reduction="sum")
    return total / (labels != UNLABELLED).sum().clamp(min=1)
