"""`train`: from a data set to a saved model."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import torch

from firsthand.actions.data.dataset import Dataset
from firsthand.actions.devices import choose_device
from firsthand.actions.model import Model
from firsthand.actions.model_card import ModelCard
from firsthand.actions.training.ensemble import EnsembleTrainer, TrainingProgress
from firsthand.actions.training.recipes import choose_settings
from firsthand.base.errors import OutputError
from firsthand.base.outputs import check_output

SHARED_WITH_SEGMENTER = (
    "window_s",
    "width",
    "attention_width",
    "members",
    "epochs",
    "epoch_steps",
    "batch_size",
    "seed",
)


def train(
    data: Dataset,
    task: str,
    output: str | Path | None = None,
    *,
    method: str = "default",
    preset: str | None = None,
    device: str | None = None,
    progress: TrainingProgress | None = None,
    overwrite: bool = False,
    inputs: Collection[Path] = (),
    **changes: Any,
) -> Model:
    """Train for `task`: next, dense, segment or recognise. `changes` are fields of `Settings`.

    With `output` the model is saved there, and the same call continues a run that was broken off.
    `overwrite` lets it replace someone's file, but never one of `inputs` or of the data set.
    `progress` is called with what is being done, how much of it is done, and how much there is.
    """
    settings = choose_settings(data, task, method, preset, **changes)
    path = Path(output) if output else None
    chosen_device = choose_device(device)
    inputs = [*inputs, *data.sources]
    if path:
        check_model_path(path, overwrite=overwrite, inputs=inputs)
    checkpoints = []

    def train_ensemble(card: ModelCard, segmenter: Model | None) -> Model:
        trainer = EnsembleTrainer(data, card, segmenter, path, chosen_device, progress or (lambda *_: None))
        checkpoints.append(trainer.checkpoint)
        return trainer.train()

    with torch.random.fork_rng([]):
        segmenter = None
        if settings.reads_segmentation:
            shared = {name: value for name, value in changes.items() if name in SHARED_WITH_SEGMENTER}
            segmenter_card = ModelCard.of(data, choose_settings(data, "segment", method, preset, **shared))
            # It will see videos only up to a cut, whose totals are not those of a whole video.
            segmenter = train_ensemble(segmenter_card, None).decoding(tally=False)
        model = train_ensemble(ModelCard.of(data, settings), segmenter)

    if path:
        model.save(path, overwrite=overwrite, inputs=inputs)
    for checkpoint in checkpoints:
        checkpoint.remove()
    return model


def check_model_path(path: Path, *, overwrite: bool, inputs: Collection[Path]) -> None:
    """Raise OutputError now if the model could not be saved after its training."""
    check_output(path, overwrite=overwrite, inputs=inputs)
    if not path.parent.is_dir():
        raise OutputError(f"{path}: its folder does not exist")
