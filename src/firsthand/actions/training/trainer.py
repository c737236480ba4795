"""Training one network, an epoch at a time."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from firsthand.actions.aggregates.inputs import SnippetBatch, SnippetPooler
from firsthand.actions.aggregates.network import AggregatesNetwork, Targets, cross_entropy
from firsthand.actions.segmenter.u_net import UNet
from firsthand.actions.settings import ActionSettings
from firsthand.actions.tensor_file import are_finite, prefixed, under
from firsthand.actions.training.examples import WindowExamples
from firsthand.base.errors import ModelError

MOST_HELD_OUT = 1536  # examples scored after each epoch
HELD_OUT_BATCH = 64
AVERAGED_STEPS = 100
OTHERS = 4  # windows that are mixed into each, on average


class BatchSource(Protocol):
    """Numbered examples, as the input and the targets that a network's `loss` takes."""

    def __len__(self) -> int: ...

    def batch(self, chosen: np.ndarray, rng: np.random.Generator, device: torch.device) -> tuple[Any, Targets]: ...


@dataclass(frozen=True)
class WindowBatches:
    """The windows of some videos."""

    examples: WindowExamples
    inputs: SnippetPooler
    modalities: Sequence[str]
    mixing: float

    def __len__(self) -> int:
        return len(self.examples)

    def batch(self, chosen: np.ndarray, rng: np.random.Generator, device: torch.device) -> tuple[SnippetBatch, Targets]:
        drawn = self.examples.draw(chosen, rng)
        batch = self.inputs.batch(drawn.windows, self.modalities)
        if self.mixing:
            batch = replace(batch, snippets=mixed(batch.snippets, self.mixing, rng))
        return batch.to(device), {name: one.to(device) for name, one in drawn.targets.items()}


class NetworkTrainer:
    """Each epoch seeds itself, so that a fit which is resumed from its `state` ends as an unbroken one does."""

    def __init__(
        self, network: AggregatesNetwork | UNet, settings: ActionSettings, seed: list[int], device: torch.device
    ) -> None:
        self._settings, self._seed, self._device = settings, seed, device
        self._network: Any = network.to(device)
        self._average: Any = copy.deepcopy(network) if settings.averaging else network
        self.best = copy.deepcopy(network).eval()
        self._optimiser = torch.optim.AdamW(
            network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
        )
        self.losses: list[float] = []  # after each epoch: held out, or else of its last batch

    @property
    def is_done(self) -> bool:
        stale = len(self.losses) - 1 - int(np.argmin(self.losses or [0]))
        return len(self.losses) >= self._settings.epochs or stale >= self._settings.patience

    def epoch(
        self, training: BatchSource, held_out: BatchSource | None, progress: Callable[[float, float], None]
    ) -> None:
        """With nothing held out, the latest weights count as the best."""
        settings, rng = self._settings, np.random.default_rng([*self._seed, len(self.losses)])
        torch.manual_seed(int(rng.integers(2**63)))
        steps = settings.epoch_steps or math.ceil(len(training) / settings.batch_size)
        order = np.resize(rng.permutation(len(training)), (steps, settings.batch_size))
        self._network.train()
        for step, chosen in enumerate(order):
            self._optimiser.zero_grad()
            (misfit := self._network.loss(*training.batch(chosen, rng, self._device))).backward()
            self._optimiser.step()
            if settings.averaging:
                self._update_average(len(self.losses) * steps + step)
            progress(len(self.losses) + (step + 1) / steps, settings.epochs)
        loss = float(np.mean(list(self._held_out_losses(held_out)))) if held_out else misfit.item()
        if not (math.isfinite(loss) and math.isfinite(misfit.item()) and are_finite(self._network.state_dict())):
            raise ModelError(f"training diverged in epoch {len(self.losses) + 1}; lower the learning_rate")
        if not held_out or loss < min(self.losses, default=math.inf):
            self.best.load_state_dict(self._average.state_dict())
        self.losses.append(loss)

    def state(self) -> dict[str, Tensor]:
        state = {"losses": torch.tensor(self.losses, dtype=torch.float64)}
        for name, network in self._networks().items():
            state |= prefixed(name, network.state_dict())
        for number, moments in self._optimiser.state_dict()["state"].items():
            state |= prefixed(f"adam.{number}", moments)
        return state

    def resume(self, state: dict[str, Tensor]) -> None:
        self.losses = state["losses"].tolist()
        for name, network in self._networks().items():
            network.load_state_dict(under(name, state))
        adam = self._optimiser.state_dict()
        adam["state"] = {number: under(f"adam.{number}", state) for number in adam["param_groups"][0]["params"]}
        self._optimiser.load_state_dict(adam)

    def _networks(self) -> dict[str, nn.Module]:
        return {"network": self._network, "best": self.best} | (
            {"average": self._average} if self._settings.averaging else {}
        )

    @torch.no_grad()
    def _update_average(self, step: int) -> None:
        weight = max(1 / AVERAGED_STEPS, 5 / (step + 5))
        for average, current in zip(self._average.parameters(), self._network.parameters(), strict=True):
            average.lerp_(current, weight)

    @torch.no_grad()
    def _held_out_losses(self, part: BatchSource) -> Iterator[float]:
        rng = np.random.default_rng(self._seed)  # the same examples after every epoch
        chosen = np.resize(rng.permutation(len(part)), min(MOST_HELD_OUT, 4 * len(part)))
        self._average.eval()
        for some in np.array_split(chosen, math.ceil(len(chosen) / HELD_OUT_BATCH)):
            batch, targets = part.batch(some, rng, self._device)
            predicted, truth = self._average.predict(batch, targets)["action"], targets.get("future", targets["action"])
            loss = cross_entropy((predicted + 1e-6).log(), truth).item()
            error = (predicted.argmax(-1) != truth).float().mean().item()
            yield loss if self._settings.stop_on == "loss" or math.isnan(loss) else error


def mixed(snippets: Tensor, most: float, rng: np.random.Generator) -> Tensor:
    """Fades each window and adds others, as noise with the features' own structure: new videos look less clean."""
    level = rng.uniform(0, most, len(snippets))
    weights = rng.normal(size=(len(snippets), len(snippets))) * (
        rng.random((len(snippets),) * 2) < OTHERS / len(snippets)
    )
    weights *= (level / OTHERS**0.5)[:, None]
    np.fill_diagonal(weights, 1 - level / 2)
    return (torch.from_numpy(weights).float() @ snippets.flatten(1)).view_as(snippets)
