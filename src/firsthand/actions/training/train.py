"""Training a model: a network for each member and modality, resumable from a checkpoint."""

import itertools
import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from firsthand.actions.aggregates.forecasters import build_network
from firsthand.actions.aggregates.inputs import SnippetPooler, feature_tables
from firsthand.actions.aggregates.network import AggregatesNetwork
from firsthand.actions.data.dataset import Dataset, Video
from firsthand.actions.data.feature_table import feature_scale
from firsthand.actions.devices import choose_device, run_on
from firsthand.actions.future_sampler import fit_simulation
from firsthand.actions.model import Model
from firsthand.actions.model_card import ModelCard
from firsthand.actions.segmenter.action_totals import tally_statistics
from firsthand.actions.segmenter.augmented_clips import AugmentedClips
from firsthand.actions.segmenter.grammar import segment_statistics
from firsthand.actions.segmenter.step_features import track_of, track_statistics
from firsthand.actions.segmenter.u_net import UNet
from firsthand.actions.settings import ActionSettings
from firsthand.actions.training.checkpoint import Checkpoint
from firsthand.actions.training.examples import WindowExamples
from firsthand.actions.training.recipes import choose_settings
from firsthand.actions.training.trainer import BatchSource, NetworkTrainer, WindowBatches
from firsthand.base.errors import InputError, OutputError
from firsthand.base.outputs import check_output

TrainingProgress = Callable[[str, float, float], None]
HELD_OUT_PARTS = 5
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
    """Train for `task`: next, dense, segment or recognise. `changes` are fields of `ActionSettings`.

    With `output` the model is saved there, and the same call continues a run that was broken off.
    `overwrite` lets it replace someone's file, but never one of `inputs` or of the data set.
    `progress` is called with what is being done, how much of it is done, and how much there is.
    """
    card = ModelCard.of(data, choose_settings(data, task, method, preset, **changes))
    path = Path(output) if output else None
    chosen_device = choose_device(device)
    inputs = [*inputs, *data.sources]
    if path:
        check_model_path(path, overwrite=overwrite, inputs=inputs)
    cards = [card]
    if card.settings.reads_segmentation:
        shared = {name: value for name, value in changes.items() if name in SHARED_WITH_SEGMENTER}
        cards.insert(0, ModelCard.of(data, choose_settings(data, "segment", method, preset, **shared)))
    segmenter, checkpoints = None, []
    with torch.random.fork_rng([]):
        for one in cards:
            model, checkpoint = _trained(data, one, segmenter, path, chosen_device, progress or (lambda *_: None))
            # It will see videos only up to a cut, whose tally is not that of a whole one.
            segmenter = model.decoding(tally=False)
            checkpoints.append(checkpoint)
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


def _trained(
    data: Dataset,
    card: ModelCard,
    segmenter: Model | None,
    output: Path | None,
    device: torch.device,
    progress: TrainingProgress,
) -> tuple[Model, Checkpoint]:
    settings, labelled = card.settings, [video for video in data.videos if video.labelled]
    progress("preparing the data", 0, 0)
    statistics = _statistics(labelled, card)
    tables = feature_tables(labelled, card, statistics)
    segmented = {one.name: segmenter.segment(one) for one in labelled} if segmenter else {}

    checkpoint = Checkpoint(output, card, labelled, tables, segmented)
    networks: list[Any] = []
    jobs = list(itertools.product(range(settings.members), card.streams))
    count = len(jobs) + settings.u_net * settings.members

    def part(videos: Sequence[Video], modalities: Sequence[str]) -> WindowBatches:
        if not len(examples := WindowExamples(videos, card)):
            return part(labelled, modalities)
        observed = [replace(one, segments=segmented[one.name]) for one in videos] if segmented else videos
        return WindowBatches(examples, SnippetPooler(observed, card, tables), modalities, settings.mixing)

    def add(
        build: Callable[[], AggregatesNetwork | UNet],
        own: ActionSettings,
        training: BatchSource,
        held_out: BatchSource | None,
    ) -> None:
        number = len(networks)
        torch.manual_seed(settings.seed * count + number)
        network = build()
        if weights := checkpoint.finished(number):
            network.load_state_dict(weights)
            networks.append(network)
            return
        fit = run_on(device, NetworkTrainer, network, own, [settings.seed, number], device)
        if state := checkpoint.unfinished(number):
            run_on(device, fit.resume, state)
        while not fit.is_done:
            advance = partial(progress, f"{settings.task}: network {number + 1} of {count}")
            run_on(device, fit.epoch, training, held_out, advance)
            run_on(device, checkpoint.keep, networks, fit)
        networks.append(fit.best)

    for member, modalities in jobs:
        training, held_out = (part(one.videos, modalities) for one in data.hold_out(member, HELD_OUT_PARTS))
        add(partial(build_network, card, modalities, statistics), settings, training, held_out)
    if settings.task == "segment":
        torch.manual_seed(settings.seed)
        statistics |= tally_statistics(labelled, card) | track_statistics(labelled, card, tables)
    if settings.u_net:
        tracks = [track_of(video, card, tables, statistics) for video in labelled]
        crops = AugmentedClips(labelled, tracks, card, statistics["spreads"])
        for _ in range(settings.members):
            add(partial(UNet, tracks[0].shape[1], len(card.classes)), _for_u_nets(settings, len(crops)), crops, None)
    return Model(card, statistics, networks[: len(jobs)], networks[len(jobs) :], segmenter, device), checkpoint


def _for_u_nets(settings: ActionSettings, examples: int) -> ActionSettings:
    """Their input is degraded too much to be learned by heart, so they train on everyone and to the end."""
    return settings.changed(
        patience=settings.epochs,
        epoch_steps=settings.epoch_steps or math.ceil(examples / settings.batch_size),
        batch_size=max(settings.batch_size // 10, 3),  # of crops, each with hundreds of steps
        learning_rate=min(3 * settings.learning_rate, 1),
    )


def _statistics(videos: Sequence[Video], card: ModelCard) -> dict[str, np.ndarray]:
    if not len(examples := WindowExamples(videos, card)):
        raise InputError(f"the labels give nothing to learn {card.settings.task} from; label more actions")
    statistics = {f"scale.{name}": feature_scale(videos, name, width) for name, width in card.widths.items()}
    statistics |= segment_statistics(videos, card)
    statistics["class_counts"] = examples.class_counts()
    if card.settings.task == "dense":
        statistics |= fit_simulation(videos, card) if card.settings.simulation else {}
        # Bins that are equally full, of lengths and of what is left of them.
        lengths = np.array([one.end_s - one.start_s for video in videos for one in video.labelled]) / card.typical_s
        middles = (np.arange(card.settings.duration_bins) + 0.5) / card.settings.duration_bins
        statistics["bin_lengths"] = np.quantile(np.r_[lengths, lengths / 2], middles).astype(np.float32)
    return statistics
