"""From the networks' probabilities to a model's: fusion, verbs and nouns, and the balance between classes."""

import numpy as np
import torch
from torch import Tensor

from firsthand.actions.model_card import ModelCard
from firsthand.actions.settings import ActionSettings

ClassProbabilities = dict[str, np.ndarray]  # of the action, and perhaps its verb and noun; classes are the last axis
PSEUDO_COUNT = 10  # added to each class's count, so that a class seen once is not trusted most


def fuse(probabilities: Tensor, settings: ActionSettings) -> np.ndarray:
    """Turn [members * streams, ..., classes] into [..., classes].

    Members are averaged. Streams are averaged too, or else they vote, and their probabilities break ties.
    """
    streams = probabilities.unflatten(0, (settings.members, -1)).mean(0)
    if settings.fusion == "vote" and len(streams) > 1:
        votes = torch.zeros_like(streams).scatter_(-1, streams.argmax(-1, keepdim=True), 1)
        streams = torch.cat([votes, streams.mean(0, keepdim=True)])
    return streams.mean(0).cpu().numpy()


def balance_classes(probabilities: ClassProbabilities, card: ModelCard, class_counts: np.ndarray) -> ClassProbabilities:
    """Add verbs and nouns, and favour rare classes as the setting `balance` says, but not those never seen."""
    probabilities = _with_verbs_and_nouns(probabilities, card)
    if not card.settings.balance:
        return probabilities
    counts = _with_verbs_and_nouns({"action": class_counts.astype(np.float32)}, card)
    balanced = {}
    for name, unbalanced in probabilities.items():
        weights = unbalanced * (counts[name] > 0) / (counts[name] + PSEUDO_COUNT) ** card.settings.balance
        balanced[name] = weights / weights.sum(-1, keepdims=True).clip(1e-30)
    return balanced


def _with_verbs_and_nouns(probabilities: ClassProbabilities, card: ModelCard) -> ClassProbabilities:
    """Without heads of their own, a verb and a noun are as likely as their actions together."""
    marginals = {part: probabilities["action"] @ membership for part, membership in card.memberships.items()}
    return marginals | probabilities
