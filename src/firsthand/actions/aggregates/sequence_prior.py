"""A further voter on the next action, which the default adds to the paper's heads."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from firsthand.actions.data.label_table import HISTORY_ROWS, HISTORY_SCALARS, history_width
from firsthand.actions.model_card import ModelCard

# Larger inputs are learned sooner. The prior must converge before the blocks overfit, and the last label matters most.
GAIN = 4.0
ROW_GAINS = (3, 1, 0.5, 1, 1, 1, 0.5, 0.5)


class SequencePrior(nn.Module):
    """A log-linear model of the next label from those so far. With few examples it does better than the blocks."""

    def __init__(self, card: ModelCard) -> None:
        super().__init__()
        code_width = card.label_codes.shape[1]
        self.weight = nn.Parameter(torch.zeros(code_width, history_width(code_width)))
        # How a label's own history bears on it: a rule for all, such as "what was done is not done again" ...
        self.shared = nn.Parameter(torch.zeros(HISTORY_ROWS))
        # ... and how each label departs from that rule.
        self.own = nn.Parameter(torch.zeros(HISTORY_ROWS, code_width))
        self.bias = nn.Parameter(torch.zeros(len(card.classes)))

        row_gains = torch.tensor(ROW_GAINS).repeat_interleave(code_width)
        self.gains = nn.Buffer(torch.cat([row_gains, torch.ones(HISTORY_SCALARS)]), persistent=False)
        self.codes = nn.Buffer(card.label_codes, persistent=False)
        self.part_sizes = card.part_sizes

    def forward(self, history: Tensor) -> dict[str, Tensor]:
        """Take `LabelTable.history`, and return logits [batch, classes] of the action, and of its verb and noun."""
        rows = history[:, :-HISTORY_SCALARS].unflatten(1, (HISTORY_ROWS, -1))
        from_same_label = rows * (3 * self.shared[:, None] + 2 * self.own)
        from_all_labels = functional.linear(history * self.gains, self.weight)
        code_scores = GAIN * (from_all_labels + from_same_label.sum(1))
        logits = {"action": code_scores @ self.codes.T + GAIN * self.bias}
        if self.part_sizes:
            marginals = (logits["action"].softmax(1) @ self.codes + 1e-9).log()
            logits["verb"], logits["noun"] = marginals.split(list(self.part_sizes.values()), 1)
        return logits
