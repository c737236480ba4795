"""A small generative model of label sequences, whose sampled futures are a prior for dense anticipation.

Each drawn action changes what is likely next ("the salt is in"), which a network that has seen forty videos
cannot learn for every distance ahead.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from firsthand.actions.data.dataset import Video
from firsthand.actions.model_card import ModelCard
from firsthand.actions.tensor_file import under

MOST_SIMULATED_CLASSES = 200  # past this, the weights outnumber any data set's examples
MOST_TRANSITIONS = 12_000
FUTURES, STEPS = 256, 24
END_TOLERANCE = 0.3  # of the logarithm of a future's length, when the true end is known
ROWS = 6


def fit_simulation(videos: Sequence[Video], card: ModelCard) -> dict[str, np.ndarray]:
    """A log-linear model of the next action or the end, and a log-normal one of each action's length."""
    classes = len(card.classes)
    labels = [[card.numbers[str(one.label)] for one in video.labelled] for video in videos]
    every = 1 + sum(map(len, labels)) // MOST_TRANSITIONS
    states = torch.cat([state for row in labels for state in _states(row, classes)][::every])
    following = torch.tensor([label for row in labels for label in (*row[1:], classes)][::every])
    seconds = [one.end_s - one.start_s for video in videos for one in video.labelled][::every]
    lengths = (torch.tensor(seconds) / card.typical_s).log()

    weights = {
        "pairs": torch.zeros(ROWS * classes, classes + 1),
        "own": torch.zeros(ROWS),
        "bias": torch.zeros(classes + 1),
    }
    optimiser = torch.optim.LBFGS(
        [one.requires_grad_() for one in weights.values()], max_iter=60, line_search_fn="strong_wolfe"
    )

    def loss() -> Tensor:
        optimiser.zero_grad()
        misfit = functional.cross_entropy(_next_logits(states, weights), following, reduction="sum")
        penalty = weights["pairs"].square().sum() + 0.01 * (
            weights["own"].square().sum() + weights["bias"].square().sum()
        )
        (mean := (misfit + penalty) / len(following)).backward()
        return mean

    optimiser.step(loss)
    terms = _length_terms(states)
    weights["length"] = torch.linalg.solve(terms.T @ terms + 10 * torch.eye(terms.shape[1]), terms.T @ lengths)
    errors, current = (lengths - terms @ weights["length"]).square(), states[:, 0]
    weights["spread"] = ((errors @ current + 2 * errors.mean()) / (current.sum(0) + 2)).sqrt().clamp(min=0.05)
    return {f"simulation.{name}": one.detach().numpy() for name, one in weights.items()}


def simulated(
    video: Video, cut: int, ahead: np.ndarray, remaining: float, card: ModelCard, statistics: Mapping[str, np.ndarray]
) -> np.ndarray:
    """[moments, classes]: the share of futures with each label. Times are in typical actions; `remaining` may be 0."""
    shares = torch.zeros(len(ahead), len(card.classes))
    if not (past := [one for one in video.labelled if video.span(one)[0] < cut]):
        return shares.numpy()
    weights = under("simulation", {name: torch.from_numpy(one) for name, one in statistics.items()})
    *_, state = _states([card.numbers[str(one.label)] for one in past], len(card.classes))
    elapsed = (cut - video.span(past[-1])[0]) / video.fps / card.typical_s
    labels, ends, has_ended = _futures(state, elapsed, weights)
    excess = torch.zeros(FUTURES)
    if remaining:  # futures that end about then count most, and are stretched to end just then
        excess = (ends[:, -1] / remaining).log()
        excess = torch.where(has_ended, excess, excess.clamp(min=0))
    steps = torch.searchsorted(ends / excess.exp()[:, None], torch.tensor(ahead).float().repeat(FUTURES, 1))
    votes = (-0.5 * (excess / END_TOLERANCE) ** 2).softmax(0)[:, None] * (has_ended[:, None] | (steps < ends.shape[1]))
    return shares.scatter_add_(1, labels.gather(1, steps.clamp(max=ends.shape[1] - 1)).T, votes.T).numpy()


def _futures(state: Tensor, elapsed: float, weights: Mapping[str, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
    """Labels and their ends, each [futures, steps], and whether each future came to the video's end."""
    rng, classes = torch.Generator().manual_seed(0), state.shape[2]
    state = state.expand(FUTURES, -1, -1)
    label, has_ended = state[:, 0].argmax(1), torch.zeros(FUTURES, dtype=torch.bool)

    def length(least: float) -> Tensor:
        mean, spread = _length_terms(state) @ weights["length"], weights["spread"][label]
        longer = torch.special.ndtr((mean - torch.tensor(least).log()) / spread)
        drawn = torch.special.ndtri((torch.rand(FUTURES, generator=rng) * longer).clamp(min=1e-9))
        return ((mean - spread * drawn).exp() - least).clamp(min=1e-3)

    labels, lengths = [label], [length(elapsed)]
    while len(labels) <= STEPS and not has_ended.all():
        below = _next_logits(state, weights).softmax(1).cumsum(1)[:, :-1]
        drawn = (below < torch.rand(FUTURES, 1, generator=rng)).sum(1)
        has_ended |= drawn == classes
        label = torch.where(has_ended, label, drawn)
        state = _after(state, label)
        labels.append(label)
        lengths.append(length(0.0) * ~has_ended)
    return torch.stack(labels, 1), torch.stack(lengths, 1).cumsum(1), has_ended


def _states(labels: Sequence[int], classes: int) -> Iterator[Tensor]:
    state = torch.zeros(1, ROWS, classes)
    for label in labels:
        yield (state := _after(state, torch.tensor([label])))


def _after(state: Tensor, label: Tensor) -> Tensor:
    """[sequences, ROWS, classes]: the last three labels, and how lately, whether, and whether again each was done."""
    new = torch.zeros_like(state[:, 0]).scatter_(1, label[:, None], 1)
    last, second, _, lately, done, again = state.unbind(1)
    return torch.stack([new, last, second, 0.8 * lately + new, done.maximum(new), again.maximum(done * new)], 1)


def _next_logits(state: Tensor, weights: Mapping[str, Tensor]) -> Tensor:
    own = (weights["own"][:, None] * state).sum(1)
    return state.flatten(1) @ weights["pairs"] + functional.pad(own, (0, 1)) + weights["bias"]


def _length_terms(state: Tensor) -> Tensor:
    """The action, the action if it is a repeat, and the one before it. A larger factor is a weaker ridge."""
    return torch.cat([10 * state[:, 0], 3 * state[:, 0] * state[:, 5], state[:, 1]], 1)
