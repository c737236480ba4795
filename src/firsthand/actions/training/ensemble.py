"""Training the networks of one model in turn, and counting the statistics that go with them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import nn

from firsthand.actions.aggregates.build import build_network
from firsthand.actions.aggregates.network import AggregatesNetwork
from firsthand.actions.aggregates.snippet_pooler import SnippetPooler
from firsthand.actions.bigrams import count_bigrams
from firsthand.actions.data.dataset import Dataset, Video
from firsthand.actions.data.standardising import feature_scale, standardised_tables
from firsthand.actions.devices import run_on
from firsthand.actions.future_sampler import fit_future_sampler
from firsthand.actions.model import Model
from firsthand.actions.model_card import ModelCard
from firsthand.actions.segmenter.action_totals import total_statistics
from firsthand.actions.segmenter.augmented_clips import AugmentedClips
from firsthand.actions.segmenter.grammar import grammar_statistics
from firsthand.actions.segmenter.step_features import fit_principal_axes, step_features
from firsthand.actions.segmenter.u_net import UNet
from firsthand.actions.settings import ActionSettings
from firsthand.actions.training.batches import BatchSource, WindowBatches
from firsthand.actions.training.checkpoint import TrainingCheckpoint
from firsthand.actions.training.examples import WindowExamples
from firsthand.actions.training.trainer import NetworkTrainer
from firsthand.base.errors import InputError
from firsthand.base.spans import length_s

TrainingProgress = Callable[[str, float, float], None]
TrainedNetwork = TypeVar("TrainedNetwork", bound=nn.Module)
HELD_OUT_PARTS = 5


class EnsembleTrainer:
    """Trains a network for each member and stream of a model, and then each member's U-Net, if it has one.

    With a `segmenter`, the networks observe its predictions in place of the true labels.
    """

    def __init__(
        self,
        data: Dataset,
        card: ModelCard,
        segmenter: Model | None,
        output: Path | None,
        device: torch.device,
        progress: TrainingProgress,
    ) -> None:
        self._data = data
        self._card = card
        self._segmenter = segmenter
        self._device = device
        self._progress = progress
        self._finished: list[nn.Module] = []

        progress("preparing the data", 0, 0)
        self._videos = [video for video in data.videos if video.labelled]
        self._statistics = _count_statistics(self._videos, card)
        self._tables = standardised_tables(self._videos, card, self._statistics)
        self._predicted = {video.name: segmenter.segment(video) for video in self._videos} if segmenter else {}
        self.checkpoint = TrainingCheckpoint(output, card, self._videos, self._tables, self._predicted)

    def train(self) -> Model:
        settings = self._card.settings
        networks = self._train_aggregates_networks()
        if settings.task == "segment":
            torch.manual_seed(settings.seed)  # the principal axes come from a randomised SVD
            self._statistics |= total_statistics(self._videos, self._card)
            self._statistics |= fit_principal_axes(self._videos, self._card, self._tables)
        u_nets = self._train_u_nets() if settings.u_net else []
        return Model(self._card, self._statistics, networks, u_nets, self._segmenter, self._device)

    def _train_aggregates_networks(self) -> list[AggregatesNetwork]:
        """Each member holds out other people, to know when to stop."""
        settings = self._card.settings
        networks = []
        for member in range(settings.members):
            kept, held_out = self._data.hold_out(member, HELD_OUT_PARTS)
            for modalities in self._card.streams:
                training_batches = self._window_batches(kept.videos, modalities)
                held_out_batches = self._window_batches(held_out.videos, modalities)
                build = partial(build_network, self._card, modalities, self._statistics)
                networks.append(self._train_network(build, settings, training_batches, held_out_batches))
        return networks

    def _train_u_nets(self) -> list[UNet]:
        """Their input is degraded too much to be learned by heart, so they train on everyone and to the end."""
        card = self._card
        spreads = self._statistics["spreads"]
        features = [step_features(video, card, self._tables, self._statistics) for video in self._videos]
        clips = AugmentedClips(self._videos, features, card, spreads)
        settings = card.settings.changed(
            patience=card.settings.epochs,
            epoch_steps=card.settings.epoch_steps or math.ceil(len(clips) / card.settings.batch_size),
            batch_size=max(card.settings.batch_size // 10, 3),  # of clips, each with hundreds of steps
            learning_rate=min(3 * card.settings.learning_rate, 1),
        )
        build = partial(UNet, len(spreads), len(card.classes))
        return [self._train_network(build, settings, clips, None) for _ in range(settings.u_net_count)]

    def _window_batches(self, videos: Sequence[Video], modalities: Sequence[str]) -> WindowBatches:
        """Return the examples of `videos`, or those of all videos if these have none."""
        examples = WindowExamples(videos, self._card)
        if not len(examples):
            return self._window_batches(self._videos, modalities)
        if self._predicted:
            videos = [replace(video, segments=self._predicted[video.name]) for video in videos]
        pooler = SnippetPooler(videos, self._card, self._tables)
        return WindowBatches(examples, pooler, modalities, self._card.settings.mixing)

    def _train_network(
        self,
        build: Callable[[], TrainedNetwork],
        settings: ActionSettings,
        training: BatchSource,
        held_out: BatchSource | None,
    ) -> TrainedNetwork:
        """Train the next network, or take from the checkpoint what was done of it."""
        number = len(self._finished)
        total = settings.members * len(self._card.streams) + settings.u_net_count
        torch.manual_seed(settings.seed * total + number)
        network: Any = build()
        if weights := self.checkpoint.finished_weights(number):
            network.load_state_dict(weights)
        else:
            trainer = run_on(self._device, NetworkTrainer, network, settings, [settings.seed, number], self._device)
            if state := self.checkpoint.trainer_state(number):
                run_on(self._device, trainer.resume, state)
            progress = partial(self._progress, f"{settings.task}: network {number + 1} of {total}")
            while not trainer.is_done:
                run_on(self._device, trainer.epoch, training, held_out, progress)
                run_on(self._device, self.checkpoint.save_if_due, self._finished, trainer)
            network = trainer.best
        self._finished.append(network)
        return network


def _count_statistics(videos: Sequence[Video], card: ModelCard) -> dict[str, np.ndarray]:
    """Return what the model takes from its training set before any network is trained."""
    examples = WindowExamples(videos, card)
    if not len(examples):
        raise InputError(f"the labels give nothing to learn {card.settings.task} from; label more actions")
    statistics = {f"scale.{name}": feature_scale(videos, name, width) for name, width in card.widths.items()}
    statistics["bigrams"] = count_bigrams(videos, card)
    statistics |= grammar_statistics(videos, card)
    statistics["class_counts"] = examples.class_counts()
    if card.settings.task == "dense":
        if card.settings.simulation:
            statistics |= fit_future_sampler(videos, card)
        statistics["bin_lengths"] = _duration_bins(videos, card)
    return statistics


def _duration_bins(videos: Sequence[Video], card: ModelCard) -> np.ndarray:
    """Return the middles, in typical actions, of bins that are equally full of lengths and of half lengths."""
    lengths = np.array([length_s(segment) for video in videos for segment in video.labelled]) / card.typical_s
    quantiles = (np.arange(card.settings.duration_bins) + 0.5) / card.settings.duration_bins
    return np.quantile(np.r_[lengths, lengths / 2], quantiles).astype(np.float32)
