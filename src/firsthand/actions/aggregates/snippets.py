"""Equations 1 to 3: which frames each recent and spanning snippet covers."""

from dataclasses import dataclass

import numpy as np

from firsthand.actions.settings import ActionSettings


@dataclass(frozen=True)
class Windows:
    """What a network is asked about, in frames. An anticipation's window is empty, and lies at its cut."""

    video: np.ndarray
    start: np.ndarray
    end: np.ndarray

    def __len__(self) -> int:
        return len(self.video)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Windows":
        return Windows(self.video[chosen], self.start[chosen], self.end[chosen])


def windows_of(rows: list[tuple[int, int, int]]) -> Windows:
    return Windows(*np.array(rows, int).reshape(-1, 3).T)


def snippet_counts(settings: ActionSettings) -> list[int]:
    """The length of each scale: first the recent ones, then the spanning ones."""
    return [settings.recent_snippets] * len(settings.recent_s) + list(settings.spanning_snippets)


def past_snippets(cut: np.ndarray, fps: np.ndarray, settings: ActionSettings) -> tuple[np.ndarray, np.ndarray]:
    """Starts and ends, each [windows, snippets]. None of them reaches past the cut."""
    scope = np.minimum(settings.spanning_s * fps, settings.spanning_share * cut)
    reaches = [np.maximum(seconds * fps, 1) for seconds in settings.recent_s]
    reaches += [scope] * len(settings.spanning_snippets)
    return _divided([(np.maximum(cut - reach, 0), cut) for reach in reaches], settings)


def surrounding_snippets(
    windows: Windows, fps: np.ndarray, frames: np.ndarray, settings: ActionSettings
) -> tuple[np.ndarray, np.ndarray]:
    """Section 5.5: each scale is the window with a margin on both sides. The first and last frame repeat outwards."""
    scope = np.minimum(settings.spanning_s * fps, frames)
    margins = [np.minimum(seconds * fps, frames) for seconds in settings.recent_s]
    spans = [(windows.start - margin, windows.end + margin) for margin in margins]
    spanning = np.maximum(windows.start - scope, 0), np.minimum(windows.end + scope, frames)
    starts, ends = _divided(spans + [spanning] * len(settings.spanning_snippets), settings)
    return starts.clip(0, frames[:, None] - 1), ends.clip(1, frames[:, None])


def _divided(spans: list[tuple[np.ndarray, np.ndarray]], settings: ActionSettings) -> tuple[np.ndarray, np.ndarray]:
    """Equal parts. Where a span has fewer frames than snippets, neighbours share a frame."""
    starts, ends = [], []
    for span, count in zip(spans, snippet_counts(settings), strict=True):
        first, last = (np.rint(edge).astype(int)[:, None] for edge in span)
        edges = first + (last - first) * np.arange(count + 1) // count
        starts.append(edges[:, :-1])
        ends.append(np.minimum(np.maximum(edges[:, 1:], edges[:, :-1] + 1), last))
    return np.hstack(starts), np.hstack(ends)


def sampled_frames(starts: np.ndarray, ends: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Spans of one frame, spread evenly through each snippet: [windows, snippets * count]."""
    frames = starts[..., None] + (ends - starts)[..., None] * (2 * np.arange(count) + 1) // (2 * count)
    return frames.reshape(len(starts), -1), np.minimum(frames + 1, ends[..., None]).reshape(len(starts), -1)
