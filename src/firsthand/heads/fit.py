"""The training loop of the heads."""

import copy
import math
import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional as F

from firsthand.base.hardware import Hardware
from firsthand.heads.augment import augmented
from firsthand.heads.examples import load_examples
from firsthand.heads.loss import detection_loss
from firsthand.importers.coco import LabelledFrame
from firsthand.perception.backbone import Backbone
from firsthand.perception.heads import Heads
from firsthand.perception.network import patch_grid

ASPECTS = (16 / 9, 16 / 9, 16 / 9, 4 / 3, 4 / 3, 1, 1, 1, 3 / 4, 9 / 16)
WARM_UP_SHARE = 0.05


@dataclass(frozen=True)
class Recipe:
    """The hyperparameters of one training run."""

    steps: int = 4500
    batch_size: int = 64
    learning_rate: float = 1e-3
    # Holds the last tokens near the published model's, since they also tell objects and places apart.
    faithfulness: float = 2.0
    skip_chance: float = 0.1  # of each branch of each backbone block, for each frame
    seed: int = 0


def fit_heads(
    backbone: Backbone,
    heads: Heads,
    frames: Sequence[LabelledFrame],
    recipe: Recipe,
    hardware: Hardware,
    progress: Callable[[int, int], None],
) -> None:
    """Train `heads` in place. `backbone` is left as it is."""
    torch.manual_seed(recipe.seed)
    rng = random.Random(recipe.seed)
    device = hardware.device
    backbone = copy.deepcopy(backbone).to(device)
    anchors = math.ceil(recipe.batch_size / 4)  # the frames that are compared with the published model
    _add_stochastic_depth(backbone, recipe.skip_chance, anchors)
    heads.to(device).train()
    examples = load_examples(frames).pick(torch.arange(len(frames)), device)

    # Frames of one clip or kitchen repeat each other, so a large group counts for less than its size.
    group_sizes = Counter(frame.group for frame in frames)
    chances = torch.tensor([max(group_sizes[frame.group], 20) ** -0.3 for frame in frames], device=device)

    optimiser = torch.optim.AdamW(heads.parameters(), recipe.learning_rate, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: _learning_rate_factor((step + 1) / recipe.steps)
    )
    for step in range(recipe.steps):
        rows, columns = patch_grid(rng.choice(ASPECTS))
        chosen = torch.multinomial(chances, recipe.batch_size, replacement=True)
        batch = augmented(examples.pick(chosen, device), rows, columns)

        weights = heads.adapted_weights(backbone)
        with hardware.autocast():
            taps = functional_call(backbone, weights, batch.pixels)
            prediction = heads(batch.pixels, taps)
            published = backbone(batch.pixels[:anchors])[-1]
        drift = 1 - F.cosine_similarity(taps[-1][:anchors].float(), published.float(), dim=-1)
        loss = detection_loss(prediction, batch)
        loss = loss + recipe.faithfulness * (drift.mean() + drift[:, 0].mean() / 4)

        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(heads.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        progress(step + 1, recipe.steps)
    heads.cpu().eval()


def _add_stochastic_depth(backbone: Backbone, chance: float, spared: int) -> None:
    """Make blocks skip their branches at random, deeper ones more, for all but the first `spared` frames of a batch."""

    def skip(block_chance: float, _layer: nn.Module, _inputs: object, output: Tensor) -> Tensor:
        if len(output) <= spared or not block_chance:
            return output
        kept = F.dropout(output.new_ones(len(output) - spared, 1, 1), block_chance)
        return output * F.pad(kept, (0, 0, 0, 0, spared, 0), value=1)

    for depth, block in enumerate(backbone.blocks):
        hook = partial(skip, chance * depth / len(backbone.blocks))
        for name in ("mix", "reduce"):
            block.get_submodule(name).register_forward_hook(hook)


def _learning_rate_factor(done: float) -> float:
    """Return the schedule's factor when this share of the steps is done: a linear warm-up, and a cosine decay to 1%."""
    warm_up = min(done / WARM_UP_SHARE, 1.0)
    decay = 0.505 + 0.495 * math.cos(math.pi * done)
    return warm_up * decay
