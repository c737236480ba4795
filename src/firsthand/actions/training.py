"""Training a model: a network for each member and modality, resumable from a checkpoint."""

import hashlib
import itertools
import json
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from firsthand.actions.card import Card
from firsthand.actions.data import Dataset, Video
from firsthand.actions.examples import Examples
from firsthand.actions.feature_table import feature_scale
from firsthand.actions.fitting import Fit, Part
from firsthand.actions.forecasters import build_network
from firsthand.actions.inputs import Inputs, feature_tables
from firsthand.actions.model import Model
from firsthand.actions.network import Network
from firsthand.actions.recipes import choose_settings
from firsthand.actions.simulation import fit_simulation
from firsthand.actions.smoothing import segment_statistics
from firsthand.actions.tensor_file import prefixed, read_tensors, under, write_tensors
from firsthand.errors import InputError, OutputError
from firsthand.perception.hardware import choose_hardware

Progress = Callable[[str, float, float], None]
HELD_OUT_PARTS = 5
CHECKPOINT_EVERY_S = 15.0


def train(
    data: Dataset,
    task: str,
    output: str | Path | None = None,
    *,
    method: str = "default",
    preset: str | None = None,
    device: str | None = None,
    progress: Progress | None = None,
    **changes: Any,
) -> Model:
    """Train for `task`: next, dense, segment or recognise. `changes` are fields of `Settings`.

    With `output` the model is saved there, and the same call continues a run that was broken off.
    `progress` is called with what is being done, how much of it is done, and how much there is.
    """
    card = Card.of(data, choose_settings(data, task, method, preset, **changes))
    path, hardware = Path(output) if output else None, choose_hardware(device)
    if path and (path.is_dir() or not path.parent.is_dir()):
        raise OutputError(f"{path}: {'is a folder' if path.is_dir() else 'its folder does not exist'}")
    checkpoints: list[Path] = []
    run = _Run(hardware.device, path, progress or (lambda *_: None), checkpoints)
    with torch.random.fork_rng([]):
        segmenter = None
        if card.settings.reads_segmentation:
            segmenting = choose_settings(data, "segment", method, preset, seed=card.settings.seed)
            segmenter = run.model(data, Card.of(data, segmenting), None)
        model = run.model(data, card, segmenter)
    if path:
        model.save(path)
    for checkpoint in checkpoints:
        checkpoint.unlink(missing_ok=True)
    return model


class _Run:
    def __init__(self, device: torch.device, output: Path | None, progress: Progress, checkpoints: list[Path]) -> None:
        self._device, self._output, self._progress, self._checkpoints = device, output, progress, checkpoints

    def model(self, data: Dataset, card: Card, segmenter: Model | None) -> Model:
        settings, labelled = card.settings, [video for video in data.videos if video.labelled]
        self._progress("reading features", 0, 0)
        everything = Examples(labelled, card)
        if not len(everything):
            raise InputError(f"the labels give nothing to learn {settings.task} from; label more actions")
        statistics = _statistics(labelled, card, everything)
        tables = feature_tables(labelled, card, statistics)
        segmented = {one.name: segmenter.segment(one) for one in labelled} if segmenter else {}

        def part(videos: Sequence[Video]) -> Part:
            observed = [replace(one, segments=segmented[one.name]) for one in videos] if segmented else videos
            examples = Examples(videos, card)
            return Part(examples, Inputs(observed, card, tables)) if len(examples) else part(labelled)

        checkpoint = self._checkpoint(labelled, card, statistics)
        saved = read_tensors(checkpoint, "checkpoint")[1] if checkpoint and checkpoint.exists() else {}
        networks: list[Network] = []
        saved_at, jobs = time.monotonic(), list(itertools.product(range(settings.members), card.streams))
        for number, (member, modalities) in enumerate(jobs):
            torch.manual_seed(settings.seed * len(jobs) + number)
            network = build_network(card, modalities, statistics)
            if weights := under(f"networks.{number}", saved):
                network.load_state_dict(weights)
                networks.append(network)
                continue
            fit = Fit(network, settings, [settings.seed, number], self._device)
            if state := under(f"fit.{number}", saved):
                fit.resume(state)
            training, held_out = (part(one.videos) for one in data.hold_out(member, HELD_OUT_PARTS))
            label = f"{settings.task}: network {number + 1} of {len(jobs)}"
            while not fit.is_done:
                fit.epoch(training, held_out, partial(_report, self._progress, label, settings.epochs))
                if checkpoint and time.monotonic() - saved_at >= CHECKPOINT_EVERY_S:
                    write_tensors(
                        checkpoint, "checkpoint", None, _finished(networks) | prefixed(f"fit.{number}", fit.state())
                    )
                    saved_at = time.monotonic()
            networks.append(fit.best)
        return Model(card, statistics, networks, segmenter, self._device)

    def _checkpoint(self, videos: Sequence[Video], card: Card, statistics: dict[str, np.ndarray]) -> Path | None:
        """Named after the settings and the data, so that only the same training ever continues from it."""
        if not self._output:
            return None
        facts = asdict(card), [(one.group, one.activity, one.frames, repr(one.segments)) for one in videos]
        digest = hashlib.sha256(
            json.dumps(facts).encode() + b"".join(statistics[f"scale.{name}"].tobytes() for name in card.widths)
        )
        self._checkpoints.append(self._output.with_name(f"{self._output.name}.{digest.hexdigest()[:8]}.checkpoint"))
        return self._checkpoints[-1]


def _report(progress: Progress, label: str, epochs: int, done: float) -> None:
    progress(label, done, epochs)


def _finished(networks: Sequence[Network]) -> dict[str, Tensor]:
    return prefixed("networks", torch.nn.ModuleList(networks).state_dict())


def _statistics(videos: Sequence[Video], card: Card, examples: Examples) -> dict[str, np.ndarray]:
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
