"""Training one network, an epoch at a time."""

import copy
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from firsthand.actions.losses import cross_entropy
from firsthand.actions.settings import ActionSettings
from firsthand.actions.tensor_file import add_prefix, are_finite, strip_prefix
from firsthand.actions.training.batches import BatchSource
from firsthand.base.errors import ModelError

MOST_HELD_OUT = 1536  # examples scored after each epoch
HELD_OUT_BATCH = 64
AVERAGED_STEPS = 100


class NetworkTrainer:
    """Trains a network that has a `loss`, and keeps its `best` weights.

    Each epoch seeds itself, so that a training which is resumed from its `state` ends as an unbroken one does.
    """

    def __init__(self, network: nn.Module, settings: ActionSettings, seed: list[int], device: torch.device) -> None:
        self._settings = settings
        self._seed = seed
        self._device = device
        self._network: Any = network.to(device)
        self._average: Any = copy.deepcopy(network) if settings.averaging else network
        self._optimiser = torch.optim.AdamW(
            network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
        )
        self.best = copy.deepcopy(network).eval()
        self.losses: list[float] = []  # after each epoch: held out, or else of its last batch

    @property
    def is_done(self) -> bool:
        if not self.losses:
            return False
        epochs_since_best = len(self.losses) - 1 - int(np.argmin(self.losses))
        return len(self.losses) >= self._settings.epochs or epochs_since_best >= self._settings.patience

    def epoch(
        self, training: BatchSource, held_out: BatchSource | None, progress: Callable[[float, float], None]
    ) -> None:
        """Train for one epoch. With nothing held out, the latest weights count as the best."""
        settings = self._settings
        epoch = len(self.losses)
        rng = np.random.default_rng([*self._seed, epoch])
        torch.manual_seed(int(rng.integers(2**63)))
        step_count = settings.epoch_steps or math.ceil(len(training) / settings.batch_size)
        batches = np.resize(rng.permutation(len(training)), (step_count, settings.batch_size))

        self._network.train()
        for step, chosen in enumerate(batches):
            self._optimiser.zero_grad()
            batch_loss = self._network.loss(*training.batch(chosen, rng, self._device))
            batch_loss.backward()
            self._optimiser.step()
            if settings.averaging:
                self._update_average(epoch * step_count + step)
            progress(epoch + (step + 1) / step_count, settings.epochs)

        loss = self._held_out_loss(held_out) if held_out else batch_loss.item()
        if not (math.isfinite(loss) and math.isfinite(batch_loss.item()) and are_finite(self._network.state_dict())):
            raise ModelError(f"training diverged in epoch {epoch + 1}; lower the learning_rate")
        if not held_out or loss < min(self.losses, default=math.inf):
            self.best.load_state_dict(self._average.state_dict())
        self.losses.append(loss)

    def state(self) -> dict[str, Tensor]:
        """Return all that `resume` needs: the losses, the weights and Adam's moments."""
        state = {"losses": torch.tensor(self.losses, dtype=torch.float64)}
        for name, network in self._networks().items():
            state |= add_prefix(name, network.state_dict())
        for number, moments in self._optimiser.state_dict()["state"].items():
            state |= add_prefix(f"adam.{number}", moments)
        return state

    def resume(self, state: dict[str, Tensor]) -> None:
        self.losses = state["losses"].tolist()
        for name, network in self._networks().items():
            network.load_state_dict(strip_prefix(name, state))
        adam = self._optimiser.state_dict()
        adam["state"] = {number: strip_prefix(f"adam.{number}", state) for number in adam["param_groups"][0]["params"]}
        self._optimiser.load_state_dict(adam)

    def _networks(self) -> dict[str, nn.Module]:
        networks = {"network": self._network, "best": self.best}
        if self._settings.averaging:
            networks["average"] = self._average
        return networks

    @torch.no_grad()
    def _update_average(self, step: int) -> None:
        weight = max(1 / AVERAGED_STEPS, 5 / (step + 5))
        for average, current in zip(self._average.parameters(), self._network.parameters(), strict=True):
            average.lerp_(current, weight)

    @torch.no_grad()
    def _held_out_loss(self, held_out: BatchSource) -> float:
        """Return the loss or the error rate, as `stop_on` says, or NaN if the network gives NaN."""
        rng = np.random.default_rng(self._seed)  # the same examples after every epoch
        examples = np.resize(rng.permutation(len(held_out)), min(MOST_HELD_OUT, 4 * len(held_out)))
        self._average.eval()
        losses = []
        for chosen in np.array_split(examples, math.ceil(len(examples) / HELD_OUT_BATCH)):
            batch, targets = held_out.batch(chosen, rng, self._device)
            probabilities = self._average.predict(batch, targets)["action"]
            truth = targets.get("future", targets["action"])
            loss = cross_entropy((probabilities + 1e-6).log(), truth).item()
            if self._settings.stop_on == "error" and not math.isnan(loss):
                loss = (probabilities.argmax(-1) != truth).float().mean().item()
            losses.append(loss)
        return float(np.mean(losses))
