"""What each task is trained on: windows of the videos, and the right answers for them."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from firsthand.actions.aggregates.sequence_forecaster import FUTURE_STEPS
from firsthand.actions.data.dataset import UNLABELLED, Video, number_names, runs
from firsthand.actions.data.windows import Windows, segment_windows, sliding_windows
from firsthand.actions.devices import as_tensor
from firsthand.actions.model_card import ModelCard

FIXED_SHARES = (0.1, 0.2, 0.3, 0.5)  # of a video, where dense anticipation is usually trained
USUAL_SHARES = (0.15, 0.35)  # ... and around where it is scored
MOMENTS = 16  # of the future, asked for each cut
END_GIVEN_SHARE = 0.7  # of the cuts; from the others a network learns to do without the video's end


class WindowExamples:
    """A fixed list of labelled windows, which `draw` varies by chance.

    The videos are laid end to end, and their frame labels are kept as runs of equal labels on that one axis.
    """

    def __init__(self, videos: Sequence[Video], card: ModelCard) -> None:
        self._card = card
        self._settings = card.settings
        self._fps = np.array([video.fps for video in videos])
        self._frames = np.array([video.frames for video in videos])
        self._offsets = np.cumsum(self._frames) - self._frames
        number_of_activity = number_names(card.activities)
        self._activities = np.array([number_of_activity.get(str(video.activity), UNLABELLED) for video in videos])

        run_starts = []
        run_labels = []
        for video, offset in zip(videos, self._offsets, strict=True):
            starts, _, labels = runs(video.frame_labels(card.classes))
            run_starts.append(starts + offset)
            run_labels.append(labels)
        self._run_starts = np.concatenate(run_starts)
        self._run_ends = np.append(self._run_starts[1:], self._frames.sum())
        self._run_labels = np.concatenate(run_labels)
        self.windows, self.labels = self._labelled_windows(videos)

    def __len__(self) -> int:
        return len(self.windows)

    def draw(self, chosen: np.ndarray, rng: np.random.Generator) -> tuple[Windows, dict[str, Tensor]]:
        """Return the windows and the targets of the chosen examples."""
        windows = self.windows[chosen]
        targets = {"action": self.labels[chosen]}
        if self._settings.task == "next":
            windows = self._vary_next_cuts(windows, rng)
        elif self._settings.task == "dense":
            windows = self._vary_dense_cuts(windows, rng)
            targets = self._dense_targets(windows, rng)
        action = targets["action"]
        for part, part_of_class in self._card.parts.items():
            targets[part] = np.where(action == UNLABELLED, UNLABELLED, part_of_class[action])
        targets["activity"] = self._activities[windows.video]
        return windows, {name: as_tensor(values) for name, values in targets.items()}

    def class_counts(self) -> np.ndarray:
        """Return how often each class is the answer."""
        labels = self.labels
        if self._settings.task == "dense":
            rng = np.random.default_rng(0)
            _, labels = self._future_moments(self._vary_dense_cuts(self.windows, rng), rng)
        return np.bincount(labels[labels != UNLABELLED], minlength=len(self._card.classes))

    def _labelled_windows(self, videos: Sequence[Video]) -> tuple[Windows, np.ndarray]:
        settings = self._settings
        if settings.task in ("next", "recognise"):
            windows, segments = segment_windows(videos, settings)
            number_of_class = self._card.number_of_class
            labels = np.array([number_of_class.get(str(segment.label), UNLABELLED) for segment in segments], int)
        else:
            windows = sliding_windows(videos, settings.window_s) if settings.task == "segment" else self._dense_cuts()
            labels = self._label_at(windows.video, (windows.start + windows.end) // 2)
        is_labelled = labels != UNLABELLED
        return windows[is_labelled], labels[is_labelled]

    def _dense_cuts(self) -> Windows:
        """Return cuts at the fixed shares of each video, and in the middle of each action."""
        fixed_videos = np.repeat(np.arange(len(self._frames)), len(FIXED_SHARES))
        fixed_cuts = (self._frames[fixed_videos] * np.resize(FIXED_SHARES, len(fixed_videos))).astype(int)
        run_videos = np.searchsorted(self._offsets, self._run_starts, "right") - 1
        run_middles = (self._run_starts + self._run_ends) // 2 - self._offsets[run_videos]
        cuts = Windows.at_cuts(np.r_[fixed_videos, run_videos], np.r_[fixed_cuts, run_middles])
        return cuts[self._frames[cuts.video] > 0]

    def _vary_next_cuts(self, cuts: Windows, rng: np.random.Generator) -> Windows:
        """Move some cuts back within the action that they are in, where the next one is still the same."""
        action_start = self._run_starts[self._run_at(cuts.video, cuts.end - 1)] - self._offsets[cuts.video]
        earlier = rng.integers(np.minimum(action_start + 1, cuts.end), cuts.end + 1)
        is_moved = rng.random(len(cuts)) < self._settings.any_time
        return Windows.at_cuts(cuts.video, np.where(is_moved, earlier, cuts.end))

    def _vary_dense_cuts(self, cuts: Windows, rng: np.random.Generator) -> Windows:
        """Move cuts to anywhere in their action. With `any_time`, move the rest to about where benchmarks cut."""
        run = self._run_at(cuts.video, cuts.end)
        offsets = self._offsets[cuts.video]
        anywhere = rng.integers(self._run_starts[run], self._run_ends[run]) - offsets
        if not self._settings.any_time:
            # A cut that stayed in the middle would teach that an action has as long to go as it has lasted.
            is_middle = cuts.end + offsets == (self._run_starts[run] + self._run_ends[run]) // 2
            return Windows.at_cuts(cuts.video, np.where(is_middle, anywhere, cuts.end))
        usual = (rng.uniform(*USUAL_SHARES, len(cuts)) * self._frames[cuts.video]).astype(int)
        is_usual = rng.random(len(cuts)) >= self._settings.any_time
        is_usual &= self._label_at(cuts.video, usual) != UNLABELLED
        return Windows.at_cuts(cuts.video, np.where(is_usual, usual, anywhere))

    def _dense_targets(self, cuts: Windows, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Return the question and the answers for both kinds of forecaster, with times in typical actions."""
        typical_frames = self._fps[cuts.video] * self._card.typical_s
        ahead, future = self._future_moments(cuts, rng)
        is_end_given = rng.random(len(cuts)) < END_GIVEN_SHARE
        remaining = (self._frames[cuts.video] - cuts.end) * is_end_given
        sequence, lengths = self._future_sequence(cuts)
        return {
            "action": sequence[:, 0],
            "observed": cuts.end / typical_frames,
            "remaining": remaining / typical_frames,
            "ahead": (ahead + 0.5) / typical_frames[:, None],
            "future": future,
            "sequence": sequence,
            "lengths": lengths / typical_frames[:, None],
        }

    def _future_moments(self, cuts: Windows, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Return numbers of frames after each cut, more of them near than far, and the labels there."""
        furthest = FUTURE_STEPS * 2 * self._card.typical_s * self._fps[cuts.video]
        reach = np.minimum(self._frames[cuts.video] - cuts.end, furthest)
        shares = (np.arange(MOMENTS) + rng.random((len(cuts), MOMENTS))) / MOMENTS
        ahead = (shares**2 * reach[:, None]).astype(int)
        return ahead, self._label_at(cuts.video[:, None], cuts.end[:, None] + ahead)

    def _future_sequence(self, cuts: Windows) -> tuple[np.ndarray, np.ndarray]:
        """Return the current and the later actions, then the end class, and each one's frames after the cut."""
        actions = np.flatnonzero(self._run_labels != UNLABELLED)
        cut = self._offsets[cuts.video] + cuts.end
        video_end = self._offsets[cuts.video] + self._frames[cuts.video]
        current = np.searchsorted(self._run_ends[actions], cut, "right")
        steps = current[:, None] + np.arange(FUTURE_STEPS + 2)

        starts = np.append(self._run_starts[actions], self._run_ends[-1])[steps.clip(max=len(actions))]
        lengths = np.diff(starts.clip(cut[:, None], video_end[:, None]))  # an action runs on through a gap after it
        labels = self._run_labels[actions[steps[:, :-1].clip(max=len(actions) - 1)]]
        is_end = np.arange(FUTURE_STEPS + 1) == (lengths > 0).sum(1, keepdims=True)
        after_the_last = np.where(is_end, len(self._card.classes), UNLABELLED)
        return np.where(lengths > 0, labels, after_the_last), lengths

    def _run_at(self, video: np.ndarray, frame: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._run_starts, self._offsets[video] + frame.clip(0), "right") - 1

    def _label_at(self, video: np.ndarray, frame: np.ndarray) -> np.ndarray:
        return self._run_labels[self._run_at(video, frame)]
