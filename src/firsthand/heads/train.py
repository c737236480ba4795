"""From COCO labels to a heads file."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from firsthand.base.errors import InputError
from firsthand.base.hardware import choose_hardware
from firsthand.heads.fit import Recipe, fit_heads
from firsthand.heads.output import checked_saver
from firsthand.heads.projections import fit_projections
from firsthand.importers.coco import read_coco
from firsthand.perception.backbone import load_backbone
from firsthand.perception.features import Projections
from firsthand.perception.models import backbone_file, large_backbone_file
from firsthand.perception.network import PerceptionNetwork
from firsthand.perception.weights import TrainedHeads, load_heads, trained_file, weights_bytes

FROM_SCRATCH = Recipe()
FINE_TUNING = Recipe(steps=300, batch_size=8, learning_rate=1e-4, skip_chance=0.0)
# Every frame is held in memory, at 0.66 MB each.
MOST_FRAMES = 20_000


def train_heads(
    labels: Sequence[Path],
    output: Path,
    *,
    from_scratch: bool = False,
    steps: int | None = None,
    batch_size: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
    backbone: Path | None = None,
    device: str | None = None,
    progress: Callable[[str, float, float], None] = lambda *_: None,
) -> None:
    """Train heads on COCO `labels`, from the shipped ones or from scratch, and save them as `output`.

    Fine-tuning keeps the shipped projections, and with them the calibration of the default settings.
    """
    frames = [frame for path in labels for frame in read_coco(path)]
    if not any(frame.hands for frame in frames):
        raise InputError(f"{labels[0]}: no hand of the wearer is labelled")
    if len(frames) > MOST_FRAMES:
        raise InputError(f"{len(frames)} labelled frames are more than the limit of {MOST_FRAMES}")
    backbone_path = backbone_file(backbone)
    models = [backbone_path] if from_scratch else [backbone_path, trained_file("heads")]
    save = checked_saver(output, overwrite, labels, frames, models)

    recipe = FROM_SCRATCH if from_scratch else FINE_TUNING
    recipe = replace(recipe, steps=steps or recipe.steps, batch_size=batch_size or recipe.batch_size, seed=seed)
    hardware = choose_hardware(device)
    published = load_backbone(backbone_path)
    torch.manual_seed(seed)
    trained = TrainedHeads(published) if from_scratch else load_heads(trained_file("heads"), published)
    fit_heads(published, trained.heads, frames, recipe, hardware, partial(progress, "training"))
    if from_scratch:
        network = PerceptionNetwork(published, copy.deepcopy(trained.heads), hardware)
        fit_projections(trained.projections, network, frames, partial(progress, "features"))
    save(weights_bytes(trained))


def fit_large_projections(
    labels: Sequence[Path], output: Path, progress: Callable[[str, float, float], None], *, overwrite: bool = False
) -> None:
    """Fit the projections of DINOv2-base's features, under the shipped heads' masks, and save them as `output`."""
    frames = [frame for path in labels for frame in read_coco(path)]
    models = [backbone_file(), large_backbone_file(), trained_file("heads")]
    save = checked_saver(output, overwrite, labels, frames, models)

    published = load_backbone(backbone_file())
    large_backbone = load_backbone(large_backbone_file())
    heads = load_heads(trained_file("heads"), published).heads
    network = PerceptionNetwork(published, heads, choose_hardware(), large_backbone)
    projections = Projections(large_backbone.width)
    fit_projections(projections, network, frames, partial(progress, "features"))
    save(weights_bytes(projections))
