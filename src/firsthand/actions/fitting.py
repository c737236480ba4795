"""Training one network, an epoch at a time."""

import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from firsthand.actions.examples import Examples
from firsthand.actions.inputs import Batch, Inputs
from firsthand.actions.network import Network, Targets, cross_entropy
from firsthand.actions.settings import Settings
from firsthand.actions.tensor_file import prefixed, under
from firsthand.errors import ModelError

MOST_HELD_OUT = 1536  # examples scored after each epoch
HELD_OUT_BATCH = 64
AVERAGED_STEPS = 100
OTHERS = 4  # windows that are mixed into each, on average


@dataclass(frozen=True)
class Part:
    """Some videos, ready to be drawn from."""

    examples: Examples
    inputs: Inputs


class Fit:
    """Each epoch seeds itself, so that a fit which is resumed from its `state` ends as an unbroken one does."""

    def __init__(self, network: Network, settings: Settings, seed: list[int], device: torch.device) -> None:
        self._settings, self._seed, self._device = settings, seed, device
        self._network = network.to(device)
        self._average = copy.deepcopy(network) if settings.averaging else network
        self.best = copy.deepcopy(network).eval()
        self._optimiser = torch.optim.AdamW(
            network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
        )
        self.losses: list[float] = []  # held out, after each epoch

    @property
    def is_done(self) -> bool:
        stale = len(self.losses) - 1 - int(np.argmin(self.losses or [0]))
        return len(self.losses) >= self._settings.epochs or stale >= self._settings.patience

    def epoch(self, training: Part, held_out: Part, progress: Callable[[float], None]) -> None:
        settings, chance = self._settings, np.random.default_rng([*self._seed, len(self.losses)])
        torch.manual_seed(int(chance.integers(2**63)))
        steps = settings.epoch_steps or math.ceil(len(training.examples) / settings.batch_size)
        order = np.resize(chance.permutation(len(training.examples)), (steps, settings.batch_size))
        self._network.train()
        for step, chosen in enumerate(order):
            self._optimiser.zero_grad()
            self._network.loss(*self._batch(training, chosen, chance)).backward()
            self._optimiser.step()
            if settings.averaging:
                self._update_average(len(self.losses) * steps + step)
            progress(len(self.losses) + (step + 1) / steps)
        loss = float(np.mean(list(self._held_out_losses(held_out))))
        if not math.isfinite(loss):
            raise ModelError(f"training diverged in epoch {len(self.losses) + 1}; lower the learning_rate")
        if loss < min(self.losses, default=math.inf):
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

    def _networks(self) -> dict[str, Network]:
        return {"network": self._network, "best": self.best} | (
            {"average": self._average} if self._settings.averaging else {}
        )

    def _batch(self, part: Part, chosen: np.ndarray, chance: np.random.Generator) -> tuple[Batch, Targets]:
        drawn = part.examples.draw(chosen, chance)
        batch = part.inputs.batch(drawn.windows, self._network.modalities)
        if self._settings.mixing:
            batch = replace(batch, snippets=mixed(batch.snippets, self._settings.mixing, chance))
        return batch.to(self._device), {name: one.to(self._device) for name, one in drawn.targets.items()}

    @torch.no_grad()
    def _update_average(self, step: int) -> None:
        weight = max(1 / AVERAGED_STEPS, 5 / (step + 5))
        for average, current in zip(self._average.parameters(), self._network.parameters(), strict=True):
            average.lerp_(current, weight)

    @torch.no_grad()
    def _held_out_losses(self, part: Part) -> Iterator[float]:
        chance = np.random.default_rng(self._seed)  # the same examples after every epoch
        chosen = np.resize(chance.permutation(len(part.examples)), min(MOST_HELD_OUT, 4 * len(part.examples)))
        self._average.eval()
        for some in np.array_split(chosen, math.ceil(len(chosen) / HELD_OUT_BATCH)):
            batch, targets = self._batch(part, some, chance)
            predicted, truth = self._average.predict(batch, targets)["action"], targets.get("future", targets["action"])
            loss = cross_entropy((predicted + 1e-6).log(), truth).item()
            error = (predicted.argmax(-1) != truth).float().mean().item()
            yield loss if self._settings.stop_on == "loss" or math.isnan(loss) else error


def mixed(snippets: Tensor, most: float, chance: np.random.Generator) -> Tensor:
    """Fades each window and adds others to it, as noise that has the features' own structure in time and across them."""
    level = chance.uniform(0, most, len(snippets))
    weights = chance.normal(size=(len(snippets), len(snippets))) * (
        chance.random((len(snippets),) * 2) < OTHERS / len(snippets)
    )
    weights *= (level / OTHERS**0.5)[:, None]
    np.fill_diagonal(weights, 1 - level / 2)
    return (torch.from_numpy(weights).float() @ snippets.flatten(1)).view_as(snippets)
