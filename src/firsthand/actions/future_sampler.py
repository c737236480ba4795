"""A small generative model of label sequences, whose sampled futures are a prior for dense anticipation.

It is the setting `simulation`, and is not the paper's. Each drawn action changes what is likely next ("the salt is
in"), which a network that has seen forty videos cannot learn for every distance ahead.

A state is [sequences, STATE_ROWS, classes]. Its rows are the last three labels, and how lately, whether, and whether
more than once each action was done. Times are in typical actions.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from firsthand.actions.data.dataset import Video
from firsthand.actions.losses import NamedTensors
from firsthand.actions.model_card import ModelCard
from firsthand.actions.tensor_file import strip_prefix
from firsthand.base.spans import length_s

MOST_SIMULATED_CLASSES = 200  # past this, the weights outnumber any data set's examples
MOST_TRANSITIONS = 12_000
FUTURES = 256
MOST_STEPS = 24
END_TOLERANCE = 0.3  # of the logarithm of a future's length, when the true end is known
STATE_ROWS = 6


def fit_future_sampler(videos: Sequence[Video], card: ModelCard) -> dict[str, np.ndarray]:
    """Return the weights of a model of the next action or the end, and of a model of each action's length."""
    class_count = len(card.classes)
    states: list[Tensor] = []
    next_labels = []
    lengths_s = []
    for video in videos:
        labels = card.class_numbers(video.labelled)
        states += _states(labels, class_count)
        next_labels += [*labels[1:], class_count]  # a further class stands for the end
        lengths_s += [length_s(segment) for segment in video.labelled]

    stride = 1 + len(states) // MOST_TRANSITIONS
    kept_states = torch.cat(states[::stride])
    log_lengths = (torch.tensor(lengths_s[::stride]) / card.typical_s).log()
    weights = _fit_next_label(kept_states, torch.tensor(next_labels[::stride])) | _fit_length(kept_states, log_lengths)
    return {f"simulation.{name}": weight.detach().numpy() for name, weight in weights.items()}


def sampled_label_shares(
    video: Video, cut: int, ahead: np.ndarray, remaining: float, card: ModelCard, statistics: Mapping[str, np.ndarray]
) -> np.ndarray:
    """Return [moments, classes]: the share of sampled futures with each label, at the times `ahead` of frame `cut`.

    `remaining` is the time to the video's end, or 0 if that is not known.
    """
    shares = torch.zeros(len(ahead), len(card.classes))
    past = [segment for segment in video.labelled if video.span(segment)[0] < cut]
    if not past:
        return shares.numpy()
    weights = strip_prefix("simulation", {name: torch.from_numpy(values) for name, values in statistics.items()})
    *_, state = _states(card.class_numbers(past), len(card.classes))
    elapsed = (cut - video.span(past[-1])[0]) / video.fps / card.typical_s
    labels, ends, has_ended = _sample_futures(state, elapsed, weights)

    log_excess = torch.zeros(FUTURES)
    if remaining:  # futures that end about then count most, and are scaled to end just then
        log_excess = (ends[:, -1] / remaining).log()
        log_excess = torch.where(has_ended, log_excess, log_excess.clamp(min=0))
    scaled_ends = ends / log_excess.exp()[:, None]
    future_weights = (-0.5 * (log_excess / END_TOLERANCE) ** 2).softmax(0)

    step_count = ends.shape[1]
    steps = torch.searchsorted(scaled_ends, torch.tensor(ahead).float().repeat(FUTURES, 1))  # [futures, moments]
    reaches_moment = has_ended[:, None] | (steps < step_count)
    votes = future_weights[:, None] * reaches_moment
    moment_labels = labels.gather(1, steps.clamp(max=step_count - 1))
    return shares.scatter_add_(1, moment_labels.T, votes.T).numpy()


def _fit_next_label(states: Tensor, next_labels: Tensor) -> dict[str, Tensor]:
    """Fit a log-linear model of the label that follows each state."""
    class_count = states.shape[2]
    weights = {
        "pairs": torch.zeros(STATE_ROWS * class_count, class_count + 1, requires_grad=True),
        "own": torch.zeros(STATE_ROWS, requires_grad=True),
        "bias": torch.zeros(class_count + 1, requires_grad=True),
    }
    optimiser = torch.optim.LBFGS(list(weights.values()), max_iter=60, line_search_fn="strong_wolfe")

    def loss_with_gradient() -> Tensor:
        optimiser.zero_grad()
        misfit = functional.cross_entropy(_next_logits(states, weights), next_labels, reduction="sum")
        pair_penalty = weights["pairs"].square().sum()
        other_penalty = weights["own"].square().sum() + weights["bias"].square().sum()
        penalty = pair_penalty + 0.01 * other_penalty
        loss = (misfit + penalty) / len(next_labels)
        loss.backward()
        return loss

    optimiser.step(loss_with_gradient)
    return weights


def _fit_length(states: Tensor, log_lengths: Tensor) -> dict[str, Tensor]:
    """Fit a log-normal model of the current action's length: its mean by ridge regression, and a spread by class."""
    terms = _length_terms(states)
    coefficients = torch.linalg.solve(terms.T @ terms + 10 * torch.eye(terms.shape[1]), terms.T @ log_lengths)
    squared_errors = (log_lengths - terms @ coefficients).square()
    current = states[:, 0]
    variance = (squared_errors @ current + 2 * squared_errors.mean()) / (current.sum(0) + 2)
    return {"length": coefficients, "spread": variance.sqrt().clamp(min=0.05)}


def _sample_futures(state: Tensor, elapsed: float, weights: NamedTensors) -> tuple[Tensor, Tensor, Tensor]:
    """Return labels and their ends, each [futures, steps], and whether each future came to the video's end."""
    rng = torch.Generator().manual_seed(0)
    end_class = state.shape[2]
    state = state.expand(FUTURES, -1, -1)
    label = state[:, 0].argmax(1)
    has_ended = torch.zeros(FUTURES, dtype=torch.bool)

    labels = [label]
    lengths = [_sample_time_left(state, label, elapsed, weights, rng)]
    while len(labels) <= MOST_STEPS and not has_ended.all():
        cumulative = _next_logits(state, weights).softmax(1).cumsum(1)[:, :-1]
        drawn = (cumulative < torch.rand(FUTURES, 1, generator=rng)).sum(1)
        has_ended |= drawn == end_class
        label = torch.where(has_ended, label, drawn)
        state = _advance(state, label)
        labels.append(label)
        lengths.append(_sample_time_left(state, label, 0.0, weights, rng) * ~has_ended)
    return torch.stack(labels, 1), torch.stack(lengths, 1).cumsum(1), has_ended


def _sample_time_left(
    state: Tensor, label: Tensor, elapsed: float, weights: NamedTensors, rng: torch.Generator
) -> Tensor:
    """Draw how much longer each future's action lasts, given that it has lasted `elapsed`."""
    mean = _length_terms(state) @ weights["length"]
    spread = weights["spread"][label]
    share_longer = torch.special.ndtr((mean - torch.tensor(elapsed).log()) / spread)
    deviations = torch.special.ndtri((torch.rand(FUTURES, generator=rng) * share_longer).clamp(min=1e-9))
    return ((mean - spread * deviations).exp() - elapsed).clamp(min=1e-3)


def _states(labels: Sequence[int], class_count: int) -> Iterator[Tensor]:
    """Yield the state after each label of one sequence."""
    state = torch.zeros(1, STATE_ROWS, class_count)
    for label in labels:
        state = _advance(state, torch.tensor([label]))
        yield state


def _advance(state: Tensor, label: Tensor) -> Tensor:
    """Return the state after one more label of each sequence."""
    new = torch.zeros_like(state[:, 0]).scatter_(1, label[:, None], 1)
    last, second_last, _, lately, done, repeated = state.unbind(1)
    rows = [new, last, second_last, 0.8 * lately + new, done.maximum(new), repeated.maximum(done * new)]
    return torch.stack(rows, 1)


def _next_logits(state: Tensor, weights: NamedTensors) -> Tensor:
    """Return [sequences, classes + 1], where the last class is the end."""
    from_same_label = (weights["own"][:, None] * state).sum(1)
    return state.flatten(1) @ weights["pairs"] + functional.pad(from_same_label, (0, 1)) + weights["bias"]


def _length_terms(state: Tensor) -> Tensor:
    """Return the action, the action if it is a repeat, and the one before it. A larger factor is a weaker ridge."""
    current, previous, *_, repeated = state.unbind(1)
    return torch.cat([10 * current, 3 * current * repeated, previous], 1)
