"""The non-local block (NLB) of section 4.1 and figure 2, in its plain form."""

from torch import Tensor, nn

from firsthand.actions.settings import ActionSettings


class NonLocalBlock(nn.Module):
    """NLB(context, snippets): the snippets, plus what they find by attending to the context.

    As in the authors' release, the K snippets are the channels, and attention runs across the D features.
    The networks use the subclass `LowRankNonLocalBlock`, which gives the same result faster.
    """

    def __init__(self, context_count: int, snippet_count: int, features: int, settings: ActionSettings) -> None:
        super().__init__()
        channels = settings.attention_width  # C
        self.query = nn.Linear(snippet_count, channels)
        self.key = nn.Linear(context_count, channels, bias=False)  # the softmax would cancel a bias
        self.value = nn.Linear(context_count, channels)
        self.norm = nn.LayerNorm([channels, features])
        self.out = nn.Linear(channels, snippet_count)
        self.dropout = nn.Dropout(settings.dropout)
        self.scale = channels**-0.5

    def forward(self, context: Tensor, snippets: Tensor) -> Tensor:
        """Take the context [batch, K', D] and the snippets [batch, K, D], and return [batch, K, D]."""
        queries = self.query(snippets.mT)  # [batch, D, C]
        keys = self.key(context.mT)
        values = self.value(context.mT)

        affinity = (queries @ keys.mT * self.scale).softmax(dim=2)  # [batch, D, D]
        attended = (affinity @ values).mT  # [batch, C, D]

        hidden = self.norm(attended).relu()
        update = self.out(hidden.mT).mT
        return snippets + self.dropout(update)
