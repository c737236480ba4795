"""A trained model: what it predicts for a video, and its file."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from firsthand.actions.aggregates.build import build_network
from firsthand.actions.aggregates.network import AggregatesNetwork
from firsthand.actions.aggregates.snippet_pooler import SnippetPooler
from firsthand.actions.bigrams import bigram_prediction, last_labels
from firsthand.actions.class_probabilities import ClassProbabilities, balance_classes, fuse
from firsthand.actions.data.dataset import MOST_FRAMES, Segment, Video, segments_of
from firsthand.actions.data.standardising import standardised_tables
from firsthand.actions.data.windows import Windows, frames_per_step, segment_windows, sliding_windows
from firsthand.actions.devices import as_tensor, choose_device, run_on
from firsthand.actions.future_sampler import sampled_label_shares
from firsthand.actions.model_card import ModelCard
from firsthand.actions.segmenter.smoothing import smoothed_labels
from firsthand.actions.segmenter.step_features import feature_changes, step_features
from firsthand.actions.segmenter.u_net import UNet
from firsthand.actions.settings import DECODING, ActionSettings
from firsthand.actions.tensor_file import add_prefix, encode_tensors, read_tensors, strip_prefix
from firsthand.base.errors import ModelError, SettingError
from firsthand.base.outputs import save_file

ClassRanking = list[tuple[str, float]]
ForecastTimes = Mapping[str, np.ndarray]  # `observed`, `remaining` and `ahead`, as `DirectForecaster` describes them

BATCH_NUMBERS = 1 << 22  # in the widest layer of a non-local block
LARGEST_BATCH = 256
UNSAMPLED_SHARE = 0.003  # is given to a label that no sampled future has
FORECAST_MOMENTS = 256  # at which one dense future is computed
U_NET_SHARE = 0.75  # of a step's probabilities


class Model:
    """An ensemble of networks for one task, made by `train` or `load`.

    Of `segment`, `recognise`, `next_action` and `forecast`, use the one for that task. A model that anticipates from
    predicted labels holds a second model, its `segmenter`, to predict them.
    """

    def __init__(
        self,
        card: ModelCard,
        statistics: Mapping[str, np.ndarray],
        networks: Sequence[AggregatesNetwork],
        u_nets: Sequence[UNet],
        segmenter: "Model | None",
        device: torch.device,
    ) -> None:
        self.card = card
        self.statistics = statistics
        self._networks = [run_on(device, network.to, device).eval() for network in networks]
        self._u_nets = [run_on(device, network.to, device).eval() for network in u_nets]
        self._segmenter = segmenter
        self._device = device

    @property
    def settings(self) -> ActionSettings:
        return self.card.settings

    @property
    def classes(self) -> Sequence[str]:
        return self.card.classes

    @property
    def modalities(self) -> tuple[str, ...]:
        """The features that a video must have."""
        return tuple((self._segmenter or self).card.widths)

    def segment(self, video: Video) -> list[Segment]:
        """Return segments that cover the whole video. Its own labels are not read."""
        self._require_task("segment")
        if not video.frames:
            return []
        step_frames = frames_per_step(video, self.settings.window_s)
        probabilities, changes = self._step_probabilities(video)
        if self.settings.smoothing:
            labels = smoothed_labels(probabilities, changes, step_frames / video.fps, self.card, self.statistics)
        else:
            labels = probabilities.argmax(1)
        return segments_of(labels.repeat(step_frames)[: video.frames], self.classes, video.fps)

    def recognise(self, video: Video) -> list[ClassRanking]:
        """Return, for each of the video's segments, every class with its probability, likeliest first."""
        self._require_task("recognise")
        windows, segments = segment_windows([video], self.settings)
        if not segments:
            return []
        return [self._ranking(row) for row in self.scores([video], windows)["action"]]

    def next_action(self, video: Video, at_s: float | None = None) -> ClassRanking:
        """Return every class with its probability, likeliest first, from the video up to `at_s` or to its end."""
        self._require_task("next")
        past = _video_before(video, at_s)
        return self._ranking(self.scores([past], _cut_at_end(past))["action"][0])

    def forecast(
        self, video: Video, horizon_s: float, at_s: float | None = None, end_s: float | None = None
    ) -> list[Segment]:
        """Return segments that fill `horizon_s` after `at_s`. `end_s` is when the activity will be over, if known."""
        self._require_task("dense")
        if not 0 < horizon_s * video.fps <= MOST_FRAMES:
            longest_s = MOST_FRAMES / video.fps
            raise SettingError(f"the horizon must be above 0 and at most {longest_s:g} s, not {horizon_s}")
        past = _video_before(video, at_s)
        horizon = math.ceil(horizon_s * video.fps)
        remaining = 0 if end_s is None else max(end_s * video.fps - past.frames, 1)
        (labels,) = self.futures([past], _cut_at_end(past), np.array([horizon]), np.array([remaining]))
        return segments_of(labels, self.classes, video.fps, past.frames)

    def decoding(self, **changes: Any) -> "Model":
        """Return the same networks with another `balance`, `smoothing`, `tally` or `length_given`."""
        if fixed := sorted(changes.keys() - set(DECODING)):
            raise SettingError(f"{fixed[0]} cannot change after training; {', '.join(DECODING)} can")
        card = replace(self.card, settings=self.settings.changed(**changes))
        return Model(card, self.statistics, self._networks, self._u_nets, self._segmenter, self._device)

    def futures(
        self, videos: Sequence[Video], cuts: Windows, horizons: np.ndarray, remaining: np.ndarray
    ) -> list[np.ndarray]:
        """Return the class of each frame after each cut. Lengths are in frames, and `remaining` is 0 where unknown."""
        typical_frames = np.array([video.fps for video in videos])[cuts.video] * self.card.typical_s
        moment_shares = (np.arange(FORECAST_MOMENTS) + 0.5) / FORECAST_MOMENTS
        question = {
            "observed": cuts.end / typical_frames,
            "remaining": remaining * self.settings.length_given / typical_frames,
            "ahead": moment_shares * (horizons / typical_frames)[:, None],
        }
        moment_labels = self.scores(videos, cuts, question)["action"].argmax(2)
        futures = []
        for labels, horizon in zip(moment_labels, horizons, strict=True):
            moment_of_frame = ((np.arange(horizon) + 0.5) * FORECAST_MOMENTS / horizon).astype(int)
            futures.append(labels[moment_of_frame])
        return futures

    def scores(
        self, videos: Sequence[Video], windows: Windows, question: ForecastTimes | None = None
    ) -> ClassProbabilities:
        """Return probabilities of the action, and of its verb and noun where classes have them.

        Each is [windows, classes], or [windows, moments, classes] for the `question` of dense anticipation.
        """
        settings = self.settings
        tables = standardised_tables(videos, self.card, self.statistics)
        if self._segmenter:
            videos = _segmented_pasts(self._segmenter, videos, windows)
            windows = replace(windows, video=np.arange(len(windows)))
        pooler = SnippetPooler(videos, self.card, tables)
        probabilities = run_on(self._device, self._run_networks, pooler, windows, question or {})

        if question and settings.simulation:
            self._blend_in_sampled_futures(probabilities["action"], videos, windows, question)
        if settings.task == "next" and settings.history and settings.reads_labels and self.card.parts:
            # The networks see verbs and nouns apart, and so miss which very action follows which.
            last = last_labels(videos, windows, self.classes)
            from_bigrams = bigram_prediction(self.statistics["bigrams"], len(self.classes), last)
            probabilities["action"] = (probabilities["action"] + from_bigrams) / 2

        probabilities = balance_classes(probabilities, self.card, self.statistics["class_counts"])
        _require_finite(*probabilities.values())
        return probabilities

    def save(self, path: str | Path, *, overwrite: bool = False, inputs: Collection[Path] = ()) -> None:
        """Write the model. `overwrite` lets it replace someone's file, but never one of `inputs`."""
        content = run_on(self._device, lambda: encode_tensors("action model", *self._contents()))
        save_file(Path(path), content, overwrite=overwrite, inputs=inputs)

    def _contents(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        """Return the description and the tensors of the model's file. `_restore` is the inverse."""
        description = {"card": asdict(self.card), "segmenter": None}
        statistics = {name: torch.from_numpy(values) for name, values in self.statistics.items()}
        tensors = add_prefix("statistics", statistics)
        tensors |= add_prefix("networks", nn.ModuleList(self._networks).state_dict())
        tensors |= add_prefix("u_nets", nn.ModuleList(self._u_nets).state_dict())
        if self._segmenter:
            description["segmenter"], segmenter_tensors = self._segmenter._contents()
            tensors |= add_prefix("segmenter", segmenter_tensors)
        return description, tensors

    def _step_probabilities(self, video: Video) -> tuple[np.ndarray, np.ndarray]:
        """Return the probabilities [steps, classes], and how much the features change before each step."""
        tables = standardised_tables([video], self.card, self.statistics)
        windows = sliding_windows([video], self.settings.window_s)
        pooler = SnippetPooler([video], self.card, tables)
        probabilities = run_on(self._device, self._run_networks, pooler, windows, {})["action"]

        changes = np.zeros(len(windows))
        if "spreads" in self.statistics:  # files of version 1 have no principal axes
            features = step_features(video, self.card, tables, self.statistics)
            changes = feature_changes(features)
            if self._u_nets:
                from_u_nets = run_on(self._device, self._run_u_nets, features)
                probabilities += U_NET_SHARE * (from_u_nets - probabilities)

        probabilities = balance_classes({"action": probabilities}, self.card, self.statistics["class_counts"])["action"]
        _require_finite(probabilities, changes)
        return probabilities, changes

    def _run_u_nets(self, features: Tensor) -> np.ndarray:
        features = features.to(self._device)
        return np.mean([network.probabilities(features).cpu().numpy() for network in self._u_nets], 0)

    @torch.no_grad()
    def _run_networks(self, pooler: SnippetPooler, windows: Windows, question: ForecastTimes) -> ClassProbabilities:
        """Return the fused probabilities of all the networks, which are run a batch at a time."""
        widest_layer = max(network.encoder.features for network in self._networks) * self.settings.attention_width
        batch_size = min(max(BATCH_NUMBERS // widest_layer, 1), LARGEST_BATCH)
        fused_batches = defaultdict(list)
        for first in range(0, len(windows), batch_size):
            rows = slice(first, first + batch_size)
            times = {name: as_tensor(values[rows]).to(self._device) for name, values in question.items()}
            batches = {stream: pooler.batch(windows[rows], stream).to(self._device) for stream in self.card.streams}
            outputs = [network.predict(batches[network.modalities], times) for network in self._networks]
            for name in outputs[0]:
                by_network = torch.stack([output[name] for output in outputs])
                fused_batches[name].append(fuse(by_network, self.settings))
        return {name: np.concatenate(parts) for name, parts in fused_batches.items()}

    def _blend_in_sampled_futures(
        self, probabilities: np.ndarray, videos: Sequence[Video], cuts: Windows, question: ForecastTimes
    ) -> None:
        """Replace [cuts, moments, classes] by its geometric mean with the shares of the sampled futures."""
        for row, (video, cut) in enumerate(zip(cuts.video, cuts.end, strict=True)):
            shares = sampled_label_shares(
                videos[video], cut, question["ahead"][row], question["remaining"][row], self.card, self.statistics
            )
            probabilities[row] = np.sqrt(probabilities[row] * (shares + UNSAMPLED_SHARE))

    def _ranking(self, probabilities: np.ndarray) -> ClassRanking:
        likeliest_first = np.argsort(-probabilities, kind="stable")
        return [(self.classes[number], float(probabilities[number])) for number in likeliest_first]

    def _require_task(self, task: str) -> None:
        if self.settings.task != task:
            raise SettingError(f"this model was trained for the task {self.settings.task}, not {task}")


def load(path: str | Path, device: str | None = None) -> Model:
    """Read a model that `train` or `Model.save` wrote."""
    chosen_device = choose_device(device)
    description, tensors = read_tensors(Path(path), "action model")
    try:
        with torch.random.fork_rng([]):  # building a network draws its first weights
            return _restore(description, tensors, chosen_device)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise ModelError(f"{path}: this action model is damaged: its weights do not match its settings") from error


def _restore(description: dict[str, Any], tensors: dict[str, Tensor], device: torch.device) -> Model:
    settings = ActionSettings(**description["card"]["settings"])
    card = ModelCard(**description["card"] | {"settings": settings})
    if not (0 < card.fps < math.inf and 0 < card.typical_s < math.inf):
        raise ValueError("a time scale is not a positive number")
    statistics = {name: tensor.numpy() for name, tensor in strip_prefix("statistics", tensors).items()}

    networks = [build_network(card, modalities, statistics) for modalities in card.streams * settings.members]
    nn.ModuleList(networks).load_state_dict(strip_prefix("networks", tensors))
    u_nets = [UNet(len(statistics["spreads"]), len(card.classes)) for _ in range(settings.u_net_count)]
    nn.ModuleList(u_nets).load_state_dict(strip_prefix("u_nets", tensors))

    segmenter = None
    if description["segmenter"]:
        segmenter = _restore(description["segmenter"], strip_prefix("segmenter", tensors), device)
    return Model(card, statistics, networks, u_nets, segmenter, device)


def _segmented_pasts(segmenter: Model, videos: Sequence[Video], cuts: Windows) -> list[Video]:
    """Return the video before each cut, with predicted segments. Segmenting the whole would let the future in."""
    pasts = []
    for video, cut in zip(cuts.video, cuts.end.tolist(), strict=True):
        past = replace(videos[video], frames=cut, segments=())
        pasts.append(replace(past, segments=segmenter.segment(past)))
    return pasts


def _require_finite(*scores: np.ndarray) -> None:
    """Refuse NaN scores, whose best is always the first class and would pass for a prediction."""
    if not all(np.isfinite(values).all() for values in scores):
        raise ModelError("the model gives NaN or infinite scores, so it predicts nothing; train it again")


def _video_before(video: Video, at_s: float | None) -> Video:
    if at_s is None:
        return video
    if not 0 <= at_s <= video.duration_s + 1 / video.fps:
        raise SettingError(f"{video.name} lasts {video.duration_s:g} s, so there is no time {at_s:g} s in it")
    frames = video.frames_before(at_s)
    begun = [segment for segment in video.segments if video.span(segment)[0] < frames]
    return replace(video, frames=frames, segments=begun)


def _cut_at_end(video: Video) -> Windows:
    return Windows.from_rows([(0, video.frames, video.frames)])
