"""What each task is trained on: windows of the videos, and the right answers for them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from firsthand.actions.aggregates.forecasters import FUTURE_STEPS
from firsthand.actions.aggregates.snippets import Windows
from firsthand.actions.data.dataset import UNLABELLED, Video, runs
from firsthand.actions.data.windows import next_cuts, segment_windows, sliding_windows
from firsthand.actions.model_card import ModelCard

FIXED_SHARES = (0.1, 0.2, 0.3, 0.5)  # of a video, where dense anticipation is usually trained
USUAL_SHARES = (0.15, 0.35)  # ... and around where it is scored
MOMENTS = 16  # of the future, asked for each cut


@dataclass(frozen=True)
class Drawn:
    windows: Windows
    targets: dict[str, Tensor]


class WindowExamples:
    """A fixed list of examples, which `draw` varies by rng."""

    def __init__(self, videos: Sequence[Video], card: ModelCard) -> None:
        self._card, self._settings = card, card.settings
        self._fps, self._frames = np.array([one.fps for one in videos]), np.array([one.frames for one in videos])
        self._offsets = np.cumsum(self._frames) - self._frames
        activities = {name: number for number, name in enumerate(card.activities)}
        self._activities = np.array([activities.get(str(one.activity), UNLABELLED) for one in videos])
        pieces = [runs(video.frame_labels(card.classes)) for video in videos]
        self._starts = np.concatenate([one[0] + offset for one, offset in zip(pieces, self._offsets, strict=True)])
        self._ends = np.append(self._starts[1:], self._frames.sum())
        self._labels = np.concatenate([one[2] for one in pieces])
        self.windows, self.labels = self._listed(videos)

    def __len__(self) -> int:
        return len(self.windows)

    def draw(self, chosen: np.ndarray, rng: np.random.Generator) -> Drawn:
        windows, targets = self.windows[chosen], {"action": self.labels[chosen]}
        if self._settings.task == "next":
            windows = self._earlier(windows, rng)
        elif self._settings.task == "dense":
            windows = self._elsewhere(windows, rng)
            targets = self._future(windows, rng)
        action = targets["action"]
        targets |= {name: np.where(action < 0, action, of_class[action]) for name, of_class in self._card.parts.items()}
        targets["activity"] = self._activities[windows.video]
        return Drawn(windows, {name: as_tensor(values) for name, values in targets.items()})

    def class_counts(self) -> np.ndarray:
        """How often each class is the answer."""
        labels = self.labels
        if self._settings.task == "dense":
            rng = np.random.default_rng(0)
            labels = self._moments(self._elsewhere(self.windows, rng), rng)[1]
        return np.bincount(labels[labels >= 0], minlength=len(self._card.classes))

    def _listed(self, videos: Sequence[Video]) -> tuple[Windows, np.ndarray]:
        settings = self._settings
        if settings.task in ("next", "recognise"):
            windows, segments = next_cuts(videos, settings.gap_s) if settings.anticipates else segment_windows(videos)
            labels = np.array([self._card.numbers.get(str(one.label), UNLABELLED) for one in segments], int)
        else:
            windows = sliding_windows(videos, settings.window_s) if settings.task == "segment" else self._cuts()
            labels = self._label_at(windows.video, (windows.start + windows.end) // 2)
        return windows[labels >= 0], labels[labels >= 0]

    def _cuts(self) -> Windows:
        """The fixed shares of each video, and the middle of each action."""
        video = np.repeat(np.arange(len(self._frames)), len(FIXED_SHARES))
        cuts = (self._frames[video] * np.resize(FIXED_SHARES, len(video))).astype(int)
        within = np.searchsorted(self._offsets, self._starts, "right") - 1
        video, cuts = np.r_[video, within], np.r_[cuts, (self._starts + self._ends) // 2 - self._offsets[within]]
        return Windows(video, cuts, cuts)[self._frames[video] > 0]

    def _earlier(self, cuts: Windows, rng: np.random.Generator) -> Windows:
        """Some cuts move back within the action that they are in, where the next one is still the same."""
        began = self._starts[self._run_at(cuts.video, cuts.end - 1)] - self._offsets[cuts.video]
        moved = rng.integers(np.minimum(began + 1, cuts.end), cuts.end + 1)
        end = np.where(rng.random(len(cuts)) < self._settings.any_time, moved, cuts.end)
        return Windows(cuts.video, end, end)

    def _elsewhere(self, cuts: Windows, rng: np.random.Generator) -> Windows:
        run, offsets = self._run_at(cuts.video, cuts.end), self._offsets[cuts.video]
        anywhere = rng.integers(self._starts[run], self._ends[run]) - offsets
        if not self._settings.any_time:
            # A cut that stayed in the middle would teach that an action has as long to go as it has lasted.
            is_middle = cuts.end + offsets == (self._starts[run] + self._ends[run]) // 2
            end = np.where(is_middle, anywhere, cuts.end)
            return Windows(cuts.video, end, end)
        usual = (rng.uniform(*USUAL_SHARES, len(cuts)) * self._frames[cuts.video]).astype(int)
        is_usual = (rng.random(len(cuts)) >= self._settings.any_time) & (self._label_at(cuts.video, usual) >= 0)
        end = np.where(is_usual, usual, anywhere)
        return Windows(cuts.video, end, end)

    def _future(self, cuts: Windows, rng: np.random.Generator) -> dict[str, np.ndarray]:
        unit = self._fps[cuts.video] * self._card.typical_s
        ahead, future = self._moments(cuts, rng)
        remaining = (self._frames[cuts.video] - cuts.end) * (rng.random(len(cuts)) < 0.7)  # learn to do without
        sequence, lengths = self._sequence(cuts)
        return {
            "action": sequence[:, 0],
            "observed": cuts.end / unit,
            "remaining": remaining / unit,
            "ahead": (ahead + 0.5) / unit[:, None],
            "future": future,
            "sequence": sequence,
            "lengths": lengths / unit[:, None],
        }

    def _moments(self, cuts: Windows, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Frames after each cut, more of them near than far, and their labels."""
        reach = np.minimum(
            self._frames[cuts.video] - cuts.end, FUTURE_STEPS * 2 * self._card.typical_s * self._fps[cuts.video]
        )
        shares = (np.arange(MOMENTS) + rng.random((len(cuts), MOMENTS))) / MOMENTS
        ahead = (shares**2 * reach[:, None]).astype(int)
        return ahead, self._label_at(cuts.video[:, None], cuts.end[:, None] + ahead)

    def _sequence(self, cuts: Windows) -> tuple[np.ndarray, np.ndarray]:
        """The current and later actions, then the end class, and the frames from the cut or from each one's start."""
        labelled = np.flatnonzero(self._labels >= 0)
        cut, video_end = (self._offsets[cuts.video] + one for one in (cuts.end, self._frames[cuts.video]))
        steps = np.searchsorted(self._ends[labelled], cut, "right")[:, None] + np.arange(FUTURE_STEPS + 2)
        starts = np.append(self._starts[labelled], self._ends[-1])[steps.clip(max=len(labelled))]
        lengths = np.diff(starts.clip(cut[:, None], video_end[:, None]))  # an action runs on through a gap after it
        labels = self._labels[labelled[steps[:, :-1].clip(max=len(labelled) - 1)]]
        is_end = np.arange(FUTURE_STEPS + 1) == (lengths > 0).sum(1, keepdims=True)
        return np.where(lengths > 0, labels, np.where(is_end, len(self._card.classes), UNLABELLED)), lengths

    def _run_at(self, video: np.ndarray, frame: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._starts, self._offsets[video] + frame.clip(0), "right") - 1

    def _label_at(self, video: np.ndarray, frame: np.ndarray) -> np.ndarray:
        return self._labels[self._run_at(video, frame)]


def as_tensor(values: np.ndarray) -> Tensor:
    return torch.from_numpy(values.astype(np.float32 if values.dtype.kind == "f" else np.int64))
