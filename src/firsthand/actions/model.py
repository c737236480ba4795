"""A trained model: what it predicts for a video, and its file."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from firsthand.actions.aggregates.forecasters import build_network
from firsthand.actions.aggregates.inputs import SnippetPooler, feature_tables
from firsthand.actions.aggregates.network import AggregatesNetwork
from firsthand.actions.aggregates.snippets import Windows, windows_of
from firsthand.actions.class_probabilities import ClassProbabilities, completed, fused
from firsthand.actions.data.dataset import MOST_FRAMES, Segment, Video, segments_of
from firsthand.actions.data.windows import last_labels, segment_windows, sliding_windows, window_step
from firsthand.actions.devices import choose_device, run_on
from firsthand.actions.future_sampler import simulated
from firsthand.actions.model_card import ModelCard
from firsthand.actions.segmenter.grammar import transitions
from firsthand.actions.segmenter.smoothing import smoothed
from firsthand.actions.segmenter.step_features import changes_of, track_of
from firsthand.actions.segmenter.u_net import UNet
from firsthand.actions.settings import DECODING, ActionSettings
from firsthand.actions.tensor_file import encode_tensors, prefixed, read_tensors, under
from firsthand.actions.training.examples import as_tensor
from firsthand.base.errors import ModelError, SettingError
from firsthand.base.outputs import save_file

Ranking = list[tuple[str, float]]
BATCH_NUMBERS = 1 << 22  # in the widest layer of a non-local block
UNSAMPLED = 0.003  # the share of a label that no simulated future has
MOST_MOMENTS = 256  # at which one dense future is computed
U_NET_SHARE = 0.75  # of a step's probabilities


class Model:
    """Made by `train` or `load`. Of `segment`, `recognise`, `next_action` and `forecast`, use the one it learned."""

    def __init__(
        self,
        card: ModelCard,
        statistics: Mapping[str, np.ndarray],
        networks: Sequence[AggregatesNetwork],
        u_nets: Sequence[UNet],
        segmenter: "Model | None",
        device: torch.device,
    ) -> None:
        self.card, self.statistics, self._segmenter, self._device = card, statistics, segmenter, device
        self._networks = [run_on(device, network.to, device).eval() for network in networks]
        self._u_nets = [run_on(device, network.to, device).eval() for network in u_nets]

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
        """Segments that cover the whole video. Its own labels are not looked at."""
        self._expect("segment")
        if not video.frames:
            return []
        step = window_step(video, self.settings.window_s)
        scores, changes = self._steps(video)
        if self.settings.smoothing:
            labels = smoothed(scores, changes, step / video.fps, self.card, self.statistics)
        else:
            labels = scores.argmax(1)
        return segments_of(labels.repeat(step)[: video.frames], self.classes, video.fps)

    def recognise(self, video: Video) -> list[Ranking]:
        """For each of the video's segments, every class with its probability, likeliest first."""
        self._expect("recognise")
        windows, _ = segment_windows([video])
        return [self._ranking(row) for row in self.scores([video], windows)["action"]] if len(windows) else []

    def next_action(self, video: Video, at_s: float | None = None) -> Ranking:
        """Every class with its probability, likeliest first, from the video before `at_s` (by default its end)."""
        self._expect("next")
        past = _before(video, at_s)
        return self._ranking(self.scores([past], windows_of([(0, past.frames, past.frames)]))["action"][0])

    def forecast(
        self, video: Video, horizon_s: float, at_s: float | None = None, end_s: float | None = None
    ) -> list[Segment]:
        """Segments that fill `horizon_s` after `at_s`. Give `end_s` if it is known when the activity will be over."""
        self._expect("dense")
        if not 0 < horizon_s * video.fps <= MOST_FRAMES:
            raise SettingError(
                f"the horizon must be above 0 and at most {MOST_FRAMES / video.fps:g} s, not {horizon_s}"
            )
        past = _before(video, at_s)
        remaining = max(end_s * video.fps - past.frames, 1) if end_s is not None else 0
        cut = windows_of([(0, past.frames, past.frames)])
        (labels,) = self.futures([past], cut, np.array([math.ceil(horizon_s * video.fps)]), np.array([remaining]))
        return segments_of(labels, self.classes, video.fps, past.frames)

    def decoding(self, **changes: Any) -> "Model":
        """The same networks, with another `balance`, `smoothing`, `tally` or `length_given`."""
        if fixed := sorted(changes.keys() - set(DECODING)):
            raise SettingError(f"{fixed[0]} cannot change after training; {', '.join(DECODING)} can")
        card = replace(self.card, settings=self.settings.changed(**changes))
        return Model(card, self.statistics, self._networks, self._u_nets, self._segmenter, self._device)

    def futures(
        self, videos: Sequence[Video], cuts: Windows, horizons: np.ndarray, remaining: np.ndarray
    ) -> list[np.ndarray]:
        """The class of each frame after each cut. Lengths are in frames, and `remaining` is 0 where unknown."""
        unit = np.array([video.fps for video in videos])[cuts.video] * self.card.typical_s
        question = {
            "observed": cuts.end / unit,
            "remaining": remaining * self.settings.length_given / unit,
            "ahead": (np.arange(MOST_MOMENTS) + 0.5) / MOST_MOMENTS * (horizons / unit)[:, None],
        }
        labels = self.scores(videos, cuts, question)["action"].argmax(2)
        return [
            row[((np.arange(n) + 0.5) * MOST_MOMENTS / n).astype(int)] for row, n in zip(labels, horizons, strict=True)
        ]

    def scores(
        self, videos: Sequence[Video], windows: Windows, question: ClassProbabilities | None = None
    ) -> ClassProbabilities:
        """Probabilities of the action, and of its verb and noun where classes have them, a row for each window."""
        tables = feature_tables(videos, self.card, self.statistics)
        if self._segmenter:  # of each cut's past alone, since a segmentation of the whole would let the future in
            cuts = zip(windows.video, windows.end.tolist(), strict=True)
            pasts = [replace(videos[video], frames=cut, segments=()) for video, cut in cuts]
            videos = [replace(one, segments=self._segmenter.segment(one)) for one in pasts]
            windows = replace(windows, video=np.arange(len(windows)))
        scores = run_on(self._device, self._answers, SnippetPooler(videos, self.card, tables), windows, question or {})
        if question and self.settings.simulation:
            for row, (video, cut) in enumerate(zip(windows.video, windows.end, strict=True)):
                ahead, remaining = question["ahead"][row], question["remaining"][row]
                prior = simulated(videos[video], cut, ahead, remaining, self.card, self.statistics)
                scores["action"][row] = np.sqrt(scores["action"][row] * (prior + UNSAMPLED))
        if self.settings.task == "next" and self.settings.history and self.settings.reads_labels and self.card.parts:
            # The networks see verbs and nouns apart, and so miss which very action follows which.
            follows = transitions(self.statistics["bigrams"], len(self.classes))
            scores["action"] = (scores["action"] + follows[last_labels(videos, windows, self.classes)]) / 2
        scores = completed(scores, self.card, self.statistics["class_counts"])
        _require_finite(*scores.values())
        return scores

    def save(self, path: str | Path, *, overwrite: bool = False, inputs: Collection[Path] = ()) -> None:
        """Write the model. `overwrite` lets it replace someone's file, but never one of `inputs`."""
        content = run_on(self._device, lambda: encode_tensors("action model", *self._contents()))
        save_file(Path(path), content, overwrite=overwrite, inputs=inputs)

    def _contents(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        description = {"card": asdict(self.card), "segmenter": None}
        tensors = prefixed("statistics", {name: torch.from_numpy(one) for name, one in self.statistics.items()})
        tensors |= prefixed("networks", torch.nn.ModuleList(self._networks).state_dict())
        tensors |= prefixed("u_nets", torch.nn.ModuleList(self._u_nets).state_dict())
        if self._segmenter:
            description["segmenter"], inner = self._segmenter._contents()
            tensors |= prefixed("segmenter", inner)
        return description, tensors

    def _steps(self, video: Video) -> tuple[np.ndarray, np.ndarray]:
        """Each step's class probabilities, and how much the features change before it."""
        tables = feature_tables([video], self.card, self.statistics)
        windows = sliding_windows([video], self.settings.window_s)
        scores = run_on(self._device, self._answers, SnippetPooler([video], self.card, tables), windows, {})["action"]
        changes = np.zeros(len(windows))
        if "spreads" in self.statistics:  # files of version 1 have no axes
            changes = changes_of(track := track_of(video, self.card, tables, self.statistics))
            if votes := run_on(self._device, self._u_net_votes, track):
                scores += U_NET_SHARE * (np.mean(votes, 0) - scores)
        scores = completed({"action": scores}, self.card, self.statistics["class_counts"])["action"]
        _require_finite(scores, changes)
        return scores, changes

    def _u_net_votes(self, track: Tensor) -> list[np.ndarray]:
        return [network.probabilities(track.to(self._device)).cpu().numpy() for network in self._u_nets]

    @torch.no_grad()
    def _answers(self, inputs: SnippetPooler, windows: Windows, question: ClassProbabilities) -> ClassProbabilities:
        widest = max(network.encoder.features for network in self._networks) * self.settings.attention_width
        size, parts = min(max(BATCH_NUMBERS // widest, 1), 256), []
        for some in (slice(first, first + size) for first in range(0, len(windows), size)):
            asked = {name: as_tensor(one[some]).to(self._device) for name, one in question.items()}
            batches = {one: inputs.batch(windows[some], one).to(self._device) for one in self.card.streams}
            answers = [network.predict(batches[network.modalities], asked) for network in self._networks]
            parts.append(
                {name: fused(torch.stack([one[name] for one in answers]), self.settings) for name in answers[0]}
            )
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _ranking(self, probabilities: np.ndarray) -> Ranking:
        return [(self.classes[one], float(probabilities[one])) for one in np.argsort(-probabilities, kind="stable")]

    def _expect(self, task: str) -> None:
        if self.settings.task != task:
            raise SettingError(f"this model was trained for the task {self.settings.task}, not {task}")


def load(path: str | Path, device: str | None = None) -> Model:
    """Read a model that `train` or `Model.save` wrote."""
    chosen_device = choose_device(device)
    contents = read_tensors(Path(path), "action model")
    try:
        with torch.random.fork_rng([]):
            return _restored(*contents, chosen_device)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise ModelError(f"{path}: this action model is damaged: its weights do not match its settings") from error


def _restored(description: dict[str, Any], tensors: dict[str, Tensor], device: torch.device) -> Model:
    card = ModelCard(**description["card"] | {"settings": ActionSettings(**description["card"]["settings"])})
    if not (0 < card.fps < math.inf and 0 < card.typical_s < math.inf):
        raise ValueError("a time scale is not a positive number")
    statistics = {name: one.numpy() for name, one in under("statistics", tensors).items()}
    networks = [build_network(card, modalities, statistics) for modalities in card.streams * card.settings.members]
    torch.nn.ModuleList(networks).load_state_dict(under("networks", tensors))
    u_nets = [
        UNet(len(statistics["spreads"]), len(card.classes)) for _ in range(card.settings.u_net * card.settings.members)
    ]
    torch.nn.ModuleList(u_nets).load_state_dict(under("u_nets", tensors))
    segmenter = description["segmenter"] and _restored(description["segmenter"], under("segmenter", tensors), device)
    return Model(card, statistics, networks, u_nets, segmenter, device)


def _require_finite(*scores: np.ndarray) -> None:
    """Refuse NaN scores, whose best is always the first class and would pass for a prediction."""
    if not all(np.isfinite(values).all() for values in scores):
        raise ModelError("the model gives NaN or infinite scores, so it predicts nothing; train it again")


def _before(video: Video, at_s: float | None) -> Video:
    if at_s is None:
        return video
    if not 0 <= at_s <= video.duration_s + 1 / video.fps:
        raise SettingError(f"{video.name} lasts {video.duration_s:g} s, so there is no time {at_s:g} s in it")
    frames = video.frames_before(at_s)
    return replace(video, frames=frames, segments=[one for one in video.segments if video.span(one)[0] < frames])
