"""From the networks' probabilities to a model's: fusion, verbs and nouns, and the balance between classes."""

import numpy as np
import torch
from torch import Tensor

from firsthand.actions.model_card import ModelCard
from firsthand.actions.settings import ActionSettings

ClassProbabilities = dict[str, np.ndarray]  # of the action, and perhaps its verb and noun; classes are the last axis
RARE = 10  # added to each count, so that a class seen once is not trusted most


def fused(answers: Tensor, settings: ActionSettings) -> np.ndarray:
    """Members are averaged. Modalities are averaged too, or vote, with their probabilities breaking ties."""
    streams = answers.unflatten(0, (settings.members, -1)).mean(0)
    if settings.fusion == "vote" and len(streams) > 1:
        votes = torch.zeros_like(streams).scatter_(-1, streams.argmax(-1, keepdim=True), 1)
        streams = torch.cat([votes, streams.mean(0, keepdim=True)])
    return streams.mean(0).cpu().numpy()


def completed(scores: ClassProbabilities, card: ModelCard, class_counts: np.ndarray) -> ClassProbabilities:
    """With verbs and nouns, and with rare classes favoured as `balance` says. One that was never seen is not."""
    scores, balance = _with_parts(scores, card), card.settings.balance
    if not balance:
        return scores
    counts = _with_parts({"action": class_counts.astype(np.float32)}, card)
    weighed = {name: one * (counts[name] > 0) / (counts[name] + RARE) ** balance for name, one in scores.items()}
    return {name: one / one.sum(-1, keepdims=True).clip(1e-30) for name, one in weighed.items()}


def _with_parts(scores: ClassProbabilities, card: ModelCard) -> ClassProbabilities:
    """Without heads of their own, a verb and a noun are as likely as their actions together."""
    return {name: scores["action"] @ members for name, members in card.memberships.items()} | scores
